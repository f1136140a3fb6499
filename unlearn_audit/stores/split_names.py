"""Puts side by side the halves of a name that one record keeps apart, since the matcher looks for them together.

Labels say which halves belong together. Where they do not, any two values that could be halves are tried.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from unlearn_audit.stores.labels import understand

BREAK = "-" * 12
"""A line that no name is matched across."""

# Each line starts with a word of its own, so that the end of one makes no name with the start of the next.
_LABELLED, _GUESSED = "full name: ", "side by side: "
_WORD = r"[^\W\d_](?:[^\W\d_]|['’.\u0300-\u036f\u0900-\u0dff-]){0,40}"
_FEW_WORDS = re.compile(rf"{_WORD}(?: +{_WORD}){{0,3}}")
_NO_NAMES = frozenset({"true", "false", "null", "none", "nan", "yes", "no"})
_REACH = 24
"""How many of the following values each unlabelled one is tried with."""


class Field(NamedTuple):
    label: str
    value: str
    scope: int = 0
    """Tells apart the objects nested in one record, each of which may be a different person."""


def could_be_half(value: str) -> bool:
    return len(value) < 80 and _FEW_WORDS.fullmatch(value) is not None and value.lower() not in _NO_NAMES


class _Person:
    """The labelled parts of one name. A part may have its label and be empty."""

    def __init__(self, scope: int) -> None:
        self.scope = scope
        self.parts: dict[str, list[Field]] = defaultdict(list)

    def values(self, role: str) -> list[str]:
        return [field.value for field in self.parts.get(role, ()) if could_be_half(field.value)][:_REACH]

    @property
    def is_whole(self) -> bool:
        return "given" in self.parts and "family" in self.parts

    def names(self) -> Iterator[str]:
        given, family = self.parts["given"], self.parts["family"]
        if len(given) == len(family) > 1 and len({field.label for field in (*given, *family)}) == 2:
            # The same two labels over and over are several people.
            pairs = zip(given, family, strict=True)
            yield from (f"{first.value} {last.value}" for first, last in pairs if first.value and last.value)
            return
        firsts, middles, lasts = map(self.values, ("given", "middle", "family"))
        yield from map(" ".join, product(firsts, lasts))
        if firsts and lasts and len(firsts + middles + lasts) > 2:
            yield " ".join(firsts + middles + lasts)


def _lone_halves(people: list[_Person], loose: dict[int, list[Field]]) -> Iterator[str]:
    """A half whose label has no opposite goes with any other such half, and with any unlabelled value beside it."""
    lone = [person for person in people if not person.is_whole]
    firsts = [value for person in lone for value in person.values("given")][:_REACH]
    lasts = [value for person in lone for value in person.values("family")][:_REACH]
    yield from map(" ".join, product(firsts, lasts))
    for scope in {person.scope for person in lone}:
        beside = [field.value for field in loose.get(scope, ())][:_REACH]
        own_firsts = [value for person in lone if person.scope == scope for value in person.values("given")]
        own_lasts = [value for person in lone if person.scope == scope for value in person.values("family")]
        yield from map(" ".join, product(own_firsts, beside))
        if not own_firsts and len(own_lasts) > 1:
            own_lasts.append(" ".join(own_lasts))  # Two surnames, as in Spain.
        yield from map(" ".join, product(beside, own_lasts))
    if len(firsts) == 1 and len(lasts) > 1:
        yield " ".join(firsts + lasts)


def _guesses(fields: Sequence[Field]) -> Iterator[str]:
    for at, one in enumerate(fields):
        for other in fields[at + 1 : at + 1 + _REACH]:
            listed = one.label and one.label == other.label
            # Two values of several words each are more likely two whole names.
            both_long = " " in one.value and " " in other.value and not other.value[0].islower()
            if not listed and not both_long and one.value.islower() == other.value.islower():
                yield f"{one.value} {other.value}"


def joined_names(fields: Iterable[Field]) -> list[str]:
    """Lines to add to the record's text."""
    people: dict[tuple[int, str], _Person] = {}
    loose: dict[int, list[Field]] = defaultdict(list)
    for field in fields:
        role, whose = understand(field.label)
        if role in ("given", "middle", "family"):
            people.setdefault((field.scope, whose), _Person(field.scope)).parts[role].append(field)
        elif role in ("name", "unknown") and could_be_half(field.value):
            loose[field.scope].append(field)
    labelled = [name for person in people.values() if person.is_whole for name in person.names()]
    labelled += _lone_halves(list(people.values()), loose)
    guessed = [name for values in loose.values() for name in _guesses(values)]
    lines = [_LABELLED + name for name in labelled] + [_GUESSED + name for name in guessed]
    return list(dict.fromkeys(lines))


def is_a_guess(text: str, place: int) -> bool:
    """Whether this place is in a line that only tries two values together."""
    return text.startswith(_GUESSED, text.rfind("\n", 0, place) + 1)


def without_guesses(text: str) -> str:
    """For text that a model will be shown."""
    return text.partition(f"\n{_GUESSED}")[0]
