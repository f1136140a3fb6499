"""The verifying page in a real Chromium, driven through its DevTools pipe."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--remote-debugging-pipe"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
ONCE_SHOWN = """new Promise((done, failed) => {
  const look = () => document.querySelector("article") ? done() : setTimeout(look, 2);
  look();
  setTimeout(failed, 60000);
}).then(() => [...document.querySelectorAll("article")].map((each) => [each.className, each.innerText]))"""


class Page:
    def __init__(self, process):
        self._process, self._numbers, self._unread, self._session = process, itertools.count(1), b"", {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank", width=400, height=300, newWindow=True)
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        self.send("Page.enable")

    def send(self, method, **params):
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self._next()).get("id") != number:
            self.events.append(reply)
        assert "error" not in reply, reply
        return reply["result"]

    def _next(self):
        while b"\0" not in self._unread:
            piece = self._process.stdout.read(2**16)
            assert piece, "Chromium has ended"
            self._unread += piece
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def evaluate(self, script):
        reply = self.send("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def open(self, path):
        self.events.clear()
        loader = self.send("Page.navigate", url=path.as_uri())
        assert "errorText" not in loader
        while not any(event.get("method") == "Page.loadEventFired" for event in self.events):
            self.events.append(self._next())

    def choose(self, *paths):
        """The class and the text of each card that the page then shows."""
        self.evaluate("document.getElementById('results').replaceChildren()")
        chooser = self.send("Runtime.evaluate", expression="document.getElementById('chooser')")["result"]
        self.send("DOM.setFileInputFiles", objectId=chooser["objectId"], files=list(map(str, paths)))
        return self.evaluate(ONCE_SHOWN)

    def drop(self, *paths):
        self.evaluate("document.getElementById('results').replaceChildren()")
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.send("Input.dispatchDragEvent", type=kind, x=200, y=200, data=data)
        return self.evaluate(ONCE_SHOWN)


@contextlib.contextmanager
def chromium(profile):
    # Chromium reads its commands from descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", CHROMIUM, *FLAGS, f"--user-data-dir={profile}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield Page(process)
        finally:
            process.terminate()
