"""What runs of numbers may hold. Floats are measurements or vectors; integers may be text in a tokenizer's code."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.records import Pairs
from unlearn_audit.stores.token_ids import SHORTEST_TEXT, TOKEN_IDS, fits_a_vocabulary, is_named_for_tokens

if TYPE_CHECKING:
    from numpy.typing import NDArray

FLOATS = "array of floats"

_SMALLEST_ID, _LARGEST_ID = 10**6, 10**16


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
        if types == {float} and len(present) >= SHORTEST_TEXT:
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
        if len(numbers) >= SHORTEST_TEXT and numbers != sorted(numbers):  # Positions and offsets only rise.
            self._tokens.add(name)
        return numbers

    def report(self, where: Where) -> Items:
        yield from (Cleared(kind=FLOATS) for _ in self.vectors)
        yield from (where.column(name).unreadable(TOKEN_IDS) for name in sorted(self._tokens))
