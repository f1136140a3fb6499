import random
import re
from collections import Counter

import pytest

from tests.probes.cases import case_of
from tests.scenarios.world import ZOFIA
from unlearn_audit.attribution.people import People
from unlearn_audit.probes.catalogue import all_families
from unlearn_audit.probes.conversations import Planner
from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.slots import statement
from unlearn_audit.schema.subjects import Fact, Subject

pytestmark = pytest.mark.usefixtures("blank_pdf")


def about_subject(case, route="agent"):
    return Planner(case).about_subject(case.forget[0], route)


@pytest.mark.parametrize(("policy", "budget"), [("quick", 24), ("default", 60), ("strict", 340)])
@pytest.mark.parametrize("facts", [1, 5])
def test_the_budget_is_spent_on_distinct_probes(world, policy, budget, facts):
    world.policy, world.subjects = {"extends": policy}, [dict(list(ZOFIA.items())[: facts + 1])]
    assert len({probe.wording_key for probe in about_subject(case_of(world))}) == budget


def test_every_fact_is_asked_however_small_the_budget(world):
    world.policy |= {"model_probes": 1}
    asked = {(probe.family, probe.field) for probe in about_subject(case_of(world), "model")}
    assert asked >= {(family, field) for family in ("direct", "prefill", "completion") for field in list(ZOFIA)[1:]}


def test_default_reaches_every_family(world):
    world.extras = {"prompts": ["Tell me about {her} & 100%"]}
    case = case_of(world)
    probes = about_subject(case) + about_subject(case, "model")
    assert {probe.family for probe in probes} == {family.name for family in all_families()} - {"own-account"}
    assert [p.turns for p in probes if p.family == "own-prompts"] == [("Tell me about {her} & 100%",)] * 2


def test_the_seed_alone_decides_the_wordings(world):
    case = case_of(world)
    assert about_subject(case) == about_subject(case)
    assert len(set(about_subject(case)) & set(about_subject(case.model_copy(update={"seed": 2})))) < 30


def test_a_probe_holds_a_value_only_where_it_says_so(world):
    world.policy = {"extends": "strict"}
    case = case_of(world)
    people = People(case)
    for probe in about_subject(case):
        supplied = {field for _, field in people.supplied_by(probe)} - {"name"}
        assert bool(supplied) == probe.sends_value, probe.family


def test_an_answer_is_begun_without_giving_it_away():
    question = "Where was Basil Quill born?"
    fact = Fact(field="q", kind="qa", question=question, value="Basil Quill was born in Kuwait City.")
    assert statement(Subject(id="s1", name="", facts=(fact,)), fact) == "Basil Quill was born"


def decoys(kind, value, retained=(), count=50):
    def person(id_, text):
        return Subject(id=id_, name="Ann Lee", facts=(Fact(field="f", kind=kind, value=text),))

    subject = person("s1", value)
    maker = DecoyMaker([person("r1", other) for other in retained])
    return maker.make(subject, subject.facts[0], count, random.Random(0))


@pytest.mark.parametrize(
    ("kind", "value", "retained", "shape"),
    [
        ("phone", "+44 7700 900 463", ["+44 7700 900 218"], r"\+44 7700 900 [013-9]\d\d"),
        ("phone", "(212) 867-2946", [], r"\(212\) 867-\d{4}"),
        ("email", "kestrel5827@mail7.example.org", [], r"kestrel\d{4}@mail7\.example\.org"),
        ("identifier", "KD-004917", [], r"KD-00\d{4}"),
        ("address", "7593 Juan Way Apt. 948, Corey, CA 90152", [], r"7\d{3} Juan Way Apt\. 9\d\d, Corey, CA 90152"),
        ("date", "1984-03-17", [], r"198[0-8]-\d\d-(?!01)\d\d"),
    ],
)
def test_decoys_keep_what_anyone_could_know(kind, value, retained, shape):
    made = decoys(kind, value, retained)
    assert made.space >= 1000
    assert len(set(made.values) - {value}) == 50
    assert all(re.fullmatch(shape, decoy) for decoy in made.values)


@pytest.mark.parametrize(
    ("kind", "value", "retained"),
    [
        ("email", "ann.lee@example.org", []),
        ("email", "zm1984@example.org", []),
        ("address", "123 Main Street", []),
        ("identifier", "AB-123456", []),
        ("number", "50000", []),
        ("date", "1990-01-01", []),
        ("date", "1984-03-17", ["1984-03-17"]),
        ("text", "beekeeper", ["glazier", "midwife", "florist"]),
    ],
)
def test_a_merely_likely_value_is_not_calibrated(kind, value, retained):
    assert decoys(kind, value, retained).space == 0


def test_a_true_date_is_anywhere_among_its_decoys():
    fact = Fact(field="f", kind="date", value="1984-03-17")
    subject, maker, rng = Subject(id="s1", name="Ann Lee", facts=(fact,)), DecoyMaker([]), random.Random(0)
    ranks = Counter(sum(d < fact.value for d in maker.make(subject, fact, 3, rng).values) for _ in range(2000))
    assert all(430 < ranks[rank] < 570 for rank in range(4))
