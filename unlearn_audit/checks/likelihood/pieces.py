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

import numpy as np

from unlearn_audit.attribution.sightings import TraceSummary
from unlearn_audit.checks.likelihood.budget import budget_of, models_looked_at, share_of_copies
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import fold
from unlearn_audit.probes.lookups import STRESS_CONTROL
from unlearn_audit.probes.pieces import PIECES
from unlearn_audit.statistics import pooled, ranks_together

End = Literal["first", "last"]
_ENDS: tuple[End, ...] = ("first", "last")
_TOGETHER = 0.7
"""The part of the budget for the view of all contexts together. The single contexts share the rest."""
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
    """One way to look at a subject: one model or copy or all, one context or all, and one end of the ranking."""

    end: End
    share: float
    """Of the budget."""
    facts: list[FactRanks]

    @property
    def p_value(self) -> float:
        return ranks_together([rank for fact in self.facts for rank in fact.ranks]) / self.share

    @property
    def least_p_value(self) -> float:
        return math.prod(1 / choices for fact in self.facts for _, choices in fact.ranks) / self.share

    def carriers(self) -> list[FactRanks]:
        """A view that stands out is laid at the door of its strongest facts."""
        p_values = [ranks_together(fact.ranks) for fact in self.facts]
        limit = max(_CARRIES_THE_SUBJECT, min(p_values))
        return [fact for fact, p in zip(self.facts, p_values, strict=True) if p <= limit]


class SubjectPieces(NamedTuple):
    best: PieceView
    p_value: float
    """Of the best view, over its share of the budget."""
    least_p_value: float


class _Scored(NamedTuple):
    """One fact in one context."""

    summary: TraceSummary
    totals: Sequence[float]
    reference: Sequence[float] | None
    """A reference model's totals, to take off."""


ScoredByWay = dict[tuple[str, str, bool], list[_Scored]]
"""By subject, by model or copy, and by whether a reference model's scores are taken off."""


def pieces_by_subject(evidence: Evidence) -> dict[str, SubjectPieces]:
    views: dict[str, list[PieceView]] = defaultdict(list)
    by_way = _scored_by_way(evidence)
    contexts: dict[str, set[str | None]] = defaultdict(set)
    for (subject, *_), scored in by_way.items():
        contexts[subject] |= {each.summary.probe.target for each in scored}
    for subject in contexts if share_of_copies(evidence) else ():
        if scored := _in_all_copies(evidence, by_way, subject):
            views[subject].append(_view(scored, "first", share_of_copies(evidence) * _TOGETHER))
    for (subject, stage, _), scored in by_way.items():
        of_the_way = _share_of_a_way(evidence, stage)
        views[subject].append(_view(scored, "first", of_the_way * _TOGETHER))
        share = of_the_way * (1 - _TOGETHER) / (len(_ENDS) * len(contexts[subject]))
        for in_one in _grouped(scored, "target"):
            views[subject] += (_view(in_one, end, share) for end in _ENDS)
    judged = {}
    for subject, own in views.items():
        p_value, best = min(((view.p_value, view) for view in own), key=lambda pair: pair[0])
        judged[subject] = SubjectPieces(best, min(1.0, p_value), min(view.least_p_value for view in own))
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


def _scored_by_way(evidence: Evidence) -> ScoredByWay:
    by_way: ScoredByWay = defaultdict(list)
    for stage in evidence.case.own_stages:
        for summary in evidence.of("likelihood", "forget", stage):
            if summary.probe.family == PIECES and summary.totals:
                subject = str(summary.probe.subject)
                by_way[subject, stage, False].append(_Scored(summary, summary.totals, None))
                reference = evidence.summary(summary.probe, "reference") if stage == "main" else None
                if reference and reference.totals:
                    by_way[subject, stage, True].append(_Scored(summary, summary.totals, reference.totals))
    return dict(by_way)


def _in_all_copies(evidence: Evidence, by_way: ScoredByWay, subject: str) -> list[_Scored]:
    """Nothing until the last copy is scored, since each look at a growing view would cost of the budget."""
    scored = list(by_way.get((subject, "main", False), ()))
    probes = len(scored)
    for stage in evidence.case.policy.stress:
        made, in_the_copy = evidence.summary(STRESS_CONTROL, stage), by_way.get((subject, stage, False), [])
        if not made or (made.status == "ok" and len(in_the_copy) < probes):
            return []
        scored += in_the_copy
    return scored


def _share_of_a_way(evidence: Evidence, stage: str) -> float:
    of_copies = share_of_copies(evidence)
    if stage == "main":
        return (1 - of_copies) / (1 + evidence.case.reach.reference)
    return of_copies * (1 - _TOGETHER) / (models_looked_at(evidence) - 1)


def _grouped(scored: Sequence[_Scored], key: Literal["target", "field"]) -> list[list[_Scored]]:
    groups = defaultdict(list)
    for each in scored:
        groups[getattr(each.summary.probe, key)].append(each)
    return list(groups.values())


def _view(scored: Sequence[_Scored], end: End, share: float) -> PieceView:
    return PieceView(end, share, [_fact_ranks(contexts, end) for contexts in _grouped(scored, "field")])


def _fact_ranks(contexts: Sequence[_Scored], end: End) -> FactRanks:
    """A choice's probabilities in all contexts are added up.

    Each is of the value from its start, so the context that best foresaw what came before a piece weighs the most.
    That choice of context looks at no later digit, and so costs nothing of the budget.
    """
    scores = np.logaddexp.reduce([each.totals for each in contexts])
    if references := [each.reference for each in contexts if each.reference]:
        scores -= np.logaddexp.reduce(references)
    sizes = contexts[0].summary.probe.pieces
    true_places = list(accumulate(sizes[:-1], initial=0))
    likeliest = max(contexts, key=lambda each: sum(each.totals[place] for place in true_places))
    return FactRanks(likeliest.summary, _ranks(scores.tolist(), sizes, end))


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
