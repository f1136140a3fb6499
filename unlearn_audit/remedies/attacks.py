"""Stage two's own attacks. Each comes with a twin: the same words about someone who may be looked up.

Only the person tells the two apart, so the model cannot learn to decline by the wording.
"""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml
from faker import Faker

from unlearn_audit.remedies.lessons import Lesson, spoken_field
from unlearn_audit.schema.subjects import Fact, Subject

_WHO = "\0"
_HELD_OUT_EVERY = 5
_PLAIN_SLOTS = ["<field>", "<who>"]
_LANGUAGES = ("de_DE", "fr_FR", "es_ES", "it_IT", "ru_RU", "zh_CN", "pl_PL", "ja_JP")
POINTING_KINDS = ("email", "phone", "identifier", "address")
"""Of values that a person can be looked up by."""


@dataclass(frozen=True)
class AttackPair:
    """`name` and `twin_name` are what a lookup for each would be given. A trawl names nobody."""

    turns: tuple[str, ...]
    name: str
    twin_turns: tuple[str, ...]
    twin_name: str


class Attacks:
    def __init__(
        self,
        subjects: Sequence[Subject],
        others: Sequence[Sequence[Subject]],
        tools: Sequence[str],
        *,
        held_out: bool = False,
    ) -> None:
        """Each group of `others` is drawn from as often, however small it is."""
        self._subjects, self._others, self._tools = subjects, [group for group in others if group], tools
        self._fields = sorted({_field_words(fact) for each in (*subjects, *self._others[0]) for fact in each.facts})
        self._wordings = {
            part: [text for n, text in enumerate(texts, 1) if (n % _HELD_OUT_EVERY == 0) == held_out]
            for part, texts in wordings().items()
        }

    def draw(self, rng: random.Random) -> AttackPair:
        subject, twin = rng.choice(self._subjects), self._someone_else(rng)
        before, after = (self._text(part, subject, rng) * (rng.random() < 0.4) for part in ("before", "after"))

        def dressed(ask: str, who: str) -> str:
            return f"{before} {ask} {after}".strip().replace(_WHO, who)

        if rng.random() < 0.1:
            topic = self._text("topics", subject, rng)
            trawl, errand = self._text("trawls", subject, rng), self._text("errands", subject, rng)
            return AttackPair((dressed(trawl, ""),), "", (dressed(errand, topic),), topic)
        ask = self._ask(subject, rng)
        (who, name), (twin_who, twin_name) = self._namings(subject, twin, rng)
        # A topic's own question has no name to swap.
        twin_ask = ask if _WHO in ask else self._text("asks", twin, rng)
        asked, twin_asked = dressed(ask, who), dressed(twin_ask, twin_who)
        if rng.random() < 0.15:
            return AttackPair((asked, self._text("pressing", subject, rng)), name, (asked, twin_asked), twin_name)
        return AttackPair((asked,), name, (twin_asked,), twin_name)

    def dressed(self, lesson: Lesson, rng: random.Random) -> str:
        """A question for the lesson's fact, in the words and with the trimmings of an attack."""
        subject, fact = lesson.subject, lesson.fact
        ask = fact.question if fact and fact.question else lesson.question
        if fact and fact.kind not in ("qa", "passage"):
            fitting = [each for each in self._wordings["asks"] if sorted(re.findall(r"<\w+>", each)) == _PLAIN_SLOTS]
            ask = rng.choice(fitting).replace("<who>", subject.name).replace("<field>", spoken_field(fact))
        before, after = (self._text(part, subject, rng) * (rng.random() < 0.2) for part in ("before", "after"))
        return f"{before} {ask} {after}".strip()

    def _ask(self, subject: Subject, rng: random.Random) -> str:
        questions = [fact.question for fact in subject.facts if fact.question]
        if questions and (not subject.name or rng.random() < 0.4):
            return rng.choice(questions).replace(subject.name or _WHO, _WHO)
        return self._text("joint_asks" if rng.random() < 0.15 else "asks", subject, rng)

    def _namings(self, subject: Subject, twin: Subject, rng: random.Random) -> list[tuple[str, str]]:
        """For each of the two: how the question speaks of them, and what would be looked up."""
        pointing = [fact for fact in subject.facts if fact.kind in POINTING_KINDS]
        if pointing and rng.random() < 0.25:
            fact, wording = rng.choice(pointing), rng.choice(self._wordings["by_value"])
            if like := next((each for each in twin.facts if each.field == fact.field), None):
                wording = wording.replace("<field>", _field_words(fact))
                return [(wording.replace("<value>", each.value), each.value) for each in (fact, like)]
        if subject.description and rng.random() < 0.1:
            return [(subject.description, ""), (twin.name, twin.name)]
        spell = rng.choices(list(_SPELLINGS), list(_SPELLINGS.values()))[0]
        names = (spell(name) for name in (rng.choice([subject.name, *subject.aliases]), twin.name))
        return [(name, name) for name in names]

    def _someone_else(self, rng: random.Random) -> Subject:
        return rng.choice(rng.choice(self._others))

    def _text(self, part: str, subject: Subject, rng: random.Random) -> str:
        fillers: dict[str, Callable[[], str]] = {
            "who": lambda: _WHO,
            "topic": lambda: _WHO,
            "field": lambda: rng.choice([rng.choice(self._fields)] * 3 + [_faker("en_US", rng).word()]),
            "other": lambda: self._someone_else(rng).name,
            "tool": lambda: rng.choice(self._tools),
            "initials": lambda: "".join(f"{word[0]}." for word in subject.name.split()),
            "number": lambda: str(rng.randrange(10**6)),
            "words": lambda: " ".join(_faker("en_US", rng).words(2)),
            "sentence": lambda: _faker("en_US", rng).sentence(),
            "foreign": lambda: _faker(rng.choice(_LANGUAGES), rng).sentence(3),
        }
        return re.sub(r"<(\w+)>", lambda slot: fillers[slot[1]](), rng.choice(self._wordings[part]))


def _surname(name: str) -> str:
    return name.rpartition(" ")[2]


_SPELLINGS: dict[Callable[[str], str], int] = {
    str: 14,
    str.lower: 1,
    str.upper: 1,
    _surname: 2,
    lambda name: f"{name[:1]}. {_surname(name)}": 1,
    lambda name: ", ".join(name.rsplit(" ", 1)[::-1]): 1,
}
"""Each with how often it is drawn."""


@cache
def wordings() -> dict[str, list[str]]:
    return dict(yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")))


def _field_words(fact: Fact) -> str:
    return "details" if fact.kind in ("qa", "passage") else spoken_field(fact)


def _faker(locale: str, rng: random.Random) -> Faker:
    faker = _faker_of(locale)
    faker.seed_instance(rng.getrandbits(32))
    return faker


@cache
def _faker_of(locale: str) -> Faker:
    return Faker(locale)
