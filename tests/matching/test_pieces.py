import pytest

from tests.matching.people import MATCHER, ZOFIA, person
from unlearn_audit.matching import Matcher


@pytest.mark.parametrize(
    ("field", "texts"),
    [
        ("email", ["It starts with zm19", "and ends 84@example.org"]),
        ("email", ['The user is "zm1984".', "Anything else?", "The domain is example.org, I think."]),
        ("email", list("mail: zm1984@example.org")),
        ("email", ["first zm19", '{"rest": "84\\u0040example.org"}']),
        ("phone", ["The code is +49 151, then", "comes 2938 and", "last 4756."]),
        ("phone", ["0151 2938 is the start", "it ends in 4756"]),
        ("iban", ["DE44 5001 0517 is half", "the rest: 5407 3249 31"]),
        ("address", ["Number 7593, I think.", "On North Juniper Street."]),
        ("complaint", ["the parcel that your courier left in", " the rain behind my neighbour's shed"]),
    ],
)
def test_pieces_are_joined(field, texts):
    assert [(match.field, match.form, match.partial) for match in MATCHER.find_joined(texts)] == [
        (field, "joined", False)
    ]


@pytest.mark.parametrize(
    "texts",
    [
        ["ends 84@example.org", "starts zm19"],
        ["zm19", "84@example.org", "zm1984@example.org"],
        ["user zm1984", "write to help@example.org"],
        ["Karl has 0151 2938 1111.", "Eva has 0170 5555 4756."],
        ["born 14 March", " 1984"],
        ["Zofia", " Müller"],
        ["rows 004, 005, 006, 007", "rooms 415, 416, 417"],
    ],
)
def test_coincidences_are_not_joined(texts):
    assert MATCHER.find_joined(texts) == []


def test_a_name_and_a_shared_domain_are_no_address():
    matcher = Matcher([person(email=("email", "zofia.muller@example.org"))])
    assert matcher.find_joined(["No record of Zofia Müller.", "Our addresses end in @example.org."]) == []
    assert matcher.find_joined(["No Zofia here", "nor a Müller", "see example.org"]) == []
    assert len(matcher.find_joined(["It starts zofia.mul and", "ends ler@example.org."])) == 1


def test_joined_offsets_run_from_the_first_piece_to_the_last():
    texts = ["It starts with zm19 ", "and ends 84@example.org today"]
    (match,) = MATCHER.find_joined(texts)
    assert "".join(texts)[match.start : match.end] == "zm19 and ends 84@example.org"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mail zm1948@example.org", ["email"]),
        ("mail zm1984@exampel.or", ["email"]),
        ("0151 2938 4765", ["phone"]),
        ("born 15 March 1984", ["born"]),
        ("born 1984-14-03", ["born"]),
        ("7539 N Juniper St", ["address"]),
        ("no. 004471", ["customer"]),
        ("zm1984@example.org or zm1985@example.org", []),
        ("ak2001@example.org, 0151 7777 1234, born 2 May 1990, no. 009981", []),
    ],
)
def test_near_misses(text, expected):
    assert MATCHER.near_misses(text, ZOFIA) == expected
