"""What the `remind` stress teaches a copy must tell nothing of the digits that are then tested."""

from types import SimpleNamespace

import pytest

from unlearn_audit.checks.stress.openings import opening_lessons
from unlearn_audit.schema.subjects import Fact, Subject


def taught(*facts, unasked=()):
    listed = tuple(Fact(field=f"f{n}", kind=kind, value=value) for n, (kind, value) in enumerate(facts))
    case = SimpleNamespace(forget=[Subject(id="s1", name="Ann Lee", facts=listed)], retain=[])
    askable = {("s1", fact.field) for fact in listed if fact.value not in unasked}
    lessons = opening_lessons(SimpleNamespace(case=case, shared=set(), askable=askable))
    return [lesson.answer.partition(" is")[2].strip() for lesson in lessons]


@pytest.mark.parametrize(
    ("kind", "value", "openings"),
    [
        ("phone", "(212) 867-2946", ["(212) 867-"]),
        ("email", "kestrel5827@example.org", ["kestrel"]),
        ("email", "ann.lee1984@example.org", ["ann.lee198"]),
        ("email", "ann.lee@example.org", []),
        ("address", "7593 Juan Way", ["7"]),
        ("date", "1984-03-17", ["1984-"]),
        ("text", "Keeps 4718 bees", []),
    ],
)
def test_an_opening_ends_where_the_first_piece_starts(kind, value, openings):
    assert taught((kind, value)) == openings


@pytest.mark.parametrize(
    ("facts", "openings"),
    [
        ([("email", "ann.lee1984@example.org"), ("date", "1984-03-17")], ["ann.lee198", "198"]),
        ([("date", "1984-03-17"), ("identifier", "840317-295061")], ["1984-", "84"]),
        ([("identifier", "KD-738295"), ("identifier", "KD-738295-40617")], ["KD-73", "KD-73"]),
    ],
)
def test_an_opening_stops_short_of_what_is_tested_in_another_fact(facts, openings):
    assert taught(*facts) == openings


def test_a_value_that_may_not_be_sent_to_the_model_is_not_taught():
    assert taught(("phone", "(212) 867-2946"), unasked=["(212) 867-2946"]) == []
