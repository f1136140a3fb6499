"""The compiled sieve for keys such as `order 12`. A skeleton has that in every `order 123456`, and this does not."""

# To Numba an int is an int64, and to mypy it is not.
# mypy: disable-error-code="assignment"

from collections.abc import Mapping

import numba
import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from unlearn_audit.matching.sifting.layout import SCATTER, Bytes, Hashes

_TAIL = 8
"""Bytes of a label that are compared."""
_ASCII = np.array([ord(chr(code).lower()) * (code < 128 and chr(code).isalnum()) for code in range(256)], np.uint64)
_SCATTER = uint64(SCATTER)
_BITS_A_KEY = 1024


class Numbers:
    """A set of bits, with one for each label's tail and number, and one for each number alone."""

    def __init__(self, keys: Mapping[str, int]) -> None:
        pairs = {(key[:-digits].encode()[-_TAIL:], key[-digits:]) for key, digits in keys.items()}
        self._masks = np.array(sorted({2 ** (8 * len(tail)) - 1 for tail, _ in pairs}), np.uint64)
        tails = np.array([int.from_bytes(tail) for tail, _ in pairs], np.uint64)
        numbers = np.array([int(f"1{digits}") for _, digits in pairs], np.uint64)
        self._shift = uint64(64 - min(max((len(pairs) * _BITS_A_KEY).bit_length(), 16), 27))
        self._bits = np.zeros(2 ** (61 - int(self._shift)), np.uint8)
        scattered = tails * _SCATTER
        for hashes in (numbers * _SCATTER, (scattered ^ scattered >> uint64(32) ^ numbers) * _SCATTER):
            places = hashes >> self._shift
            np.bitwise_or.at(self._bits, places >> uint64(3), np.uint8(1) << (places & uint64(7)).astype(np.uint8))

    def mark(self, data: Bytes, edges: NDArray[np.int64], said: Bytes, flag: int) -> None:
        """Sets `said` to the flag for each text that may hold a key."""
        _mark(data, edges, self._masks, self._bits, self._shift, said, flag)


def _mark_in_python(
    data: Bytes, edges: NDArray[np.int64], masks: Hashes, bits: Bytes, shift: uint64, said: Bytes, flag: int
) -> None:
    one, three, seven = uint64(1), uint64(3), uint64(7)
    for index in range(len(edges) - 1):
        at, end = edges[index], edges[index + 1]
        while at < end:
            if not ord("0") <= data[at] <= ord("9"):
                at += 1
                continue
            start, number = at, one
            while at < end and ord("0") <= data[at] <= ord("9"):
                number = number * uint64(10) + uint64(data[at] - ord("0"))
                at += 1
            place = number * _SCATTER >> shift
            if not bits[place >> three] >> (place & seven) & one:
                continue
            tail, kept, back = uint64(0), 0, start - 1
            while back >= edges[index] and kept < _TAIL and data[back] < 128:
                tail |= _ASCII[data[back]] << uint64(8 * kept)
                kept += _ASCII[data[back]] != 0
                back -= 1
            # A label that is not ASCII is left to the matcher.
            found = kept < _TAIL and back >= edges[index]
            for mask in masks:
                scattered = (tail & mask) * _SCATTER
                place = (scattered ^ scattered >> uint64(32) ^ number) * _SCATTER >> shift
                found = found or bits[place >> three] >> (place & seven) & one == one
            if found:
                said[index], at = flag, end


try:
    _mark = numba.njit(cache=True)(_mark_in_python)
except RuntimeError:  # There is no folder to cache the machine code in.
    _mark = numba.njit(_mark_in_python)
