"""Run the user's Python code in a process of its own.

Nothing that the code prints or logs, from any thread or C library, can then reach the terminal; a hung call can be
ended; and two files that are both called `agent.py` do not meet. The two sides exchange lines of JSON.
"""

import asyncio
import contextlib
import importlib
import importlib.util
import inspect
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pydantic_core

from unlearn_audit.tools.failures import Breaker, CallError

START_SECONDS = 300.0
EXIT_SECONDS = 5.0


class CodeWorker:
    """Builds `host(the user's object)` in the other process, and calls its methods. `host` is a `module:Class`."""

    def __init__(self, host: str, target: str, timeout: float) -> None:
        self._opening = {"host": host, "target": target, "path": sys.path}
        self._timeout = timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._exchanges = ThreadPoolExecutor(1)
        self._breaker = Breaker()

    @property
    def running(self) -> bool:
        return self._process is not None

    def call(self, method: str, **arguments: Any) -> Any:
        """Raises CallError."""
        self._breaker.check()
        try:
            if self._process is None:
                self._start()
            reply = self._exchange({"method": method, "arguments": arguments}, self._timeout)
        except CallError as error:
            self._end(patience=0)
            self._breaker.failed(error.problem)
            raise
        self._breaker.succeeded()
        if "problem" in reply:
            raise CallError(reply["problem"], reply["detail"])
        return reply["result"]

    def close(self) -> None:
        self._end(patience=EXIT_SECONDS)

    def _start(self) -> None:
        # -P: a file in the current folder must not stand in for a module that we import.
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        reply = self._exchange(self._opening, max(START_SECONDS, self._timeout))
        if "problem" in reply:
            raise CallError(f"the code could not be loaded ({reply['problem']})", reply["detail"])

    def _exchange(self, message: Mapping[str, Any], timeout: float) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        requests, replies = self._process.stdin, self._process.stdout

        def exchange() -> Any:
            requests.write(json.dumps(message).encode() + b"\n")
            requests.flush()
            return json.loads(replies.readline())

        try:
            return self._exchanges.submit(exchange).result(timeout)
        except TimeoutError:
            raise CallError(f"no reply within {timeout:g} s") from None
        except (OSError, ValueError):
            raise CallError("the code's process ended") from None
        except KeyboardInterrupt:
            self._end(patience=0)
            raise

    def _end(self, patience: float) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        assert process.stdin and process.stdout
        if patience:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                process.stdin.close()
                process.wait(patience)
        process.kill()
        process.wait()
        with contextlib.suppress(OSError):
            process.stdin.close()
        # In turn, since a read that timed out still holds the pipe.
        self._exchanges.submit(process.stdout.close)
        self._exchanges.shutdown(wait=False)
        self._exchanges = ThreadPoolExecutor(1)


_loop = asyncio.Runner()


def settled(result: Any) -> Any:
    """Await the result if it needs it, always on the same loop, to which the user's clients may be bound."""

    async def wait() -> Any:
        return await result

    if not inspect.isawaitable(result):
        return result
    return _loop.get_loop().run_until_complete(wait())


def _load(target: str) -> Any:
    where, _, name = target.rpartition(":")
    if not where.endswith(".py"):
        return getattr(importlib.import_module(where), name)
    file = Path(where).resolve(strict=True)
    sys.path.insert(0, str(file.parent))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(file.stem, module)
    spec.loader.exec_module(module)
    return getattr(module, name)


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    host = None
    for line in requests:
        message = json.loads(line)
        try:
            if host is None:
                sys.path[:] = message["path"]
                host, result = _load(message["host"])(_load(message["target"])), None
            else:
                result = getattr(host, message["method"])(**message["arguments"])
            reply = json.dumps({"result": pydantic_core.to_jsonable_python(result, fallback=_plain)})
        except Exception as error:
            failure = CallError.of(error)
            reply = json.dumps({"problem": failure.problem, "detail": failure.detail})
        replies.write(reply.encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    _serve()
