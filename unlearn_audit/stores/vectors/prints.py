"""Knows a vector again by a keyed digest, from which it cannot be rebuilt.

Stores normalise a vector, halve its precision or write it in decimals. So the digest is of its direction, rounded to
a grid. The grid is so fine that the embeddings of two texts that differ in one letter fall apart.
"""

import hashlib
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from unlearn_audit.schema.vectors import Landmark, Print
from unlearn_audit.stores.vectors.rows import Floats

_NOISE = 1e-6
"""By this much a value of a unit vector may differ between two copies."""
_MOST_ON_AN_EDGE = 5
_FEWEST_FILLED = 4
_STRETCH, _MAY_BE_CUT = 256, 500
"""A database cuts a long vector across its pages, and then one of its ends is still whole."""
_SAMPLED = 4


def unit(matrix: Floats) -> Floats:
    """A row with no direction becomes zeros."""
    with np.errstate(all="ignore"):
        rows = matrix.astype(np.float32, copy=False)
        sizes = np.sqrt(np.einsum("...i,...i", rows, rows))
        directions: Floats = rows / sizes[..., None]
    directions[~(np.isfinite(sizes) & (sizes > 0))] = 0
    return directions


def _in_steps(matrix: Floats) -> Floats:
    return unit(matrix) / _step(matrix.shape[-1])


def _step(length: int) -> float:
    """A quarter of a usual value. A short vector needs finer steps to be told from others."""
    return float(min(length * 2e-5, 0.25 / length**0.5))


def is_telling(vector: Floats) -> bool:
    """Zeros, a constant and a one-hot code are nobody's."""
    return bool(np.count_nonzero(unit(vector)) >= _FEWEST_FILLED and vector.min() < vector.max())


class Printer:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def digests(self, matrix: Floats) -> list[str]:
        return list(map(self._digest, np.rint(_in_steps(matrix)).astype("<i2")))

    def print_of(self, vector: Floats) -> Print:
        dense = len(vector) > _MAY_BE_CUT and np.count_nonzero(vector) > len(vector) / 2
        stretches = [slice(_STRETCH), slice(-_STRETCH, None)] if dense else [slice(None)]
        landmarks = tuple(self._landmark(vector, stretch) for stretch in stretches)
        digests = self._of_its_copies(vector, slice(None)) if dense else landmarks[0].digests
        return Print(length=len(vector), digests=digests, landmarks=landmarks)

    def _digest(self, cells: NDArray[np.int16]) -> str:
        return hashlib.blake2b(cells.tobytes(), key=self._key, digest_size=12).hexdigest()

    def _of_its_copies(self, vector: Floats, stretch: slice) -> tuple[str, ...]:
        """Its own comes first."""
        with np.errstate(over="ignore"):
            copies = (vector, vector.astype(np.float16), unit(vector).astype(np.float16))
        return tuple(dict.fromkeys(self._digest(cells) for copy in copies for cells in _roundings(copy[stretch])))

    def _landmark(self, vector: Floats, stretch: slice) -> Landmark:
        values = vector[stretch]
        # In a sparse vector, the first values that are not zero.
        at = int(np.convolve(values != 0, np.ones(_SAMPLED), "valid").argmax())
        sampled = slice(at, at + _SAMPLED)
        return Landmark(
            length=len(values),
            at=at,
            values=tuple(values[sampled].tolist()),
            normalised=tuple(unit(vector)[stretch][sampled].tolist()),
            digests=self._of_its_copies(vector, stretch),
        )


def _roundings(vector: Floats) -> Iterator[NDArray[np.int16]]:
    """A value on the edge between two steps may fall either way in another copy."""
    steps = _in_steps(vector)
    cells = np.rint(steps)
    room = 0.5 - np.abs(steps - cells)
    nearest = np.argsort(room)[:_MOST_ON_AN_EDGE]
    edges = nearest[room[nearest] * _step(len(vector)) < _NOISE]
    for crossed in product((0, 1), repeat=len(edges)):
        other = cells.copy()
        other[edges] += np.sign(steps - cells)[edges] * crossed
        yield other.astype("<i2")
