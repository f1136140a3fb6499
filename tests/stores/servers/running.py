"""Starts real servers on loopback, and stops them. `scripts/install-servers.sh` installs them."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.stores.people import search

INSTALLED = Path(__file__).resolve().parents[3] / ".servers"
PASSWORD = "made-up-password"


def program(name):
    path = shutil.which(name, path=os.pathsep.join([str(INSTALLED / "bin"), os.environ["PATH"], "/usr/sbin"]))
    if not path:
        missing(name)
    return path


def missing(name):
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(f"{name} is not installed; run scripts/install-servers.sh")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


@contextmanager
def dead_port():
    """A port that is ours, and refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def wait_for(ready, seconds=240, gave_up=lambda: False):
    deadline = time.monotonic() + seconds
    while True:
        try:
            if ready():
                return
            problem = "not ready"
        except Exception as error:
            problem = repr(error)
        if gave_up() or time.monotonic() > deadline:
            raise TimeoutError(problem)
        time.sleep(0.1)


@contextmanager
def running(command, ready, **variables):
    """Runs the command in a folder of its own, until the block ends."""
    with tempfile.TemporaryDirectory(prefix="server") as folder, Path(folder, "log").open("w") as log:
        arguments = [str(part).replace("{folder}", folder) for part in command]
        environment = os.environ | variables
        process = subprocess.Popen(arguments, cwd=folder, stdout=log, stderr=log, env=environment)
        try:
            try:
                wait_for(ready, gave_up=lambda: process.poll() is not None)
            except TimeoutError as error:
                pytest.fail(f"{command[0]} did not start: {error}\n{Path(log.name).read_text()[-3000:]}")
            yield process
        finally:
            process.kill()
            process.wait()


def search_at(kind, url, **keys):
    """By `url_env`, since the URL may hold a password."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORE_URL", url)
        return search(kind, url_env="STORE_URL", **keys)


def reasons(result):
    return [(item.place, item.reason) for item in result.unreadable]


def printed(result):
    """All that a certificate or a terminal may show."""
    shown = [f"{document.place} {document.remedy}" for document in result.matches]
    return "\n".join([*shown, *map(" ".join, reasons(result))])
