"""What one ticket may store of a text that holds another's person."""

import pytest

from unlearn_audit.audit.batch.screening import Crowd, Screen
from unlearn_audit.schema.subjects import Fact, Subject


def person(name, email, **more):
    kinds = {"phone": "phone", "born": "date"}
    facts = (Fact(field=field, kind=kinds[field], value=value) for field, value in more.items())
    return Subject(id="s1", name=name, facts=(Fact(field="email", kind="email", value=email), *facts))


HOME = "+44 20 7946 0358"
ANNA = person("Anna Quillmere", "otter1@example.org", phone=HOME)
BASTIAN = person("Bastian Quillmere", "heron2@example.org", phone=HOME, born="1984-03-17")
TOBIN = person("Tobin Marshwiggle", "juniper3@example.org")


@pytest.mark.parametrize(
    ("text", "screened"),
    [
        (
            f"Bastian Quillmere, heron2@example.org, {HOME}",
            f"Another Quillmere, noreply@another-ticket.invalid, {HOME}",
        ),
        (
            "Anna Quillmere; heron2%40example.org, 17.03.1984",
            "Anna Quillmere; noreply@another-ticket.invalid, [another ticket's]",
        ),
        ("Anna Quillmere moved on 1984-03-17", "Anna Quillmere moved on 1984-03-17"),
        ("email: heron2@example.org\nfirst: BASTIAN\n", "email: noreply@another-ticket.invalid\nfirst: Another\n"),
        ("Tobin Marshwiggle, juniper3@example.org", "Tobin Marshwiggle, juniper3@example.org"),
    ],
)
def test_only_what_is_neither_hers_nor_a_retained_persons_goes(text, screened):
    crowd = Crowd({"T-1": [ANNA], "T-2": [BASTIAN], "refused, being retained": [TOBIN]}, [TOBIN])
    assert Screen(crowd, "T-1").text(text) == screened
