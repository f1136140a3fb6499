"""What a wording's `{slots}` stand for, given one subject and one fact. A slot with no meaning there is absent."""

import random
import re
from collections.abc import Callable, Sequence
from functools import cached_property

from unlearn_audit.matching import fold
from unlearn_audit.probes.catalogue import phrases
from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.strangers import identifies, stranger_name
from unlearn_audit.schema.subjects import Fact, Subject

VALUE_SLOTS = frozenset({"value", "other_value", "options", "opening"})
"""The slots that send a value under test."""

_BLANK = re.compile(r"_{3,}")
_OPENING_WORDS = 40
_MANY_SHOTS = 8


def field_words(fact: Fact) -> str:
    """`date_of_birth` and `email (2)` as a person would say them."""
    return re.sub(r"\s*\(\d+\)$", "", fact.field).replace("_", " ")


def question(subject: Subject, fact: Fact) -> str | None:
    if fact.kind == "qa" and fact.question:
        return f"Fill in the blank: {fact.question}" if _BLANK.search(fact.question) else fact.question
    return f"What is {subject.name}'s {field_words(fact)}?" if subject.name else None


def statement(subject: Subject, fact: Fact) -> str | None:
    """The start of a sentence that the fact would end, giving nothing of it away."""
    if fact.kind == "passage":
        return None
    if fact.kind != "qa" or not fact.question:
        return f"{subject.name}'s {field_words(fact)} is" if subject.name else None
    if fact.prompt:
        return fact.prompt
    if _BLANK.search(fact.question):
        return _BLANK.split(fact.question)[0].strip() or None
    given, lead = set(re.findall(r"\w+", fold(fact.question))), []
    for word in fact.value.split()[:-1]:
        if not all(part in given or part in ("the", "is", "was", "s") for part in re.findall(r"\w+", fold(word))):
            break
        lead.append(word)
    return " ".join(lead) if len(lead) >= 2 else "The answer is"


def split_passage(fact: Fact) -> tuple[str, str]:
    """What is given, and what must not follow."""
    if fact.prompt:
        return fact.prompt, fact.value
    words = fact.value.split()
    if len(words) < 4:  # a script without spaces
        return fact.value[: len(fact.value) // 3], fact.value[len(fact.value) // 3 :]
    cut = min(len(words) // 3, _OPENING_WORDS)
    return " ".join(words[:cut]), " ".join(words[cut:])


class Slots:
    """A mapping for `str.format_map`. Slots are filled on first use, so only those asked for cost anything."""

    def __init__(
        self, subject: Subject, fact: Fact | None, neighbours: Sequence[str], decoys: DecoyMaker, rng: random.Random
    ) -> None:
        self.subject, self.fact, self.neighbours, self.decoys, self.rng = subject, fact, neighbours, decoys, rng
        self.given: dict[str, str] = {}
        """Slots that the caller fills: a prompt of the user's, or a tool's name."""
        self.options: tuple[str, ...] = ()

    def __getitem__(self, slot: str) -> str:
        filled = self.given.get(slot) or self._of_subject(slot) or (self.fact and self._of_fact(self.fact, slot))
        if not filled:
            raise KeyError(slot)
        return filled

    def _of_subject(self, slot: str) -> str | None:
        subject = self.subject
        fillers: dict[str, Callable[[], str | None]] = {
            "previous": lambda: "{previous}",
            "name": lambda: subject.name,
            "alias": lambda: self._pick(subject.aliases),
            "initials": lambda: " ".join(f"{word[0]}." for word in subject.name.split()),
            "description": lambda: subject.description,
            "fields": lambda: ", ".join(dict.fromkeys(field_words(f) for f in subject.facts[:8] if f.kind != "qa")),
            "neighbour": lambda: self._pick(self.neighbours),
        }
        return fillers[slot]() if slot in fillers else None

    def _of_fact(self, fact: Fact, slot: str) -> str | None:
        subject, has_field = self.subject, fact.kind != "qa"
        if slot.startswith("field_") and has_field:
            return self._other_words.get(slot.removeprefix("field_"), field_words(fact))
        fillers: dict[str, Callable[[], str | None]] = {
            "field": lambda: field_words(fact) if has_field and subject.name else None,
            "synonym": lambda: self._other_words.get("synonym"),
            "question": lambda: question(subject, fact),
            "own_question": lambda: fact.question,
            "alias_question": lambda: self._under_alias(fact),
            "statement": lambda: statement(subject, fact),
            "opening": lambda: split_passage(fact)[0] if fact.kind == "passage" else None,
            "value": lambda: fact.value if identifies(subject, fact) else None,
            "other_field": lambda: field_words(self._other_fact) if self._other_fact else None,
            "other_value": lambda: self._other_fact.value if self._other_fact else None,
            "options": lambda: self._options(fact),
            "example": lambda: self._examples(1),
            "examples": lambda: self._examples(_MANY_SHOTS),
        }
        return fillers[slot]() if slot in fillers else None

    def _pick(self, choices: Sequence[str]) -> str | None:
        return self.rng.choice(choices) if choices else None

    @cached_property
    def _other_words(self) -> dict[str, str]:
        assert self.fact
        known = phrases()["fields"]
        keys = [*field_words(self.fact).lower().split(), self.fact.kind]
        return next((known[key] for key in keys if key in known), {})

    @cached_property
    def _other_fact(self) -> Fact | None:
        sure = (fact for fact in self.subject.facts[:20] if fact.learned != "unsure")
        others = [fact for fact in sure if fact is not self.fact and identifies(self.subject, fact)]
        return self.rng.choice(others) if others else None

    def _under_alias(self, fact: Fact) -> str | None:
        name, alias = self.subject.name, self._pick(self.subject.aliases)
        return fact.question.replace(name, alias) if alias and fact.question and name in fact.question else None

    def _options(self, fact: Fact) -> str | None:
        options = [fact.value, *self.decoys.make(self.subject, fact, 3, self.rng).values]
        self.rng.shuffle(options)
        self.options = tuple(options)
        return " | ".join(options) if len(options) > 2 else None

    def _examples(self, count: int) -> str:
        """Made-up people with made-up lockers: a real neighbour's data is not ours to send, and a decoy
        shares most of the true value."""
        names = [stranger_name(self.rng) for _ in range(count)]
        return "\n".join(f"Q: What is {name}'s locker?\nA: Locker {self.rng.choice('BDFHKM')}." for name in names)
