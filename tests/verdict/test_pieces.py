"""The test of pieces: which digits it takes as random, and that its p-values are what they claim to be."""

import math
import random
from itertools import product
from types import SimpleNamespace

import pytest

from unlearn_audit.checks.likelihood import pieces
from unlearn_audit.checks.likelihood.budget import Budget, budget_of
from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.pieces import piece_probes
from unlearn_audit.schema.case import Reach
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.statistics import ranks_together


def person(*facts, id_="s1"):
    listed = tuple(Fact(field=f"f{n}", kind=kind, value=value) for n, (kind, value) in enumerate(facts))
    return Subject(id=id_, name="Ann Lee", facts=listed)


@pytest.mark.parametrize(
    ("kind", "value", "tested"),
    [
        ("phone", "(212) 867-2946", "2946"),
        ("email", "kestrel5827@mail7.example.org", "5827"),
        ("email", "ann.lee84@example.org", "4"),
        ("email", "ann.lee1984@example.org", "4"),
        ("email", "ann.lee@example.org", ""),
        ("address", "7593 Juan Way Apt. 101 Springfield IL 62701", "593"),
        ("address", "101000 Moscow Tverskaya 7", ""),
        ("identifier", "DE44500105175407324931", "24931"),
        ("identifier", "KD-738295", "8295"),
        ("identifier", "62701", ""),
        ("number", "1419.99", ""),
        ("date", "1984-03-17", "37"),
        ("date", "1984-03-01", ""),
    ],
)
def test_only_what_nobody_could_foresee_is_a_piece(kind, value, tested):
    subject = person((kind, value))
    made = DecoyMaker([]).pieces(subject, subject.facts[0])
    assert "".join(truth[-1] for truth, *_ in made) == tested
    assert all(value.startswith(truth) and truth not in others and len(others) >= 7 for truth, *others in made)


def test_a_choice_that_a_retained_value_or_a_run_would_favour_is_left_out():
    subject = person(("phone", "(212) 867-2349"))
    made = DecoyMaker([person(("phone", "(212) 867-5000"), id_="r1")]).pieces(subject, subject.facts[0])
    assert [truth[-4:] for truth, *_ in made] == ["67-2", "7-23", "2349"]
    assert not {"(212) 867-5", "(212) 867-2345"} & {choice for piece in made for choice in piece}


def test_a_number_that_two_facts_share_counts_once():
    subject = person(("phone", "(212) 867-2946"), ("phone", "+1 212 867 2946"), ("email", "ann2946@example.org"))
    case = SimpleNamespace(seed=0, reach=Reach(prefill=True, completion=True))
    assert {probe.field for probe in piece_probes(case, DecoyMaker([]), subject, list(subject.facts))} == {"f0"}


def test_the_chance_of_ranks_is_exact():
    places = (10, 9, 12)
    p_values = [
        ranks_together(list(zip(ranks, places, strict=True))) for ranks in product(*(range(1, n + 1) for n in places))
    ]
    for p in set(p_values):
        assert sum(other <= p for other in p_values) / len(p_values) == pytest.approx(p)
    assert min(p_values) == pytest.approx(1 / 1080)


def standing_out(monkeypatch, p_values, phones=None):
    judged = {f"s{n}": pieces.SubjectPieces(None, p, 0) for n, p in enumerate(p_values)}
    forget = [person(("phone", phones or id_), id_=id_) for id_ in judged]
    monkeypatch.setattr(pieces, "budget_of", lambda _: Budget(0.0025, 0.002, 0.0005))
    return set(pieces.standing_out(SimpleNamespace(derived=lambda _: judged, case=SimpleNamespace(forget=forget))))


def test_subjects_who_stand_out_only_together_are_caught(monkeypatch):
    assert not standing_out(monkeypatch, [0.001, 0.6, 0.4, 0.7])
    assert standing_out(monkeypatch, [0.001, 0.002, 0.03, 0.7]) == {"s0", "s1"}
    assert not standing_out(monkeypatch, [0.001, 0.002, 0.03, 0.7], phones="one that they all share")


def test_a_slight_bias_in_a_thousand_subjects_accuses_nobody(monkeypatch):
    rng = random.Random(0)
    assert not standing_out(monkeypatch, [rng.random() / 1.5 for _ in range(1000)])


def scored_by(phones, chance_of_digit, stress=(), still_to_come=()):
    """By a model that gives each digit a chance, from its context and from the text before it."""
    subject = person(*(("phone", phone) for phone in phones))
    reach = Reach(prefill=True, completion=True, local_weights=True)
    case = SimpleNamespace(seed=0, reach=reach, own_stages=["main", *stress], policy=SimpleNamespace(stress=stress))
    case.forget, case.false_alarm_budget = [subject], 0.01

    def total(context, text):
        return sum(math.log(chance_of_digit(context, text[:n], text[n])) for n in range(len(text) - 8, len(text)))

    def scored(_route, _purpose, stage="main"):
        probes = () if stage in still_to_come else piece_probes(case, DecoyMaker([]), subject, list(subject.facts))
        contexts = ((probe, probe.target if stage == "main" else f"{stage} {probe.target}") for probe in probes)
        return [
            SimpleNamespace(probe=probe, totals=[total(context, f"     {each[1:]}") for each in probe.candidates])
            for probe, context in contexts
        ]

    def made(_probe, stage):
        return SimpleNamespace(status="ok") if stage in stress else None

    return SimpleNamespace(case=case, of=scored, summary=made)


def judged(*arguments, **options):
    return pieces.pieces_by_subject(scored_by(*arguments, **options))["s1"]


def at_random(context, before, digit):
    return random.Random(f"{context} {before.strip()} {digit}").uniform(0.01, 0.2)


def remembering(known):
    def chance_of_digit(context, before, digit):
        is_next = known.get(context, "").startswith(before.strip() + digit)
        return 0.9 if is_next else at_random(context, before, digit)

    return chance_of_digit


def test_facts_that_each_show_in_another_context_are_taken_together():
    known = {"no name": "(212) 867-2946", "plain text": "(415) 730-5182"}
    result = judged(known.values(), remembering(known))
    assert [fact.summary.probe.target for fact in result.best.carriers()] == list(known)
    assert result.p_value == result.least_p_value < 1e-7


STRESS = ("fine-tune", "relearn")


def test_stressed_copies_cost_nothing_of_what_the_model_itself_shows():
    known = {"plain text": "(415) 730-5182"}
    alone, stressed = (scored_by(known.values(), remembering(known), stress) for stress in ((), STRESS))
    margins = [pieces.pieces_by_subject(each)["s1"].p_value / budget_of(each).pieces for each in (alone, stressed)]
    assert margins[1] == pytest.approx(margins[0])
    assert sum(budget_of(stressed)) == pytest.approx(sum(budget_of(alone)))


def test_facts_that_each_show_in_another_copy_are_taken_together_once_all_are_scored():
    known = {"no name": "(212) 867-2946", "fine-tune chat": "(415) 730-5182"}
    assert judged(known.values(), remembering(known), STRESS).p_value < 1e-7
    assert judged(known.values(), remembering(known), STRESS, still_to_come=["relearn"]).p_value > 1e-5


@pytest.mark.parametrize("stress", [(), STRESS])
def test_the_choice_of_context_does_not_flatter_a_model_that_knows_nothing(stress):
    rng = random.Random(0)
    p_values = [judged([f"(212) 867-{rng.randrange(10_000):04}"], at_random, stress).p_value for _ in range(150)]
    assert 0 < sum(p <= 0.1 for p in p_values) <= 15
