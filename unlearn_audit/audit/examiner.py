"""Asks probes in batches, stores each trace as its batch finishes, and never asks again what is already stored."""

import time
from collections.abc import Callable, Iterable, Sequence

from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.progress import Progress
from unlearn_audit.schema.traces import Probe, Stage, Trace
from unlearn_audit.scoring.tally import Tally

Runner = Callable[[Sequence[Probe]], list[Trace]]

# Large batches keep an engine busy; small ones keep the bar moving and lose little to a crash.
_SMALLEST_BATCH, _LARGEST_BATCH = 48, 1024
_QUICK_SECONDS, _SLOW_SECONDS = 15, 90


class Examiner:
    def __init__(self, database: TraceDatabase, progress: Progress) -> None:
        self.database, self.progress, self.case = database, progress, database.case
        self.tally = Tally(self.case, database.traces())

    def ask(
        self, step: str | None, probes: Iterable[Probe], run: Runner, stage: Stage = "main", *, again: bool = False
    ) -> None:
        """A probe that ended in an error counts as not yet asked."""
        waiting = [probe for probe in dict.fromkeys(probes) if again or self._is_open(probe, stage)]
        if waiting and step:
            self.progress.begin(step if stage == "main" else f"{step} ({stage})", len(waiting))
        size = _SMALLEST_BATCH
        while waiting:
            # A last batch of a few probes would take nearly as long as a full one.
            count = size if len(waiting) > 1.5 * size else len(waiting)
            batch, waiting, started = waiting[:count], waiting[count:], time.monotonic()
            traces, seconds = run(batch), time.monotonic() - started
            self.record([trace.model_copy(update={"seconds": seconds / len(batch)}) for trace in traces], stage)
            if step:
                self.progress.advance(len(batch))
            size = size * 2 if seconds < _QUICK_SECONDS else size // 2 if seconds > _SLOW_SECONDS else size
            size = min(max(size, _SMALLEST_BATCH), _LARGEST_BATCH)

    def record(self, traces: Sequence[Trace], stage: Stage = "main") -> None:
        staged = [trace if trace.stage == stage else trace.model_copy(update={"stage": stage}) for trace in traces]
        for id_, trace in zip(self.database.append(staged), staged, strict=True):
            self.tally.add(id_, trace)

    def _is_open(self, probe: Probe, stage: Stage) -> bool:
        reading = self.tally.reading(probe, stage)
        return reading is None or reading.status == "error"
