"""Whose a match in one record is."""

import re
from pathlib import Path

import pytest

from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.rules import RULES, attribute, strongest
from unlearn_audit.attribution.scene import Scene
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.subjects import Fact, Subject


def outcome(text, name="Ilse Quorvane", *, one_record=False, **facts):
    kinds = {"phone": "phone", "account": "identifier", "born": "date"}
    listed = tuple(Fact(field=field, kind=kinds[field], value=value) for field, value in facts.items())
    people = People(Case.model_construct(forget=(Subject(id="s1", name=name, facts=listed),), retain=()))
    scene = Scene(people, "record", text, people.forget.find(text), one_record=one_record)
    return strongest(attribute(scene, match).outcome for match in scene.matches)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Will Page", "the manual page will be shown"),
        ("Will Page", "The customer will page the operator."),
        ("Will Page", "Will page breaks be kept?"),
        ("Will Page", "Page Will Not Load"),
        ("Max Power", "bMaxPower 100mA"),
        ("Max Power", "max_power = 3"),
        ("Max Power", "maxpower"),
        ("Max Power", "Max Power: 500 mA"),
        ("Max Power", "limited by Max Power at noon"),
        ("Max Power", "MAX POWER"),
        ("Mark Price", "the mark price moved"),
        ("Rose Banks", "The rose banks are in flower."),
    ],
)
def test_ordinary_words_are_a_doubt(name, text):
    assert outcome(text, name) == "doubt"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Will Page", "Customer Will Page complained."),
        ("Will Page", "Dear Will Page,"),
        ("Will Page", "Will Page's order is late"),
        ("Will Page", "Will Page <wp@example.org>"),
        ("Will Page", "write to will.page@example.org"),
        ("Will Page", '{"customer_name": "will page"}'),
        ("Max Power", "From: Max Power"),
        ("John Smith", "refund for john smith is due"),
        ("Ilse Quorvane", "we told ilse quorvane so"),
        ("Ilse Quorvane", "IlseQuorvane"),
    ],
)
def test_a_name_that_is_used_as_one_is_the_subjects(name, text):
    assert outcome(text, name) == "certain"


@pytest.mark.parametrize(
    "text",
    [
        "street: Via Ilse Quorvane, 12",
        "Rua Ilse Quorvane, nº 310 - Centro",
        "Avenida de Ilse Quorvane 7B",
        "14 bis, rue Ilse Quorvane",
        "3 place Ilse Quorvane",
        "ul. Ilse Quorvane 12/5",
        "Ilse-Quorvane-Straße 5",
        "Ilse-Quorvane-Str. 5a, 04109 Leipzig",
        "221 Ilse Quorvane Boulevard",
        "Ilse Quorvane utca 9.",
    ],
)
def test_a_street_of_that_name_is_a_doubt(text):
    assert outcome(text) == "doubt"


@pytest.mark.parametrize(
    "text",
    [
        "Ilse Quorvane, 12 High Street",
        "c/o Ilse Quorvane, Via Roma 12",
        "Via Roma 12, Ilse Quorvane",
        "Name: Ilse Quorvane Street: 12 High Street",
        "booked via Ilse Quorvane",
        "paid via Ilse Quorvane 12.50",
        "sent via Ilse Quorvane 2026-11-14",
        "refund all Ilse Quorvane 3 times",
        "Ilse Quorvane, Via Ilse Quorvane 12",
    ],
)
def test_a_name_beside_a_street_is_the_subjects(text):
    assert outcome(text) == "certain"


def test_ordinary_words_are_the_subjects_as_a_rows_name_or_beside_an_own_value():
    assert outcome("first: Will\nlast: Page\nWill Page", "Will Page", one_record=True) == "certain"
    assert outcome("will page 17.03.1984", "Will Page", born="1984-03-17") == "certain"


@pytest.mark.parametrize(
    ("text", "phone", "expected"),
    [
        ("finished 2026-11-14 ok", "+45 20 26 11 14", "other"),
        ("due 20.11.2026", "+45 20 11 20 26", "other"),
        ("backup-20261114.tar", "+45 20 26 11 14", "doubt"),
        ("host 20.26.11.14 is up", "+45 20 26 11 14", "doubt"),
        ("tel: 20261114", "+45 20 26 11 14", "certain"),
        ("ring 20 26 11 14", "+45 20 26 11 14", "certain"),
        ("+4520261114", "+45 20 26 11 14", "certain"),
        ('{"updatedAt": 1764829135}', "+49 176 4829135", "other"),
        ("[1764829135] restart", "+49 176 4829135", "doubt"),
        ("mobile: 1764829135", "+49 176 4829135", "certain"),
        ("01764829135", "+49 176 4829135", "certain"),
        ("lat 61.74832916", "+1 617 483 2916", "other"),
        ("0.25,6.174832916,7", "+1 617 483 2916", "other"),
        ("617.4832916", "+1 617 483 2916", "doubt"),
        ("617.483.2916", "+1 617 483 2916", "certain"),
        ("6174832916", "+1 617 483 2916", "certain"),
    ],
)
def test_digits_that_a_phone_shares_with_another_number(text, phone, expected):
    assert outcome(text, phone=phone) == expected


def test_an_identifiers_digits_in_a_date_are_not_the_subjects():
    assert outcome("on 2019-07-23", account="20190723") == "other"
    assert outcome("account: 20190723", account="20190723") == "certain"


def test_the_manual_lists_the_rules_in_their_order():
    page = (Path(__file__).parents[2] / "docs/rules.md").read_text()
    assert re.findall(r"^\| `([a-z-]+)` \|", page, re.M)[: len(RULES)] == [rule.name for rule in RULES]
