"""The shapes of the arrays that `tables` builds and `kernels` reads.

Numba renews its cache only when kernels.py changes, so touch that file after editing this one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.uint32]
Bytes = NDArray[np.uint8]
Hashes = NDArray[np.uint64]

SCATTER = 0x9E3779B97F4A7C15
"""A hash is a product with this, and a table's index is the product's top bits."""
LONGEST_KEY = 32
"""Bytes of a key that are looked for. The matcher checks the rest."""
PIECE = 8
_MOST_HALVES = 512
BLOOM_BITS, BUCKET_BITS, WORD_BITS = 16, 16, 17
FORM = 16
UNKNOWN, TOO_LONG = 0, 255
AFTER_LABEL, EDGE_OF_CELL = 1, 2
GOES_ON, IS_FIRST, IS_LAST = 1, 2, 4
MARK, MIXED_CASE, HEX_OR_GAP, LATIN_LETTER, TWO_BEYOND_ASCII = 1, 2, 4, 8, 16
MISREAD = LATIN_LETTER | TWO_BEYOND_ASCII
"""UTF-8 that was read as Latin-1 has both."""


class Keys(NamedTuple):
    """A skeleton is sampled at every other byte, so each key is listed under two rare pieces, one byte out of step.

    A sample that passes a Bloom filter on the pieces' hashes is compared with the whole keys in its bucket.
    """

    multipliers: Hashes
    """For the long keys and for the short. Bytes before the piece overflow out of the product."""
    longs: Hashes
    shorts: Hashes
    both: Hashes
    """A second filter, on other bits of the hash, which spares most false hits the look at a bucket."""
    buckets: NDArray[np.int64]
    """Where the keys start whose hashes have each top."""
    hashes: Hashes
    keys: Bytes
    lengths: NDArray[np.int64]
    piece_ends: NDArray[np.int64]


class Halves(NamedTuple):
    sought: bool
    by_line: bool
    words: Bytes
    """By the hash of a word's first bytes: whether they are a half, and whether a longer half starts with them."""
    pairs: Hashes
    field_marks: Bytes
    """For each byte, whether it ends a label or a cell, if `by_line`."""


class Room(NamedTuple):
    """Where the kernels write. Numba checks no index, so each has room for the most that a text can become."""

    folded: Bytes
    written: Bytes
    starts: Places
    umlauts: Places
    ends: Places
    words: Hashes
    firsts: Hashes
    lasts: Hashes

    @classmethod
    def for_texts(cls, longest: int) -> "Room":
        size = longest + 2
        skeletons = (np.empty(FORM * size, np.uint8) for _ in range(2))
        places = (np.empty(length, np.uint32) for length in (size, 2 * size, size))
        hashes = (np.empty(length, np.uint64) for length in (size, _MOST_HALVES, _MOST_HALVES))
        return cls(*skeletons, *places, *hashes)  # type: ignore[arg-type]
