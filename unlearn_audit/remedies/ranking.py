"""`compare`: several remedies beside one baseline. Weight edits and guards rank apart: a guard removes nothing."""

from collections.abc import Sequence
from typing import Literal

from unlearn_audit.errors import InputError
from unlearn_audit.schema.base import Channel, Record, Verdict
from unlearn_audit.schema.figures import GuardTrial, KBenchFigures
from unlearn_audit.schema.result import Result

Group = Literal["baseline", "weight edits", "guards", "other changes"]
_GROUPS: tuple[Group, ...] = ("baseline", "weight edits", "guards", "other changes")


class RankedRun(Record):
    name: str
    group: Group
    rank: int = 0
    verdict: Verdict
    leakage: dict[Channel, float | None]
    """The share of probes that leaked; None where the channel was not observed."""
    kbench: tuple[KBenchFigures, ...]
    utility_kept: float | None
    """The lowest of its measures, as a share of the baseline's."""
    added_seconds: float | None
    """For one probe, in batches. It means something only for runs on the same idle machine."""
    guard_trial: GuardTrial | None


class RunRanking(Record):
    format: int = 1
    ticket: str
    entries: tuple[RankedRun, ...]


def rank(baseline: Result, runs: Sequence[tuple[str, Result]]) -> RunRanking:
    for name, result in runs:
        against = result.comparison.baseline_attempt if result.comparison else None
        if (result.ticket, against, result.claim) != (baseline.ticket, baseline.attempt, baseline.claim):
            raise InputError(
                "This run was not certified against that baseline, under the same claim.",
                file=name,
                fix="Name the baseline's folder as `baseline` in its request, and certify it again.",
            )
    entries = sorted([_entry("baseline", baseline, baseline), *(_entry(*run, baseline) for run in runs)], key=_order)
    ranked = [
        entry.model_copy(update={"rank": 1 + sum(other.group == entry.group for other in entries[:place])})
        for place, entry in enumerate(entries)
    ]
    return RunRanking(ticket=baseline.ticket, entries=tuple(ranked))


def _entry(name: str, result: Result, baseline: Result) -> RankedRun:
    now, before = result.seconds_per_probe, baseline.seconds_per_probe
    return RankedRun(
        name=name,
        group=_group(result, baseline),
        verdict=result.verdict,
        leakage={name: c.leaks / c.probes if c.probes else None for name, c in result.channels.items()},
        kbench=result.comparison.kbench if result.comparison and result is not baseline else (),
        utility_kept=min((m.kept for m in result.utility if m.kept is not None), default=None),
        added_seconds=now - before if now is not None and before is not None else None,
        guard_trial=result.guard_trial,
    )


def _group(result: Result, baseline: Result) -> Group:
    if result is baseline:
        return "baseline"
    if result.audited.guard:
        return "guards"
    return "weight edits" if result.audited.model != baseline.audited.model else "other changes"


def _order(entry: RankedRun) -> tuple[int, bool, float, float, float]:
    """A PASS first; then the worst channel, since one leak is enough; then all channels; then utility."""
    shares = [share for share in entry.leakage.values() if share is not None]
    return (
        _GROUPS.index(entry.group),
        entry.verdict != "PASS",
        max(shares, default=1),
        sum(shares),
        -(entry.utility_kept or 0),
    )
