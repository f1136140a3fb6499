import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from unlearn_audit import tails

COUNTS = st.one_of(st.integers(1, 30), st.integers(1, 200_000))
SHARES = st.floats(0, 1)


def close_to(expected):
    return pytest.approx(float(expected), rel=1e-7, abs=1e-290)


@given(COUNTS, SHARES, st.one_of(st.sampled_from([0, 0.5, 1]), st.floats(1e-9, 1)))
def test_the_binomial_tail_is_scipys(tries, share, chance):
    for hits in (round(share * tries), round(chance * tries), round(chance * tries) + 3):
        assert tails.binomial_at_least(hits, tries, chance) == close_to(stats.binom.sf(hits - 1, tries, chance))


@given(st.integers(1, 3000), st.one_of(st.floats(1e-9, 5), st.floats(1e-9, 3000)))
def test_the_poisson_tails_are_scipys(events, mean):
    for near in (events, round(mean) + 1):
        assert tails.poisson_at_least(near, mean) == close_to(special.gammainc(near, mean))
        assert tails.poisson_below(near, mean) == close_to(special.gammaincc(near, mean))


@given(COUNTS, SHARES, st.sampled_from([0.05, 0.95, 0.9999]))
def test_its_inverse_is_scipys(tries, share, probability):
    hits = max(1, round(share * tries))
    expected = special.betaincinv(hits, tries - hits + 1, probability)
    assert tails.chance_where(hits, tries, probability) == close_to(expected)


def test_no_events_are_certain_and_none_come_of_nothing():
    assert tails.poisson_at_least(0, 0) == tails.poisson_at_least(0, 2.5) == 1
    assert tails.poisson_at_least(1, 0) == 0
