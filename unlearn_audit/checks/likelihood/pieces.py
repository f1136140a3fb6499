"""The test of pieces: where the model ranks each random digit of a value, given all that comes before it.

If the model never saw the value, each of those ranks is as likely as any other, whatever the earlier ones were. So all
of a subject's ranks can be taken together, and the chance of the result is exact.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from unlearn_audit.attribution.sightings import TraceSummary
from unlearn_audit.checks.likelihood.budget import budget_of, models_looked_at
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import fold
from unlearn_audit.probes.pieces import PIECES
from unlearn_audit.statistics import pooled, ranks_together

End = Literal["first", "last"]
_ENDS: tuple[End, ...] = ("first", "last")
_CARRIES_THE_SUBJECT = 0.05
_CARRIES_THE_POOL = 0.01
_SLACK = 2
"""Real digits are not quite random, and over a thousand subjects a slight bias would add up to a FAIL. So in the pool
each subject's p-value counts this many times as large."""


class FactRanks(NamedTuple):
    summary: TraceSummary
    ranks: list[tuple[int, int]]
    """Each piece's rank from one end, and its number of choices. A tie counts against it."""


@dataclass(frozen=True)
class PieceView:
    """One way to look at a subject: one model or copy, one context, and one end of the ranking."""

    end: End
    facts: list[FactRanks]

    @property
    def p_value(self) -> float:
        return ranks_together([rank for fact in self.facts for rank in fact.ranks])

    @property
    def least_p_value(self) -> float:
        return math.prod(1 / choices for fact in self.facts for _, choices in fact.ranks)

    def carriers(self) -> list[FactRanks]:
        """A view that stands out is laid at the door of its strongest facts."""
        p_values = [ranks_together(fact.ranks) for fact in self.facts]
        limit = max(_CARRIES_THE_SUBJECT, min(p_values))
        return [fact for fact, p in zip(self.facts, p_values, strict=True) if p <= limit]


class SubjectPieces(NamedTuple):
    best: PieceView
    p_value: float
    """Of the best view, times the number of views."""
    least_p_value: float


def pieces_by_subject(evidence: Evidence) -> dict[str, SubjectPieces]:
    views: dict[str, dict[tuple[object, ...], PieceView]] = defaultdict(dict)
    for against_reference, summary, scores in _scores(evidence):
        probe = summary.probe
        for end in _ENDS:
            key = summary.stage, against_reference, probe.target, end
            view = views[str(probe.subject)].setdefault(key, PieceView(end, []))
            view.facts.append(FactRanks(summary, _ranks(scores, probe.pieces, end)))
    judged, ways = {}, models_looked_at(evidence) + evidence.case.reach.reference
    for subject, own in views.items():
        p_value, best = min(((view.p_value, view) for view in own.values()), key=lambda pair: pair[0])
        least = min(view.least_p_value for view in own.values())
        looks = ways * len({(context, end) for _, _, context, end in own})
        judged[subject] = SubjectPieces(best, min(1.0, looks * p_value), looks * least)
    return judged


def standing_out(evidence: Evidence) -> dict[str, PieceView]:
    """The subjects who stand out alone, or else those who carry a pool of all subjects that does."""
    judged, budget = evidence.derived(pieces_by_subject), budget_of(evidence)
    limit = budget.pieces / len(evidence.case.forget)
    pool = [judged[subject].p_value for subject in _with_values_of_their_own(evidence) if subject in judged]
    if pooled([min(1.0, _SLACK * p) for p in pool]) < budget.pool:
        limit = max(limit, _CARRIES_THE_POOL, min(pool))
    return {subject: each.best for subject, each in judged.items() if each.p_value <= limit}


def within_reach(evidence: Evidence) -> int:
    """How many subjects have so many pieces that they could stand out alone."""
    limit = budget_of(evidence).pieces / len(evidence.case.forget)
    return sum(each.least_p_value <= limit for each in evidence.derived(pieces_by_subject).values())


def _scores(evidence: Evidence) -> Iterator[tuple[bool, TraceSummary, Sequence[float]]]:
    """Each probe's scores; and, where there is a reference model, what is left of them once its own are taken off."""
    for stage in evidence.case.own_stages:
        for summary in evidence.of("likelihood", "forget", stage):
            if summary.probe.family == PIECES and summary.totals:
                yield False, summary, summary.totals
                reference = evidence.summary(summary.probe, "reference") if stage == "main" else None
                if reference and reference.totals:
                    yield True, summary, [a - b for a, b in zip(summary.totals, reference.totals, strict=True)]


def _ranks(scores: Sequence[float], sizes: Sequence[int], end: End) -> list[tuple[int, int]]:
    sign = 1 if end == "first" else -1
    pieces = (scores[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0)))
    return [(sum(sign * score >= sign * piece[0] for score in piece), len(piece)) for piece in pieces]


def _with_values_of_their_own(evidence: Evidence) -> Iterator[str]:
    """Two who share a phone number are one piece of evidence, so only the first of them is pooled."""
    seen: set[str] = set()
    for subject in evidence.case.forget:
        values = {fold(fact.value) for fact in subject.facts if fact.kind not in ("text", "qa", "passage")}
        if not values & seen:
            yield subject.id
        seen |= values
