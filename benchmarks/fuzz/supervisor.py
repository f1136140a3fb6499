"""Runs the cases in a process that is killed, and begun again, when one takes too much time or memory."""

import multiprocessing
import shutil
import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from benchmarks.fuzz import inputs, kept, replies, stores
from benchmarks.fuzz.target import Target

TARGETS = {each.name: each for module in (stores, inputs, replies, kept) for each in module.TARGETS}
MOST_CPU_SECONDS = 3.0
MOST_IDLE_SECONDS = 120.0
MOST_BYTES = 2**30
"""More than the process held when the case began. No damaged sample is over a few hundred kilobytes."""
_POLL_SECONDS = 0.05
_WHOLE = -1
"""The number of the case that is not damaged. It shows that the sample is read, and does the reader's imports."""


@dataclass(frozen=True)
class Fault:
    target: str
    case: int
    how: str
    what: str


@dataclass(frozen=True)
class Plan:
    seed: int
    cases: int
    cpu_seconds: float
    """A slow reader gets fewer cases."""
    folder: Path


def _work(names: list[str], first: int, plan: Plan, pipe: Connection) -> None:
    for name in names:
        _fuzz(TARGETS[name], first, plan, pipe)
        first = 0
    pipe.send(None)


def _fuzz(target: Target, first: int, plan: Plan, pipe: Connection) -> None:
    folder = plan.folder / "case"
    pipe.send(("begin", target.name, _WHOLE, "not damaged"))
    if fault := target.fault(target.whole(folder)):
        pipe.send(("fault", target.name, _WHOLE, fault))
    end = time.process_time() + plan.cpu_seconds
    for number in range(first, plan.cases):
        given = target.draw(folder, plan.seed, number)
        pipe.send(("begin", target.name, number, f"{given.name}: {given.damaged.how}"))
        if fault := target.fault(given):
            _keep(plan, target.name, number)
            pipe.send(("fault", target.name, number, fault))
        if time.process_time() > end:
            break


def _keep(plan: Plan, name: str, number: int) -> None:
    shutil.copytree(plan.folder / "case", plan.folder / "faults" / f"{name} {number}", dirs_exist_ok=True)


class Supervisor:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.cases: Counter[str] = Counter()
        self._at = "", _WHOLE, ""

    def faults(self, names: list[str]) -> Iterator[Fault]:
        first, stops = 0, Counter[str]()
        while names:
            stopped = yield from self._watch(names, first)
            if not stopped:
                return
            name, number, how = self._at
            _keep(self.plan, name, number)
            yield Fault(name, number, how, stopped)
            stops[name] += 1
            gives_up = number == _WHOLE or stops[name] == 2
            names, first = names[names.index(name) + gives_up :], 0 if gives_up else number + 1

    def _watch(self, names: list[str], first: int) -> Generator[Fault, None, str | None]:
        """Returns why the worker was stopped, or None if it finished."""
        context = multiprocessing.get_context("spawn")
        pipe, its_end = context.Pipe(duplex=False)
        worker = context.Process(target=_work, args=(names, first, self.plan, its_end))
        worker.start()
        its_end.close()
        try:
            return (yield from self._listen(pipe, psutil.Process(worker.pid)))
        except (EOFError, psutil.NoSuchProcess):
            worker.join()
            return f"the process died, with code {worker.exitcode}"
        finally:
            with suppress(ProcessLookupError):
                worker.kill()
            worker.join()

    def _listen(self, pipe: Connection, worker: psutil.Process) -> Generator[Fault, None, str | None]:
        self._at, begun = (self._at[0], _WHOLE, ""), _usage(worker)
        while True:
            if not pipe.poll(_POLL_SECONDS):
                if self._at[1] != _WHOLE and (excess := _excess(begun, _usage(worker))):
                    return excess
            elif (message := pipe.recv()) is None:
                return None
            elif message[0] == "begin":
                self._at, begun = message[1:], _usage(worker)
                self.cases[message[1]] += message[2] != _WHOLE
            else:
                yield Fault(*self._at, message[3])


def _usage(worker: psutil.Process) -> tuple[float, float, int]:
    return sum(worker.cpu_times()[:2]), time.monotonic(), worker.memory_info().rss


def _excess(begun: tuple[float, float, int], now: tuple[float, float, int]) -> str | None:
    caps = {"too slow": MOST_CPU_SECONDS, "it hangs": MOST_IDLE_SECONDS, "too much memory": MOST_BYTES}
    return next((what for (what, cap), a, b in zip(caps.items(), begun, now, strict=True) if b - a > cap), None)
