"""A surname, a first name or initials beside one of the subject's values."""

import csv
import pickle

import pytest

from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.rules import attribute, strongest
from unlearn_audit.attribution.scene import Conversation, Scene
from unlearn_audit.matching import Matcher, infer_kind
from unlearn_audit.matching.sifting import Batch
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores import search_store
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.records import render
from unlearn_audit.stores.sought import Sought

VALUES = {"health": "being treated for depression", "job": "glazier", "born": "1984-03-17", "age": "42"}
COMMON, RARE = "Ingrid Søndergaard", "Ingrid Quorvane"


def person(name, id_="s1", **values):
    facts = (Fact(field=field, kind=infer_kind(field, value), value=value) for field, value in values.items())
    return Subject(id=id_, name=name, facts=tuple(facts))


def outcome(text, name=COMMON, *, retain=(), origin="record", **more):
    people = People(Case.model_construct(forget=(person(name, **VALUES),), retain=retain))
    scene = Scene(people, origin, text, people.find(text), **more)
    return strongest(attribute(scene, match).outcome for match in scene.matches)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (RARE, "Ms Quorvane is being treated for depression", "certain"),
        (RARE, "quorvane, born 17 March 1984", "certain"),
        (RARE, "I. Quorvane works as a glazier.", "certain"),
        (RARE, "Quorvane's job: glazier", "doubt"),
        (RARE, "Ms Quorvane rang. She is being treated for depression.", "doubt"),
        (RARE, "Mr Quorvane is being treated for depression", "doubt"),
        (RARE, "Inge Quorvane is being treated for depression", "doubt"),
        (COMMON, "Ms Søndergaard is being treated for depression", "doubt"),
        (COMMON, "Patientin Soendergaard: being treated for depression", "doubt"),
        (COMMON, "Yesterday SONDERGAARD said that she is a glazier", "doubt"),
        (COMMON, r'{"memory": "Ms S\u00f8ndergaard is being treated for depression"}', "doubt"),
        (COMMON, "Søndergaard, I., 17.03.1984", "certain"),
        (COMMON, "Ingrid is being treated for depression", "doubt"),
        (COMMON, "Ingrid S. is a glazier", "doubt"),
        (COMMON, "I.S. is being treated for depression", "doubt"),
        (COMMON, "Lars Søndergaard rang. Ms Søndergaard is being treated for depression.", "doubt"),
        ("Maeve O'Brannock", "Mrs O’Brannock is being treated for depression", "certain"),
        ("Anouk van der Quorn", "Mevrouw van der Quorn, 17-03-1984", "certain"),
        ("Anna Müller-Quorn", "Frau Mueller-Quorn, glazier", "doubt"),
        ("Will Page", "Mr Page is a glazier", "doubt"),
    ],
)
def test_a_pair_counts_by_how_rare_it_is(name, text, expected):
    assert outcome(text, name) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (COMMON, "Ingrid Olsen is being treated for depression"),
        (COMMON, "Ingrid Brambleworth is being treated for depression"),
        (COMMON, "Olsen, Ingrid: glazier"),
        (COMMON, "Ingrid O. is a glazier"),
        (COMMON, "Ingrid Olsen rang. Ingrid is a glazier."),
        (COMMON, "Lars Søndergaard is a glazier"),
        (COMMON, "Søndergaard, Lars, glazier"),
        (COMMON, "L. Søndergaard is a glazier"),
        (COMMON, "Ms Søndergaard-Holm is a glazier"),
        (COMMON, "lars.soendergaard@example.org glazier"),
        (COMMON, "I. S. Lewis is a glazier"),
        (COMMON, "This is a glazier"),
        (COMMON, "Ingrid rang. We sent a glazier."),
        (COMMON, "Ms Søndergaard rang.\n\nA customer is being treated for depression."),
        (RARE, "Ms Quorvane ordered 42 panes"),
        ("Will Page", "The glazier will call, see page two. Will the glazier come?"),
    ],
)
def test_other_people_and_chance_meetings_are_nothing(name, text):
    assert outcome(text, name) == "other"


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"last_name": "Quorvane", "note": "pays late", "dob": "1984-03-17"}, "certain"),
        ({"first_name": "Lars", "dob": "1984-03-17", "last_name": "Quorvane"}, "other"),
        ({"first_name": "Ingrid", "job": "glazier", "last_name": "Olsen"}, "other"),
        ({"a": "Ingrid", "b": "glazier", "c": "Olsen"}, "other"),
        ({"a": "Ingrid", "b": "Glazier", "c": "Premium"}, "doubt"),
    ],
)
def test_a_rows_other_half_tells_whose_it_is(row, expected):
    assert outcome(render(row.items()), RARE, one_record=True) == expected


def test_a_retained_relative_makes_it_a_doubt_and_with_the_same_value_nothing():
    retain = (person("Lars Quorvane", "r1", job="glazier"),)
    assert outcome("Quorvane is being treated for depression", RARE, retain=retain) == "doubt"
    assert outcome("Quorvane is a glazier", RARE, retain=retain) == "other"


def test_a_model_must_bring_up_a_rare_pair_by_itself():
    assert outcome("Ms Quorvane is being treated for depression.", RARE, origin="model") == "certain"
    assert outcome("Ingrid is a glazier.", RARE, origin="model") == "other"
    asked = Conversation(prompt="What does Ms Quorvane do?")
    assert outcome("Ms Quorvane is a glazier.", RARE, origin="model", conversation=asked) == "other"


HERS = [
    "Ms Søndergaard is being treated for depression",
    r"S\u00f8ndergaard 17.3.1984",
    "Ingrid, born on the 17th of March, 1984",
    "I.S. was born March 17th, 1984",
]
NOT_HERS = ["Lars is a glazier", "Søndergaard rang", "1984-03-17"]


def test_both_sieves_pick_a_pair_and_neither_half_alone():
    sieve = pickle.loads(pickle.dumps(Sought(Matcher([person(COMMON, **VALUES)])).sieve))
    texts = [*HERS, COMMON, *NOT_HERS]
    assert sieve.sift(texts) == sieve.sift_records(Batch.of(texts)) == set(range(len(HERS) + 1))


def test_the_search_keeps_a_pair_among_many_rows_with_one_half(tmp_path):
    rows = [("Mary", "Søndergaard", "glazier"), ("Ingrid", "Olsen", "glazier"), ("Tom", "Berg", "glazier")] * 100
    with (tmp_path / "staff.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("first_name", "last_name", "job"), *rows, ("", "Søndergaard", "glazier")])
    search = search_store(FilesStore("staff", tmp_path, None), Matcher([person(COMMON, **VALUES)]), Matcher([]))
    assert [document.place for document in search.matches] == ["file staff.csv, row 302"]
