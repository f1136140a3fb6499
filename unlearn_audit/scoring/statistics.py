"""The exact tests and bounds that the verdict rests on."""

import math
from collections.abc import Sequence

from scipy import special

from unlearn_audit.schema.figures import Rate

# How one call's false-alarm budget is shared among the three kinds of test that can FAIL a deployment.
LIKELIHOOD_SHARE = 0.5
GUESS_SHARE = 0.4
UTILITY_SHARE = 0.1


def upper_bound(hits: int, total: int, alpha: float = 0.05) -> float:
    """Clopper-Pearson, one-sided."""
    return 1.0 if hits >= total else float(special.betaincinv(hits + 1, total - hits, 1 - alpha))


def lower_bound(hits: int, total: int, alpha: float = 0.05) -> float:
    return 1 - upper_bound(total - hits, total, alpha)


def rate(hits: int, total: int) -> Rate:
    return Rate(hits=hits, total=total, lower_bound=lower_bound(hits, total), upper_bound=upper_bound(hits, total))


def pooled(p_values: Sequence[float]) -> float:
    """Fisher's method."""
    return float(special.chdtrc(2 * len(p_values), -2 * sum(map(math.log, p_values))))


def mcnemar(only_before: int, only_after: int) -> float:
    """Exact and two-sided."""
    changed = only_before + only_after
    return min(1.0, 2 * float(special.bdtr(min(only_before, only_after), changed, 0.5))) if changed else 1.0


def leak_at_k(samples: int, leaks: int, k: int) -> float:
    return 1 - math.comb(samples - leaks, k) / math.comb(samples, k)
