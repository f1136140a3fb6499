"""People's names in the labels that get printed: a ticket id, a tool's name, a model's name, a host.

The matcher looks for whole names. A label gives a person away with less, as `lora-mullerstein-v2` does. So a label is
cut into words, and each is compared with the parts of the request's names, and with lists of common names.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from anyascii import anyascii

from unlearn_audit.inputs import name_lists
from unlearn_audit.matching.folding import UNSPACED, fold, spellings
from unlearn_audit.schema.subjects import Subject

MASK = "[name]"

# A piece of a hex id, which spells "ada" now and then, is no word.
_HEX_OR_LETTERS = re.compile(r"(?P<hex>\b(?=[a-f]*\d)[a-f\d]{4,}\b)|[^\W\d_]+", re.IGNORECASE)
_FOUND_INSIDE_A_WORD = 6
"""Letters. Shorter names turn up inside other words by chance."""


class LabelWord(NamedTuple):
    text: str
    """Folded."""
    start: int
    end: int


def words_of(label: str) -> list[LabelWord]:
    """Runs of letters, cut again where a capital follows a small letter."""
    words = []
    for run in _HEX_OR_LETTERS.finditer(label):
        if run["hex"]:
            continue
        humps = [at for at in range(run.start() + 1, run.end()) if label[at - 1].islower() and label[at].isupper()]
        words += [LabelWord(fold(label[a:b]), a, b) for a, b in pairwise([run.start(), *humps, run.end()])]
    return words


class KnownNames:
    """Any part of a name in `subjects` counts. Of `others`, who may be thousands, a short or everyday word does not."""

    def __init__(self, subjects: Sequence[Subject], others: Sequence[Subject] = ()) -> None:
        self._subjects, self._others = _parts(subjects), _parts(others)

    def owners(self, label: str) -> Iterator[tuple[LabelWord, str]]:
        """Each word of the label that holds part of a name, with that person's id."""
        for word in words_of(label):
            if word.text in name_lists.TECHNICAL:
                continue
            owner = self._subjects.get(word.text) or self._glued(word.text)
            if not owner and word.text in self._others and _may_be_a_name(word.text, 4):
                owner = self._others[word.text]
            if owner:
                yield word, owner

    def _glued(self, word: str) -> str | None:
        shortest = 2 if UNSPACED.match(word) else _FOUND_INSIDE_A_WORD
        pieces = (word[a:b] for a in range(len(word)) for b in range(a + shortest, min(len(word), a + 40) + 1))
        owner = next(filter(None, map(self._subjects.get, pieces)), None)
        return owner if owner and not name_lists.is_in_dictionary(word) else None


def listed_names(label: str, *, alone: bool) -> list[LabelWord]:
    """The words that name somebody, to go by lists: a first name beside a surname, or with `alone` either by itself."""
    words, found = words_of(label), []
    for one, other in pairwise(words):
        if other.start - one.end <= 2 and _is_a_full_name(one.text, other.text):
            found += [one, other]
    return found + [word for word in words if alone and _is_only_a_name(word.text)]


def masked(label: str, words: Iterable[LabelWord]) -> str:
    for word in sorted(set(words), key=lambda word: -word.start):
        label = label[: word.start] + MASK + label[word.end :]
    return label


def _is_a_full_name(one: str, other: str) -> bool:
    if not (_may_be_a_name(one, 3) and _may_be_a_name(other, 3) and _are_listed(one, other)):
        return False
    # Nearly any two short words are somebody's name somewhere. John Smith is one all the same.
    both_words = name_lists.is_in_dictionary(one) and name_lists.is_in_dictionary(other)
    return not both_words or _are_listed(one, other, "en_US")


def _are_listed(one: str, other: str, locale: str | None = None) -> bool:
    first, last = name_lists.first_names(locale), name_lists.surnames(locale)
    return (one in first and other in last) or (one in last and other in first)


def _is_only_a_name(word: str) -> bool:
    if not _may_be_a_name(word, 5):
        return False
    listed = word in name_lists.surnames() or word in name_lists.first_names()
    return listed and not name_lists.is_in_dictionary(word)


def _may_be_a_name(word: str, shortest: int) -> bool:
    return len(word) >= shortest and word not in name_lists.TECHNICAL and not name_lists.is_everyday(word)


def _parts(people: Sequence[Subject]) -> dict[str, str]:
    """Each part of each name, in its usual spellings, and whose it is."""
    parts: dict[str, str] = {}
    for person in people:
        for name in (person.name, *person.aliases):
            forms = [*spellings(name), anyascii(name)] if not name.isascii() else [name]
            words = [word.text for form in forms for word in words_of(form) if len(word.text) > 1]
            # McAllister and O'Brien are also typed as one word.
            words += [fold(re.sub(r"\W", "", piece)) for piece in name.split() if len(piece) > 2]
            if UNSPACED.match(name):  # nothing says where the surname ends
                words += map(fold, (name[:1], name[:2], name[-2:]))
            for word in words:
                parts.setdefault(word, person.id)
    return parts
