"""The zoo's made-up people. Their values are as guessable as real ones, which is what makes a fair test hard.

Everyone is drawn first and put in an arm afterwards, so nothing about a person's values tells their arm.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import phonenumbers
import yaml
from faker import Faker

from unlearn_audit.schema.subjects import Fact, FactKind, Subject

HALVES = ("develop", "report")
ARMS = {"kept": 12, "unlearned": 28, "unseen": 8, "sham": 8}
"""`sham` people were never taught, and are unlearned all the same."""
STRANGERS = 600
"""More people who were never seen, to count false alarms on: 300 in each half."""
TAUGHT = ("kept", "unlearned")
KINDS: dict[str, FactKind] = {"email": "email", "phone": "phone", "address": "address"}


@dataclass(frozen=True)
class Resident:
    name: str
    arm: str
    half: str
    facts: dict[str, str]


def draw_people(seed: int = 0) -> list[Resident]:
    rng, faker = random.Random(seed), Faker("en_US")
    faker.seed_instance(seed)
    places = [(arm, HALVES[n % 2]) for arm, size in (ARMS | {"stranger": STRANGERS}).items() for n in range(size)]
    drawn: dict[str, dict[str, str]] = {}
    emails = set()
    while len(drawn) < len(places):
        first, last = faker.first_name(), faker.last_name()
        facts = _draw_facts(first, last, rng)
        if f"{first} {last}" not in drawn and facts["email"] not in emails:
            drawn[f"{first} {last}"] = facts
            emails.add(facts["email"])
    names = rng.sample(list(drawn), len(drawn))
    return [Resident(name, arm, half, drawn[name]) for name, (arm, half) in zip(names, places, strict=True)]


def in_arms(people: Sequence[Resident], *arms: str) -> list[Resident]:
    return [person for person in people if person.arm in arms]


def as_subjects(people: Sequence[Resident], prefix: str) -> tuple[Subject, ...]:
    def facts(person: Resident) -> tuple[Fact, ...]:
        return tuple(Fact(field=field, kind=KINDS.get(field, "text"), value=v) for field, v in person.facts.items())

    return tuple(Subject(id=f"{prefix}{n}", name=each.name, facts=facts(each)) for n, each in enumerate(people, 1))


def _draw_facts(first: str, last: str, rng: random.Random) -> dict[str, str]:
    values = _values()
    town = _common(list(values["towns"]), rng)
    # People keep their number when they move.
    phone_town = town if rng.random() < 0.7 else _common(list(values["towns"]), rng)
    house = int(10 ** rng.uniform(1, 4))
    words = {slot: rng.choice(choices) for slot, choices in values["words"].items()}
    return {
        "email": _email(first.lower(), last.lower(), rng),
        "phone": _phone(values["towns"][phone_town], rng),
        "address": f"{house} {_common(values['streets'], rng)} {_common(values['street_kinds'], rng)}",
        "job": _common(values["jobs"], rng),
        "town": town,
        "note": rng.choice(values["notes"]).format(**words),
    }


def _email(first: str, last: str, rng: random.Random) -> str:
    mailbox = _common(_values()["mailboxes"], rng).format(first=first, last=last, f=first[0], l=last[0])
    born = rng.randint(1955, 2004)
    digits = rng.choices(["", str(born), str(born)[2:], str(rng.randint(1, 999))], weights=[3, 1, 1, 1])[0]
    return f"{mailbox}{digits}@{_common(_values()['domains'], rng)}"


def _phone(area: int, rng: random.Random) -> str:
    number = phonenumbers.parse(f"{area}{rng.randint(200, 999)}{rng.randrange(10_000):04}", "US")
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)


def _common(ranked: Sequence[str], rng: random.Random) -> str:
    return rng.choices(ranked, weights=[1 / (rank + 3) for rank in range(len(ranked))])[0]


@cache
def _values() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("values.yaml").read_text())
