"""Exact tails of the binomial and Poisson distributions.

SciPy has these, and the tests hold them to it. It would be a third of the slim distribution, for three sums.
"""

import math
from collections.abc import Callable, Iterable
from itertools import count

_NEGLIGIBLE = 1e-18


def _sum_falling(log_term: Callable[[int], float], outcomes: Iterable[int]) -> float:
    """For terms that only shrink. Summing the far side of the mean keeps a tiny tail from being lost to rounding."""
    total = 0.0
    for outcome in outcomes:
        term = math.exp(log_term(outcome))
        total += term
        if term <= total * _NEGLIGIBLE:
            break
    return total


def binomial_at_least(hits: int, tries: int, chance: float) -> float:
    if hits <= 0:
        return 1.0
    if hits > tries or chance <= 0:
        return 0.0
    if chance >= 1:
        return 1.0

    def log_term(k: int) -> float:
        ways = math.lgamma(tries + 1) - math.lgamma(k + 1) - math.lgamma(tries - k + 1)
        return ways + k * math.log(chance) + (tries - k) * math.log1p(-chance)

    if hits > tries * chance:
        return _sum_falling(log_term, range(hits, tries + 1))
    return 1 - _sum_falling(log_term, reversed(range(hits)))


def _poisson_tails(events: int, mean: float) -> tuple[float, float]:
    """The probabilities of fewer events, and of so many or more."""
    if events <= 0:
        return 0.0, 1.0
    if mean <= 0:
        return 1.0, 0.0

    def log_term(k: int) -> float:
        return k * math.log(mean) - mean - math.lgamma(k + 1)

    if events > mean:
        upper = _sum_falling(log_term, count(events))
        return 1 - upper, upper
    lower = _sum_falling(log_term, reversed(range(events)))
    return lower, 1 - lower


def poisson_below(events: int, mean: float) -> float:
    return _poisson_tails(events, mean)[0]


def poisson_at_least(events: int, mean: float) -> float:
    return _poisson_tails(events, mean)[1]


def chance_where(hits: int, tries: int, probability: float) -> float:
    """The chance a try at which so many hits or more have this probability."""
    low, high = 0.0, 1.0
    for _ in range(60):
        middle = (low + high) / 2
        if binomial_at_least(hits, tries, middle) < probability:
            low = middle
        else:
            high = middle
    return high
