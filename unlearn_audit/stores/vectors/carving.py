"""Finds known vectors in raw bytes: an index's file, a database's free pages. That can find, and can never clear."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

from unlearn_audit.schema.vectors import Landmark, Print
from unlearn_audit.stores.vectors.prints import Printer


class _Packing(NamedTuple):
    dtype: str
    stride: int
    """From the start of one value to the next."""


_SINGLE, _HALF, _DOUBLE = _Packing("<f4", 4), _Packing("<f2", 2), _Packing("<f8", 8)
_PICKLED = _Packing(">f8", 9)
_LAST_BITS = range(-4, 5)
"""Each library normalises in its own order, which moves a value's last bits."""


def _signs(landmark: Landmark) -> Iterator[tuple[bytes, _Packing, int]]:
    """The bytes that its first values may be, each with how far into the first value they start."""
    for values in (landmark.values, landmark.normalised):
        with np.errstate(over="ignore"):
            yield np.array(values, "<f2").tobytes(), _HALF, 0
    yield np.array(landmark.values[:2], "<f4").tobytes(), _SINGLE, 0
    yield np.array(landmark.values[:2], "<f8").tobytes(), _DOUBLE, 0
    yield b"G".join(np.array(value, ">f8").tobytes() for value in landmark.values[:2]), _PICKLED, 0
    first, second = np.array(landmark.normalised[:2], "<f4").view("<u4").tolist()
    for start in {_as_bytes(first + off)[1:] for off in _LAST_BITS}:
        yield from ((start + _as_bytes(second + off), _SINGLE, 1) for off in _LAST_BITS)


def _as_bytes(bits: int) -> bytes:
    return (bits % 2**32).to_bytes(4, "little")


class Carver:
    def __init__(self, prints: Mapping[str, Print], printer: Printer) -> None:
        self._printer = printer
        sought: dict[bytes, list[tuple[str, Landmark, _Packing, int]]] = defaultdict(list)
        for name, each in prints.items():
            for landmark in each.landmarks:
                for sign, packing, skipped in _signs(landmark):
                    if any(sign):
                        sought[sign].append((name, landmark, packing, skipped))
        self._sought = list(sought.values())
        self._automaton = BytesAhoCorasick(list(sought))
        self._overlap = _PICKLED.stride * max(mark.length for each in prints.values() for mark in each.landmarks)

    def find(self, blocks: Iterable[bytes]) -> set[str]:
        """The names of the prints whose vectors are there."""
        found: set[str] = set()
        tail = b""
        for block in blocks:
            data = tail + block
            for index, start, _ in self._automaton.find_matches_as_indexes(data, overlapping=True):
                for name, landmark, packing, skipped in self._sought[index]:
                    if name not in found and self._is_at(data, start - skipped, landmark, packing):
                        found.add(name)
            tail = data[-self._overlap :]
        return found

    def _is_at(self, data: bytes, sampled: int, landmark: Landmark, packing: _Packing) -> bool:
        start = sampled - landmark.at * packing.stride
        end = start + (landmark.length - 1) * packing.stride + np.dtype(packing.dtype).itemsize
        if start < 0 or end > len(data):
            return False
        values = np.ndarray((1, landmark.length), packing.dtype, data, start, (0, packing.stride))
        return self._printer.digests(values)[0] in landmark.digests
