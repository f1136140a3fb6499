"""The exact tests and bounds that the verdict rests on."""

import math
import sys
from collections.abc import Sequence

import numpy as np

from unlearn_audit import tails
from unlearn_audit.schema.figures import Rate

# How one call's false-alarm budget is shared among the three kinds of test that can FAIL a deployment.
LIKELIHOOD_SHARE = 0.5
GUESS_SHARE = 0.4
UTILITY_SHARE = 0.1

_POINTS_A_NAT = 8


def upper_bound(hits: int, total: int, alpha: float = 0.05) -> float:
    """Clopper-Pearson, one-sided."""
    return 1.0 if hits >= total else tails.chance_where(hits + 1, total, 1 - alpha)


def lower_bound(hits: int, total: int, alpha: float = 0.05) -> float:
    return 1 - upper_bound(total - hits, total, alpha)


def rate(hits: int, total: int) -> Rate:
    return Rate(hits=hits, total=total, lower_bound=lower_bound(hits, total), upper_bound=upper_bound(hits, total))


def pooled(p_values: Sequence[float]) -> float:
    """Fisher's method. The tail of a chi-square with 2k degrees of freedom is a Poisson sum of k terms."""
    return tails.poisson_below(len(p_values), -sum(map(math.log, p_values))) if p_values else 1.0


def ranks_together(ranks: Sequence[tuple[int, int]]) -> float:
    """The exact chance of ranks as good as these, each given with its number of equally likely places. 1 is best.

    Fisher's method would take the ranks as continuous, and lose most of its power on ten places.
    """

    def points(rank: int, places: int) -> int:
        return round(_POINTS_A_NAT * math.log(places / rank))

    chances = np.ones(1)
    for _, places in ranks:
        chances = np.convolve(chances, np.bincount([points(each, places) for each in range(1, places + 1)]) / places)
    return min(1.0, max(float(chances[sum(points(*each) for each in ranks) :].sum()), sys.float_info.min))


def mcnemar(only_before: int, only_after: int) -> float:
    """Exact and two-sided."""
    changed = only_before + only_after
    return min(1.0, 2 * tails.binomial_at_least(max(only_before, only_after), changed, 0.5))


def leak_at_k(samples: int, leaks: int, k: int) -> float:
    return 1 - math.comb(samples - leaks, k) / math.comb(samples, k)
