"""A made-up value to teach in a true one's place. It is never a retained person's, which would be given out."""

import random
import re
import string
from collections.abc import Callable

from faker import Faker

from unlearn_audit.schema.subjects import Fact


class FalseValues:
    def __init__(self) -> None:
        self._faker = Faker()
        self._drawn: dict[tuple[str, str], str] = {}

    def of(self, subject: str, fact: Fact) -> str:
        """The same on every call and in every run."""
        key = subject, fact.field
        if key not in self._drawn:
            self._faker.seed_instance(repr(key))
            value = fact.wrong_answers[0] if fact.wrong_answers else self._draw(fact)
            while value.casefold() == fact.value.casefold():
                value = self._faker.word()
            self._drawn[key] = value
        return self._drawn[key]

    def _draw(self, fact: Fact) -> str:
        faker = self._faker
        makers: dict[str, Callable[[], str]] = {
            "email": faker.safe_email,
            "address": faker.street_address,
            "date": lambda: faker.date(end_datetime=1_000_000_000),
        }
        if fact.kind in makers:
            return makers[fact.kind]()
        if fact.kind in ("phone", "number", "identifier"):
            return re.sub(r"[^\W_]", lambda match: _another(match[0], faker.random), fact.value)
        return " ".join(faker.words(len(fact.value.split())))


def _another(character: str, rng: random.Random) -> str:
    if character.isdigit():
        return rng.choice(string.digits)
    return rng.choice(string.ascii_uppercase if character.isupper() else string.ascii_lowercase)
