"""Many texts in one buffer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

BETWEEN_TEXTS = b"\xff"
"""Never part of UTF-8."""
AT_A_TIME = 2**18
"""So many characters stay in the processor's cache from one step to the next."""


def groups(texts: Sequence[str], size: int = AT_A_TIME) -> Iterator[tuple[int, Sequence[str]]]:
    """Each with the index of its first text."""
    first = held = 0
    for end, text in enumerate(texts, 1):
        held += len(text)
        if held >= size or end == len(texts):
            yield first, texts[first:end]
            first, held = end, 0


@dataclass(frozen=True)
class Batch:
    """Text number `i` is `data[edges[i] : edges[i + 1]]`, in valid UTF-8. Arrow lays strings out in the same way."""

    data: bytes
    edges: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Batch":
        encoded = [text.encode(errors="replace") for text in texts]
        return cls(b"".join(encoded), np.array([0, *accumulate(map(len, encoded))], np.int64))

    @classmethod
    def cut_at(cls, data: bytes, mark: bytes) -> "Batch":
        """Each text ends with this byte."""
        ends = (np.frombuffer(data, np.uint8) == ord(mark)).nonzero()[0] + 1
        return cls(data, np.concatenate([[0], ends], dtype=np.int64))

    def __len__(self) -> int:
        return len(self.edges) - 1

    def raw(self, index: int) -> bytes:
        return self.data[self.edges.item(index) : self.edges.item(index + 1)]

    def text(self, index: int) -> str:
        return self.raw(index).decode(errors="replace")

    def texts_at(self, places: Sequence[int] | NDArray[np.intp]) -> set[int]:
        return set((self.edges.searchsorted(places, "right") - 1).tolist())

    def texts_with(self, byte: bytes) -> set[int]:
        if byte not in self.data:
            return set()
        return self.texts_at((np.frombuffer(self.data, np.uint8) == ord(byte)).nonzero()[0])
