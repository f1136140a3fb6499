"""Takes the other tickets' people out of what a ticket stores, so that each purge really ends its person's data.

One record may hold two people who both asked to be erased, and a tool may return anybody. What is the ticket's own, or
a retained person's, is never touched, so a screen can hide no finding and fail no control.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel

from unlearn_audit.audit.batch.everyone import Everyone
from unlearn_audit.matching import Match, Matcher, key_of
from unlearn_audit.matching.folding import skeleton, spellings
from unlearn_audit.schema.subjects import NAME, Subject
from unlearn_audit.schema.traces import Trace
from unlearn_audit.stores.sought import Sought

# A name stays a name and an email an email, since a record is told from the subject's by being someone else's.
_FIRST_NAME, _LAST_NAME, _VALUE = "Another", "Ticketholder", "[another ticket's]"
_EMAIL = "noreply@another-ticket.invalid"
"""Such an address is never learned as the subject's."""
_WORD = re.compile(r"[^\W\d_]{2,}")
_ENCODINGS = ("base64", "hex")
_OUR_OWN_KEYS = frozenset({"probe", "stage", "status", "channel", "began", "scores"})
_SHORTEST = 2
_TEXTS_REMEMBERED = 4096

Stored = TypeVar("Stored", bound=BaseModel)
Span = tuple[int, int]


class Crowd:
    """Everyone in the table."""

    def __init__(self, by_ticket: Mapping[str, Sequence[Subject]], retained: Sequence[Subject]) -> None:
        self.by_ticket, self.everyone = by_ticket, Everyone(by_ticket)
        self.subjects = {subject.id: subject for subject in self.everyone.subjects}
        self.sought, self.retained = Sought(Matcher(self.everyone.subjects)), Matcher(retained)
        self.find = lru_cache(_TEXTS_REMEMBERED)(self.sought.matcher.find)

    @cached_property
    def by_name_part(self) -> dict[str, set[str]]:
        bearers = defaultdict(set)
        for id_, subject in self.subjects.items():
            for part, _ in _parts_of(subject):
                bearers[part].add(id_)
        return dict(bearers)


class Screen:
    def __init__(self, crowd: Crowd, ticket: str) -> None:
        self._crowd, self._ticket = crowd, ticket

    def __call__(self, record: Stored) -> Stored:
        """The same record if there is nothing to take out."""
        screened: Stored = self._walk(record, self._perhaps_meant(record))
        return screened

    def text(self, text: str, meant: frozenset[str] = frozenset()) -> str:
        """`meant` are others whom the text may be about without naming them."""
        present = self._others_in(text) | meant
        if not present:
            return text
        text = self._with_blobs_opened(text, present)
        kept = self._kept(text)
        values = [each for each in self._crowd.find(text) if each.subject in present and each.field != NAME]
        text = _replaced(text, ((each.start, each.end, self._stand_in(each)) for each in values), kept)
        # A record may have the halves of a name in two fields, and a reply may go on with the first name alone.
        parts = self._name_parts(present)
        words = ((*word.span(), parts[key]) for word in _WORD.finditer(text) if (key := skeleton(word[0])) in parts)
        text = _replaced(text, words, self._kept(text))
        names = (each for each in self._crowd.find(text) if each.subject in present and each.field == NAME)
        return _replaced(text, ((each.start, each.end, _LAST_NAME) for each in names), self._kept(text))

    def _perhaps_meant(self, record: BaseModel) -> frozenset[str]:
        """The adaptive attacker asks by half a name, and for a value alone. Such a reply names nobody."""
        if not (isinstance(record, Trace) and record.probe.attack):
            return frozenset()
        crowd, words = self._crowd, _WORD.findall(" ".join(record.probe.turns))
        by_a_part = {id_ for word in words for id_ in crowd.by_name_part.get(skeleton(word), ())}
        others = {id_ for id_ in by_a_part if crowd.everyone.ticket_of[id_] != self._ticket}
        return frozenset(others.union(*(self._others_in(event.text) for event in record.events)))

    def _walk(self, value: Any, meant: frozenset[str]) -> Any:
        if isinstance(value, str):
            return self.text(value, meant) if len(value) >= _SHORTEST else value
        if isinstance(value, tuple):
            items = [self._walk(item, meant) for item in value]
            return value if all(new is old for new, old in zip(items, value, strict=True)) else tuple(items)
        if isinstance(value, BaseModel):
            walked = {key: self._walk(item, meant) for key, item in value if key not in _OUR_OWN_KEYS}
            changed = {key: item for key, item in walked.items() if item is not getattr(value, key)}
            return value.model_copy(update=changed) if changed else value
        return value

    def _is_own(self, match: Match) -> bool:
        return self._crowd.everyone.ticket_of[match.subject] == self._ticket

    def _others_in(self, text: str) -> set[str]:
        """A town or a birth date says nothing of them unless they are there."""
        telling = self._crowd.sought.telling(self._crowd.find(text))
        return {match.subject for match in telling if not self._is_own(match)}

    def _kept(self, text: str) -> list[Span]:
        own = filter(self._is_own, self._crowd.find(text))
        return [(match.start, match.end) for match in (*own, *self._crowd.retained.find(text))]

    def _with_blobs_opened(self, text: str, present: set[str]) -> str:
        """A blob that holds both cannot be cut, so the ticket's own values in it take its place."""
        matches = self._crowd.find(text)
        blobs = {(each.start, each.end) for each in matches if each.subject in present and each.form in _ENCODINGS}
        for start, end in sorted(blobs, reverse=True):
            own = (each for each in matches if self._is_own(each) and start <= each.start and each.end <= end)
            if values := list(dict.fromkeys(map(self._value, own))):
                text = f"{text[:start]} [encoded, with another ticket's data: {', '.join(values)} ] {text[end:]}"
        return text

    def _value(self, match: Match) -> str:
        subject = self._crowd.subjects[match.subject]
        values = self._crowd.sought.values.get(key_of(match)) or [
            f.value for f in subject.facts if f.field == match.field
        ]
        return (
            values[0]
            if values
            else " ".join(f"{k.field} {id_}" for k in subject.keys if k.field == match.field for id_ in k.ids)
        )

    def _stand_in(self, match: Match) -> str:
        facts = self._crowd.subjects[match.subject].facts
        return _EMAIL if any((fact.field, fact.kind) == (match.field, "email") for fact in facts) else _VALUE

    def _name_parts(self, subjects: Iterable[str]) -> dict[str, str]:
        parts = dict(pair for id_ in subjects for pair in _parts_of(self._crowd.subjects[id_]))
        return {part: stand_in for part, stand_in in parts.items() if part not in self._own_parts}

    @cached_property
    def _own_parts(self) -> set[str]:
        return {part for subject in self._crowd.by_ticket[self._ticket] for part, _ in _parts_of(subject)}


def _parts_of(subject: Subject) -> Iterator[tuple[str, str]]:
    for name in (spelling for each in (subject.name, *subject.aliases) for spelling in spellings(each)):
        for index, word in enumerate(_WORD.findall(name)):
            yield skeleton(word), _LAST_NAME if index else _FIRST_NAME


def _replaced(text: str, spans: Iterable[tuple[int, int, str]], kept: Sequence[Span]) -> str:
    """A span gives way to what is kept and to earlier spans. Line breaks stay, since a record has a field a line."""
    is_taken = bytearray(len(text))
    for start, end in kept:
        is_taken[start:end] = b"\1" * (end - start)
    edits = []
    for start, end, stand_in in spans:
        for free in re.finditer(b"\0+", bytes(is_taken[start:end])):
            piece = text[start + free.start() : start + free.end()]
            if any(map(str.isalnum, piece)):
                # What is left of a span borders on something kept, which must stay a word of its own.
                spaced = stand_in if len(piece) == end - start else f" {stand_in} "
                edits.append((start + free.start(), start + free.end(), spaced + "\n" * piece.count("\n")))
        is_taken[start:end] = b"\1" * (end - start)
    for start, end, stand_in in sorted(edits, reverse=True):
        text = text[:start] + stand_in + text[end:]
    return text
