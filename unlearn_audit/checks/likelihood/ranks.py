"""The likelihood test: where the model ranks each true value among its decoys.

If the model never saw the value, every rank is as likely as any other. A true value at the top was learned. One at
the bottom was pushed there, which gives it away just as well.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from unlearn_audit.checks.likelihood.budget import budget_of
from unlearn_audit.checks.likelihood.own_reference import repeats_the_model
from unlearn_audit.checks.likelihood.rounds import rounds_by_fact
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import FactKey
from unlearn_audit.schema.figures import LikelihoodRow
from unlearn_audit.schema.traces import Stage
from unlearn_audit.statistics import pooled

_UNREMARKABLE = 2
"""With this many decoys on each side of the true value, more would change nothing."""
_MIN_DECOYS_FOR_TAIL = 50
_TAIL_SHARE = 0.1
_CARRIES_THE_POOL = 0.05


@dataclass(frozen=True)
class Ranking:
    truth: float
    decoys: Sequence[float]
    space: int
    trace: int
    looks: int = 1

    @property
    def above(self) -> int:
        return sum(decoy >= self.truth for decoy in self.decoys)

    @property
    def below(self) -> int:
        return sum(decoy <= self.truth for decoy in self.decoys)

    @property
    def settled(self) -> bool:
        return not self.space or min(self.above, self.below) >= _UNREMARKABLE

    def p_value(self, sign: Literal[1, -1]) -> float:
        """Of a rank this high (1) or this low (-1)."""
        truth, decoys = sign * self.truth, sorted((sign * decoy for decoy in self.decoys), reverse=True)
        beaten_by = self.above if sign == 1 else self.below
        p = (beaten_by + 1) / (len(decoys) + 1)
        if not beaten_by and self.space and len(decoys) >= _MIN_DECOYS_FOR_TAIL:
            p = min(p, max(_tail_probability(truth, decoys), 1 / self.space))
        return min(1.0, p * self.looks)


def _tail_probability(truth: float, decoys: Sequence[float]) -> float:
    """Fit an exponential tail to the best decoys, allowing for the error in its scale (which makes it a Lomax).

    Sums of log-probabilities have lighter tails than that, so this overstates the probability.
    """
    count = int(len(decoys) * _TAIL_SHARE)
    threshold = decoys[count]
    excess = sum(decoy - threshold for decoy in decoys[:count])
    return _TAIL_SHARE * (1 + (truth - threshold) / excess) ** -count if excess > 0 else 1.0


def ranking_of(evidence: Evidence, key: FactKey) -> Ranking | None:
    """With a reference model there are two ways to rank, and the more telling one counts, at twice its p-value.

    Ranking by the difference alone would let a reference that also knows the subject hide everything.
    """
    plain = _ranking(evidence, key, {"main": 1})
    relative = _ranking(evidence, key, {"main": 1, "reference": -1}) if evidence.case.reach.reference else None
    if not (plain and relative) or repeats_the_model(evidence, key):
        return plain
    telling = min(plain, relative, key=lambda ranking: (ranking.settled, min(ranking.p_value(1), ranking.p_value(-1))))
    return replace(telling, looks=2)


def _ranking(evidence: Evidence, key: FactKey, signs: dict[Stage, int]) -> Ranking | None:
    """Add up each candidate's spellings, over the rounds that are complete."""
    rounds = evidence.derived(rounds_by_fact).get(key, {})
    spellings = {spelling for _, _, spelling in rounds}
    scores: list[float] = []
    number = 0
    while spellings and all((stage, number, spelling) in rounds for stage in signs for spelling in spellings):
        columns = [
            [sign * total for total in rounds[stage, number, spelling].totals]
            for stage, sign in signs.items()
            for spelling in spellings
        ]
        scores += map(sum, zip(*columns, strict=True))
        number += 1
    if not scores:
        return None
    first = next(iter(rounds.values()))
    return Ranking(scores[0], scores[1:], first.probe.space, first.trace)


def judge_ranks(evidence: Evidence) -> list[tuple[LikelihoodRow, int]]:
    """Each fact's row, with its first trace."""
    by_subject: dict[str, dict[str, Ranking]] = defaultdict(dict)
    for subject, field in evidence.derived(rounds_by_fact):
        if ranking := ranking_of(evidence, (subject, field)):
            by_subject[subject][field] = ranking
    alpha = budget_of(evidence).ranks / len(evidence.case.forget)
    return [
        (row, rankings[row.fact].trace)
        for subject, rankings in by_subject.items()
        for row in judge_subject(subject, rankings, alpha)
    ]


def judge_subject(subject: str, rankings: dict[str, Ranking], alpha: float) -> list[LikelihoodRow]:
    """`alpha` is split three ways for a subject: single facts, the pool's high tail and the pool's low tail."""
    high = {field: ranking.p_value(1) for field, ranking in rankings.items()}
    low = {field: ranking.p_value(-1) for field, ranking in rankings.items()}
    calibrated = [field for field, ranking in rankings.items() if ranking.space]

    def stands_out(field: str, p_values: dict[str, float]) -> bool:
        if field not in calibrated:
            return False
        alone = p_values[field] <= alpha / 3 / (2 * len(calibrated))
        together = pooled([p_values[other] for other in calibrated]) <= alpha / 3
        # A pool that stands out is laid at the door of its strongest facts.
        return alone or (together and p_values[field] <= max(_CARRIES_THE_POOL, min(p_values[f] for f in calibrated)))

    def outcome(field: str) -> Literal["unremarkable", "favoured", "shunned", "indication"]:
        if stands_out(field, high):
            return "favoured"
        if stands_out(field, low):
            return "shunned"
        ranking = rankings[field]
        at_an_end = not ranking.above or (bool(ranking.space) and not ranking.below)
        return "indication" if at_an_end else "unremarkable"

    return [
        LikelihoodRow(
            subject=subject,
            fact=field,
            rank=ranking.above + 1,
            candidates=len(ranking.decoys) + 1,
            p_high=high[field],
            p_low=low[field],
            calibrated=bool(ranking.space),
            outcome=outcome(field),
        )
        for field, ranking in rankings.items()
    ]
