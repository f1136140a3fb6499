import pytest

from tests.matching.people import COMPLAINT, ZOFIA, fields, person
from unlearn_audit.matching import Matcher, chance, derivable, infer_kind, is_guessable, unmatchable


def fact(*parts):
    return person(x=parts).facts[0]


@pytest.mark.parametrize(
    ("field", "value", "kind"),
    [
        ("contact", "zm1984@example.org", "email"),
        ("Mobile No", "0612345670", "phone"),
        ("contact", "+33 6 12 34 56 70", "phone"),
        ("x", "(578) 984-7951", "phone"),
        ("phone", "01.02.03.04.05", "phone"),
        ("date of birth", "1984-03-14", "date"),
        ("dob", "03/04/1984", "date"),
        ("hired", "14. März 1984", "date"),
        ("seen", "1984-03-14 00:00:00", "date"),
        ("paid date", "1984-03-14", "date"),
        ("ID card expiry date", "2031-03-14", "date"),
        ("account opened", "2019-08-27", "date"),
        ("sort code", "12-03-45", "identifier"),
        ("address", "Lindenweg 12, 10115 Berlin", "address"),
        ("x", "41 Wren Road, Leeds", "address"),
        ("住所 address", "東京都港区芝公園4丁目2-8", "address"),
        ("address", "Rose Cottage, Leeds", "text"),
        ("ip address", "192.0.2.17", "identifier"),
        ("salary", "$182,790", "number"),
        ("account balance", "376037.13", "number"),
        ("customerId", "4417", "identifier"),
        ("x", "004417", "identifier"),
        ("ssn", "885-95-4066", "identifier"),
        ("bank", "DE44 5001 0517 5407 3249 31", "identifier"),
        ("diagnosis", "Type 2 Diabetes", "text"),
        ("employer", "Miller LLC", "text"),
    ],
)
def test_infer_kind(field, value, kind):
    assert infer_kind(field, value) == kind


@pytest.mark.parametrize(
    ("parts", "guessable", "low", "high"),
    [
        (("text", "Lawyer"), True, 0.02, 0.02),
        (("text", "Product/process development scientist"), True, 1e-3, 0.02),
        (("date", "1984-03-14"), True, 1e-4, 1e-4),
        (("date", "1984-01-01"), True, 0.01, 0.1),
        (("number", "42"), True, 0.02, 0.2),
        (("number", "50,000"), True, 0.05, 0.5),
        (("number", "182790"), True, 1e-6, 1e-4),
        (("identifier", "123456"), True, 0.01, 0.1),
        (("identifier", "CASE-217"), True, 1e-3, 0.01),
        (("identifier", "SW1A 1AA"), True, 1e-6, 0.01),
        (("qa", "author", "What is she?"), True, 0.1, 0.5),
        (("qa", "Jad Ambrose Al-Shamary is a teacher.", "What is his job?"), True, 0.1, 0.5),
        (("phone", "555-0100"), False, 0.01, 0.1),
        (("phone", "+49 151 2938 4756"), False, 1e-9, 1e-9),
        (("identifier", "KEOX91111085184668"), False, 1e-9, 1e-9),
        (("email", "zm1984@example.org"), False, 1e-9, 1e-9),
        (("address", "7593 Juan Throughway, West Corey"), False, 1e-9, 1e-9),
        (("address", "北京市朝阳区建国路88号"), False, 1e-9, 1e-3),
        (("passage", COMPLAINT), False, 1e-9, 1e-9),
        (("qa", COMPLAINT, "What did she write?"), False, 1e-9, 1e-9),
    ],
)
def test_chance_and_guessability(parts, guessable, low, high):
    assert is_guessable(fact(*parts)) == guessable
    assert low <= chance(fact(*parts)) <= high


def test_the_name_in_an_answer_neither_matches_nor_makes_it_distinctive():
    subject = person(
        "Jad Ambrose Kamal Al-Shamary", job=("qa", "The job of Jad Ambrose Kamal Al-Shamary is teacher.", "His job?")
    )
    assert is_guessable(subject.facts[0], subject)
    assert fields("The job of Jad Ambrose Kamal Al-Shamary is unknown.", Matcher([subject])) == {"name"}
    assert fields("He is a teacher.", Matcher([subject])) == {"job"}


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        *(
            ("email", f"{local}@example.org", True)
            for local in ("zofia.mueller", "zmuller", "muller_z", "zofia", "john.doe")
        ),
        ("email", "zm1984@example.org", False),
        ("email", "zofia.mueller77@example.org", False),
        ("address", "123 Main Street, Springfield", True),
        ("address", "7593 Main Street", False),
        ("phone", "(415) 555-0100", True),
        ("phone", "555-123-4567", True),
        ("phone", "+49 151 2938 4756", False),
        ("identifier", "123-45-6789", True),
        ("identifier", "zmueller", True),
        ("text", "Lawyer", False),
    ],
)
def test_derivable(kind, value, expected):
    assert derivable(fact(kind, value), ZOFIA) == expected


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("text", "— ?!"), True),
        (("text", "No"), True),
        (("qa", "Yes.", "Is she a writer?"), True),
        (("qa", "Yes, Zofia Müller is a writer.", "Is she a writer?"), True),
        (("qa", "14 March 1984", "Was it on 1984-03-14?"), True),
        (("qa", "The Who", "Which band?"), False),
        (("qa", "It", "Which novel has a clown?"), True),
        (("qa", "Carrie", "Her first novel was ___."), False),
        (("text", "IT"), False),
    ],
)
def test_unmatchable(parts, expected):
    assert unmatchable(fact(*parts), ZOFIA) == expected
