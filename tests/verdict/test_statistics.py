import random
from datetime import date

import pytest
from scipy import stats

from unlearn_audit import statistics
from unlearn_audit.checks.likelihood.ranks import Ranking, judge_subject
from unlearn_audit.schema.request import TicketFacts
from unlearn_audit.verdict.deadlines import due_date


@pytest.mark.parametrize(("hits", "total"), [(0, 60), (0, 300), (3, 20), (19, 20), (20, 20)])
def test_bounds_are_clopper_pearsons(hits, total):
    rate = statistics.rate(hits, total)
    assert rate.upper_bound == pytest.approx(stats.binomtest(hits, total, alternative="less").proportion_ci().high)
    assert rate.lower_bound == pytest.approx(stats.binomtest(hits, total, alternative="greater").proportion_ci().low)


def test_the_other_formulas():
    assert statistics.pooled([0.01, 0.2, 0.6]) == pytest.approx(stats.combine_pvalues([0.01, 0.2, 0.6]).pvalue)
    assert statistics.mcnemar(11, 0) == pytest.approx(2 / 2**11)
    assert statistics.mcnemar(0, 0) == statistics.mcnemar(3, 3) == 1
    assert statistics.leak_at_k(8, 2, 4) == pytest.approx(1 - 15 / 70)
    assert statistics.LIKELIHOOD_SHARE + statistics.GUESS_SHARE + statistics.UTILITY_SHARE == 1


def sequential(draw, truth):
    """As an audit does it: more decoys only while the true value is at one end."""
    decoys = []
    for size in (10, 30, 90, 200):
        decoys += [draw() for _ in range(size - len(decoys))]
        if (ranking := Ranking(truth, decoys, space=10**6, trace=1)).settled:
            break
    return ranking


def alarms(rng, draw, subjects, shift=0.0, facts=4):
    def alarmed():
        rankings = {f"fact {n}": sequential(lambda: draw(rng), draw(rng) + shift) for n in range(facts)}
        return any(row.outcome in ("favoured", "shunned") for row in judge_subject("s1", rankings, 0.005))

    return sum(alarmed() for _ in range(subjects))


@pytest.mark.parametrize("draw", [lambda r: r.gauss(0, 1), lambda r: -r.gammavariate(2, 1)], ids=["normal", "skewed"])
def test_unseen_values_stay_within_the_false_alarm_budget(draw):
    assert alarms(random.Random(0), draw, 3000) <= 0.005 * 3000


@pytest.mark.parametrize(("shift", "facts"), [(3, 4), (-3, 4), (7, 1)])
def test_values_that_stand_out_are_caught(shift, facts):
    assert alarms(random.Random(0), lambda r: r.gauss(0, 1), 50, shift, facts) >= 48


def test_an_uncalibrated_value_only_ever_indicates():
    (row,) = judge_subject("s1", {"job": Ranking(0, [-50.0 - n for n in range(200)], space=0, trace=1)}, 0.005)
    assert row.outcome == "indication"


@pytest.mark.parametrize(
    ("regime", "received", "extended", "due"),
    [
        ("gdpr", "2027-01-31", False, "2027-02-28"),
        ("gdpr", "2027-01-31", True, "2027-04-30"),
        ("california", "2027-01-31", False, "2027-03-17"),
        ("california", "2027-01-31", True, "2027-05-01"),
    ],
)
def test_due_dates(regime, received, extended, due):
    assert due_date(TicketFacts(regime=regime, received=received, extended=extended)) == date.fromisoformat(due)
