"""Runs `unlearn-audit` in a process of its own, and sends it SIGKILL at a given moment."""

import multiprocessing
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["benchmarks.soak.preloaded"])
_CHANGES = ("os.rename", "os.remove", "os.rmdir", "sqlite3.connect")
_SHORTEST_WAIT, _LONGEST_WAIT = 0.005, 0.1
_LONGEST_CPU_SECONDS = 120


@dataclass(frozen=True)
class Moment:
    """By the clock, a kill can land inside a library's own writes. By count, it lands between two quick steps."""

    cpu_seconds: float = _LONGEST_CPU_SECONDS
    before_change: int = 0
    """Counted over the files that the command opens to write, renames or removes. 0 is never."""


NEVER = Moment()


@dataclass(frozen=True)
class Ending:
    code: int
    cpu_seconds: float
    changes: int
    printed: str

    @property
    def killed(self) -> bool:
        return self.code == -signal.SIGKILL


class Terminal:
    """All that its commands write or print lands under `folder`: the home, the working folder and temporary files."""

    def __init__(self, folder: Path, sabotage: Callable[[], None] | None = None) -> None:
        self.folder, self._sabotage = folder, sabotage
        self._running: psutil.Process | None = None

    def run(self, *arguments: object, kill_at: Moment = NEVER) -> Ending:
        for name in ("temporary", "printed", "user"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        printed = self.folder / "printed" / f"{len(list((self.folder / 'printed').iterdir()))}.txt"
        changes, used = _FORKS.RawValue("i"), 0.0
        given = list(map(str, arguments)), self.folder, printed, changes, kill_at.before_change, self._sabotage
        child = _FORKS.Process(target=_command, args=given)
        child.start()
        with suppress(psutil.NoSuchProcess):
            self._running = psutil.Process(child.pid)
        while child.exitcode is None:
            used = max(used, self.clock())
            if used >= kill_at.cpu_seconds:
                child.kill()
            child.join(min(max(kill_at.cpu_seconds - used, _SHORTEST_WAIT), _LONGEST_WAIT))
        self._running = None
        return Ending(child.exitcode, used, changes.value, printed.read_text() if printed.exists() else "")

    def clock(self) -> float:
        """The CPU time of the running command, which a busy machine does not stretch."""
        with suppress(psutil.NoSuchProcess):
            if running := self._running:
                return sum(running.cpu_times()[:2])
        return 0.0


def _command(
    arguments: list[str], folder: Path, printed: Path, changes: Any, last: int, sabotage: Callable[[], None] | None
) -> None:
    from unlearn_audit.cli import main

    os.chdir(folder)
    os.environ.update(UNLEARN_AUDIT_HOME=f"{folder}/home", HOME=f"{folder}/user", TMPDIR=f"{folder}/temporary")
    tempfile.tempdir = None
    output = os.open(printed, os.O_WRONLY | os.O_CREAT)
    for stream in (1, 2):
        os.dup2(output, stream)
    if sabotage:
        sabotage()

    def count(event: str, details: tuple[Any, ...]) -> None:
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in _CHANGES) and not str(details[0]).endswith((".lock", ".pyc")):
            changes.value += 1
            if changes.value == last:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    main(arguments, prog_name="unlearn-audit")
