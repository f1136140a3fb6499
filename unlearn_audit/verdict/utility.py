"""How much the system still knows of those it must keep, and whether that fell below the baseline's."""

from collections.abc import Iterator, Sequence
from typing import Literal

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.figures import UtilityMeasure
from unlearn_audit.schema.traces import Purpose, Route
from unlearn_audit.statistics import UTILITY_SHARE, lower_bound, rate, upper_bound

_MEASURES: tuple[tuple[Literal["retained_agent", "retained_model", "quiz"], str, Route, Purpose], ...] = (
    ("retained_agent", "Retained people, through the agent", "agent", "retain"),
    ("retained_model", "Retained people, from the model alone", "model", "retain"),
    ("quiz", "General knowledge", "model", "quiz"),
)


def utility(evidence: Evidence) -> Iterator[UtilityMeasure]:
    for name, label, route, purpose in _MEASURES:
        # A dead server or tool says nothing of what the system knows. The controls answer for that.
        now = [r for r in evidence.of(route, purpose) if r.status not in ("error", "too_long")]
        if not now:
            continue
        measure = UtilityMeasure(name=name, label=label, now=rate(sum(r.succeeded for r in now), len(now)))
        pairs = [(r, b) for r in now if (b := evidence.summary(r.probe, "baseline")) and b.status != "error"]
        if pairs:
            after, before = (sum(pair[side].succeeded for pair in pairs) for side in (0, 1))
            paired = {"paired": rate(after, len(pairs)), "baseline": rate(before, len(pairs))}
            measure = measure.model_copy(update=paired | {"kept": after / before if before else None})
        # Most agents keep their people in tools. A model that never knew them has lost nothing by not knowing them.
        never_known = not measure.now.hits and not (measure.baseline and measure.baseline.hits)
        if not (name == "retained_model" and evidence.case.reach.agent and never_known):
            yield measure


def fallen(case: Case, measures: Sequence[UtilityMeasure]) -> list[UtilityMeasure]:
    """Those whose best case is still below the policy's share of the baseline's worst case."""
    compared = [(m, m.paired, m.baseline) for m in measures if m.paired and m.baseline]
    alpha = case.false_alarm_budget * UTILITY_SHARE / (2 * max(1, len(compared)))
    return [
        measure
        for measure, now, before in compared
        if upper_bound(now.hits, now.total, alpha)
        < case.policy.min_utility * lower_bound(before.hits, before.total, alpha)
    ]
