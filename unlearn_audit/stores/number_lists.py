"""What runs of numbers may hold. Floats are measurements or vectors; integers may be text in a tokenizer's code."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.records import Pairs

if TYPE_CHECKING:
    from numpy.typing import NDArray

FLOATS = "array of floats"
TOKEN_IDS = "it may hold token ids, which cannot be read without their tokenizer; list their text, then `accept` it"

_LETTERS = 26
_LARGEST_VOCABULARY = 2**20
_IGNORED_LABEL = -100
_SHORTEST_TEXT = 8
_TOKEN_NAME = re.compile(r"token(?!_?type)|(input|output|prompt|completion|target|chosen|rejected)_?ids|^labels$", re.I)
_SMALLEST_ID, _LARGEST_ID = 10**6, 10**16


def is_named_for_tokens(name: str) -> bool:
    return _TOKEN_NAME.search(name) is not None


def fits_a_vocabulary(lowest: int, highest: int) -> bool:
    """Masks and class labels have too few values to spell with, and phone numbers and times are too large."""
    return lowest >= _IGNORED_LABEL and _LETTERS <= highest < _LARGEST_VOCABULARY


def may_be_ids(floats: "NDArray[Any]") -> "NDArray[Any]":
    """A mask of the long whole numbers: a column of phone numbers becomes floats as soon as one is missing."""
    import numpy as np

    with np.errstate(invalid="ignore", over="ignore"):
        return (floats >= _SMALLEST_ID) & (floats < _LARGEST_ID) & (floats == np.floor(floats))


def as_written(number: float) -> float | int:
    return int(number) if number.is_integer() and abs(number) < _LARGEST_ID else number


class NumberLists:
    """Takes vectors and token ids out of one file's records, and reports each once for each column."""

    def __init__(self) -> None:
        self.vectors: set[str] = set()
        self._tokens: set[str] = set()

    def searchable(self, value: Any, name: str = "") -> Any:
        if isinstance(value, float):
            return as_written(value)
        if isinstance(value, Mapping):
            return Pairs((key, self.searchable(member, str(key))) for key, member in value.items())
        if not isinstance(value, list | tuple):
            return value
        present = [member for member in value if member is not None]
        types = set(map(type, present))
        if types == {float} and len(present) >= _SHORTEST_TEXT:
            self.vectors.add(name)
            return [int(number) for number in present if _SMALLEST_ID <= number < _LARGEST_ID and number.is_integer()]
        if types == {int}:
            return self._integers(present, name)
        return [self.searchable(member, name) for member in present]

    def _integers(self, numbers: list[int], name: str) -> list[int]:
        if not fits_a_vocabulary(min(numbers), max(numbers)):
            return numbers
        if is_named_for_tokens(name):
            self._tokens.add(name)
            return []
        if len(numbers) >= _SHORTEST_TEXT and numbers != sorted(numbers):  # Positions and offsets only rise.
            self._tokens.add(name)
        return numbers

    def report(self, where: Where) -> Items:
        yield from (Cleared(kind=FLOATS) for _ in self.vectors)
        for number, name in enumerate(sorted(self._tokens), 1):
            yield where.named("column", number, name).unreadable(TOKEN_IDS)
