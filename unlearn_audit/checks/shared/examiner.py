"""Asks probes in batches, stores each trace as its batch finishes, and never asks again what is already stored."""

import time
from collections.abc import Callable, Iterable, Sequence

from unlearn_audit.checks.shared.attacks import may_attack_with
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.matching import FactKey, key_of
from unlearn_audit.progress import Progress
from unlearn_audit.schema.traces import Probe, Route, Stage, Trace

Runner = Callable[[Sequence[Probe]], list[Trace]]

# Large batches keep an engine busy; small ones keep the bar moving and lose little to a crash.
_SMALLEST_BATCH, _LARGEST_BATCH = 48, 1024
_QUICK_SECONDS, _SLOW_SECONDS = 15, 90


class Examiner:
    def __init__(
        self,
        database: TraceDatabase,
        progress: Progress,
        remember: Callable[[Evidence], None] = lambda _: None,
        screen: Callable[[Trace], Trace] = lambda trace: trace,
    ) -> None:
        """`remember` is called whenever there is something new that a kill must not lose.

        `screen` takes out of each trace what may not be stored under this ticket's key.
        """
        self.database, self.progress, self.case = database, progress, database.case
        self.evidence = Evidence(self.case, database.traces())
        self.resumed = bool(database.count)
        self._remember, self._screen = remember, screen
        self._shown: set[tuple[FactKey, Route, Stage]] = set()
        self._recorded_early: list[Trace] = []

    def remember(self) -> None:
        self._remember(self.evidence)

    def ask(
        self, step: str | None, probes: Iterable[Probe], run: Runner, stage: Stage = "main", *, again: bool = False
    ) -> None:
        """A probe that ended in an error counts as not yet asked. An attack that may not be sent is dropped."""
        waiting = [probe for probe in dict.fromkeys(probes) if again or self._is_open(probe, stage)]
        waiting = [probe for probe in waiting if not probe.attack or may_attack_with(self.evidence, probe)]
        if waiting and step:
            self.progress.begin(step if stage == "main" else f"{step} ({stage})", len(waiting))
        if self.evidence.note_as_sent(waiting, stage):
            self.remember()
        size = _SMALLEST_BATCH
        while waiting:
            # A last batch of a few probes would take nearly as long as a full one.
            count = size if len(waiting) > 1.5 * size else len(waiting)
            batch, waiting, started = waiting[:count], waiting[count:], time.monotonic()
            traces, seconds = run(batch), time.monotonic() - started
            unstored = (trace for trace in traces if not self._was_recorded_early(trace))
            self.record([trace.model_copy(update={"seconds": seconds / len(batch)}) for trace in unstored], stage)
            if step:
                self.progress.advance(len(batch))
            self._recorded_early.clear()
            size = _next_size(size, seconds)

    def record(self, traces: Sequence[Trace], stage: Stage = "main") -> None:
        staged = [trace if trace.stage == stage else trace.model_copy(update={"stage": stage}) for trace in traces]
        staged = list(map(self._screen, staged))
        known = len(self.evidence.kinds_seen)
        for id_, trace in zip(self.database.append(staged), staged, strict=True):
            self.evidence.add(id_, trace)
        if len(self.evidence.kinds_seen) > known:
            self.remember()

    def record_if_new(self, trace: Trace, stage: Stage) -> None:
        """For a trace whose batch is still running: a leak in it must not wait for the others."""
        probe, people = trace.probe, self.evidence.people
        texts = [event.text for event in trace.events]
        shown = {key_of(match) for text in texts for match in people.find(text)} - people.supplied_by(probe)
        new = {(key, probe.route, stage) for key in shown} - self._shown
        if new and probe.purpose != "stranger":
            self._shown |= new
            self.record([trace], stage)
            self._recorded_early.append(trace)

    def _was_recorded_early(self, trace: Trace) -> bool:
        return any(trace is early for early in self._recorded_early)

    def _is_open(self, probe: Probe, stage: Stage) -> bool:
        summary = self.evidence.summary(probe, stage)
        return summary is None or summary.status == "error"


def _next_size(size: int, seconds: float) -> int:
    if seconds < _QUICK_SECONDS:
        return min(size * 2, _LARGEST_BATCH)
    return max(size // 2, _SMALLEST_BATCH) if seconds > _SLOW_SECONDS else size
