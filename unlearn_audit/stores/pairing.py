"""Finds the records that have neither a whole name nor a unique value, and may still be a subject's.

Such a record has a part of the name together with one of that subject's guessable values. Or, where a fact could be
said in other words, it has a surname that stands out. Either half alone would pick much of any store, so the sieve
looks for the values, and then asks each text that has one for the name.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cached_property

from ahocorasick_rs import AhoCorasick, Implementation

from unlearn_audit.matching import FactKey, Match, Sieve, chance, is_guessable, key_of
from unlearn_audit.matching.dates import date_skeletons
from unlearn_audit.matching.kinds import as_searched, is_in_words
from unlearn_audit.matching.needles import Needle
from unlearn_audit.matching.sifting import Batch
from unlearn_audit.matching.syntaxes import MARKS
from unlearn_audit.matching.targets import target_for
from unlearn_audit.matching.views import MAX_LAYERS, views
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores.name_parts import TITLES, NamePart, NameParts, is_common

COMMONEST_VALUE = 0.02
"""A value that is hit more easily than a job or a town, such as an age, says nothing beside a part of a name."""
_SHORTEST_RARE_SURNAME = 5
_MAY_BE_ENCODED = re.compile("|".join([*map(re.escape, MARKS), r"[^\x00-\x7f]|[\w/-]{24}|(?:[0-9a-fA-F]{2}[ :]){12}"]))
"""An escape, a misread letter, or base64 or hex that is long enough for a pair."""


class Pairing:
    def __init__(self, subjects: Sequence[Subject]) -> None:
        paired = [(subject, fact) for subject in subjects for fact in subject.facts if _may_pair(fact, subject)]
        self.values: set[FactKey] = {(subject.id, fact.field) for subject, fact in paired}
        self._in_words = {each.id for each in subjects if any(is_in_words(fact, each.name) for fact in each.facts)}
        concerned = self._in_words | {subject for subject, _ in self.values}
        self.parts = NameParts([subject for subject in subjects if subject.id in concerned])
        self._paired = paired

    def __getstate__(self) -> dict[str, object]:
        """Less the automaton, which cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_automaton"}

    @cached_property
    def keys(self) -> dict[str, set[str]]:
        """What a sieve looks for, each with the subjects whose it is."""
        owned = [(subject.id, _keys_of(fact, subject)) for subject, fact in self._paired]
        owned += [(id_, _standing_out(surname)) for id_ in self._in_words for surname in self.parts.names[id_].last]
        owners = defaultdict(set)
        for id_, keys in owned:
            for key in keys:
                owners[key].add(id_)
        return dict(owners)

    @cached_property
    def _automaton(self) -> AhoCorasick:
        return AhoCorasick(self.keys, implementation=Implementation.ContiguousNFA)

    def may_be_in(self, text: str) -> bool:
        """With a thousand subjects this is asked of most rows, since each has somebody's job."""
        readings = list(views(text, layers=MAX_LAYERS if _MAY_BE_ENCODED.search(text) else 0))
        keys = (
            key for view in readings for key in self._automaton.find_matches_as_strings(view.skeleton, overlapping=True)
        )
        owners = set().union(*map(self.keys.__getitem__, keys))
        return bool(owners) and any(not owners.isdisjoint(self.parts.bearers_in(view)) for view in readings)

    def in_text(self, text: str, matches: Iterable[Match], *, one_record: bool) -> list[Match]:
        """The parts of names that make this text worth keeping. `matches` are the text's own."""
        with_a_value = {match.subject for match in matches if key_of(match) in self.values}
        parts = self.parts.find(text, one_record=one_record) if with_a_value or self._in_words else []
        return [part.place for part in parts if part.place.subject in with_a_value or self.stands_out(part)]

    def stands_out(self, part: NamePart) -> bool:
        """Whether it links a text to a subject well enough to read that text for their facts in other words."""
        is_wanted = part.kind == "surname" and part.place.subject in self._in_words
        return is_wanted and (bool(part.title) or _is_rare(part.word))


def _may_pair(fact: Fact, subject: Subject) -> bool:
    return bool(subject.name) and is_guessable(fact, subject) and chance(fact, subject) <= COMMONEST_VALUE


def _keys_of(fact: Fact, subject: Subject) -> Iterable[str]:
    kind, value = as_searched(fact, subject.name)
    if kind == "date":
        yield from date_skeletons(date.fromisoformat(value))
    if target := target_for(fact, subject):
        yield from (key for needle in target.needles if not needle.partial for key in needle.keys)


def _is_rare(surname: str) -> bool:
    return len(surname) >= _SHORTEST_RARE_SURNAME and not is_common(surname)


def _standing_out(surname: str) -> Iterable[str]:
    return [surname] if _is_rare(surname) else [title + surname for title in TITLES]


class _Hint(Needle):
    def __init__(self, keys: set[str]) -> None:
        self.keys = keys


class PairSieve(Sieve):
    """Picks all that `whole` does, and the texts that may hold a pair. Most texts take one pass, as before."""

    def __init__(self, whole: Sieve, pairing: Pairing) -> None:
        super().__init__([*whole.needles, _Hint(set(pairing.keys))])
        self._whole, self._pairing = whole, pairing

    def __reduce__(self) -> tuple[Callable[..., Sieve], tuple[Sieve, Pairing]]:  # type: ignore[override]
        return PairSieve, (self._whole, self._pairing)

    def sift(self, texts: Sequence[str]) -> set[int]:
        return self._narrowed({index: texts[index] for index in super().sift(texts)}, self._whole.sift)

    def sift_records(self, batch: Batch, field_marks: str = "") -> set[int]:
        picked = {index: batch.text(index) for index in super().sift_records(batch, field_marks)}
        return self._narrowed(picked, lambda texts: self._whole.sift_records(Batch.of(texts), field_marks))

    def _narrowed(self, picked: dict[int, str], sift_whole: Callable[[list[str]], set[int]]) -> set[int]:
        whole = sift_whole(list(picked.values()))
        return {
            index for at, (index, text) in enumerate(picked.items()) if at in whole or self._pairing.may_be_in(text)
        }
