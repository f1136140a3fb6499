"""Which stretches of a text may be a watched value, and their marks. `kernel.py` does the same for much text.

A mark is 40 bits of a polynomial hash of a skeleton, with a secret base. It only says where to look.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MOST_WORDS = 10
SHORTEST, LONGEST = 6, 80
"""Bytes of a skeleton."""
MOST_DIGITS = 13
"""A phone number is glued to its prefix, so each run of up to this many digits that ends a word is tried too."""
MARK_BITS = 40
SCATTER = 0x9E3779B97F4A7C15

_WHOLE = 2**64 - 1
_WORD = re.compile(rb"[a-z0-9]+|[\x80-\xff]+|@")
_DIGITS = b"0123456789"


@dataclass(frozen=True, slots=True)
class Stretch:
    start: int
    end: int
    """Into the skeleton, in bytes."""
    mark: int


class Marker:
    def __init__(self, base: int) -> None:
        self.base = base | 1
        self.powers = [pow(self.base, length, 2**64) for length in range(LONGEST + 1)]

    def mark(self, skeleton: str) -> int:
        return _finished(self._prefixes(skeleton.encode())[-1])

    def stretches(self, folded: str) -> Iterator[Stretch]:
        """Every run of a few words that has a digit or an @ in it, and every short run of digits that ends a word."""
        skeleton, anchor = b"", -1
        starts: list[int] = []
        ends = []
        for word in _WORD.findall(folded.encode(errors="replace")):
            if word == b"@":
                anchor = len(starts) - 1
                continue
            anchor = len(starts) if word.translate(None, _DIGITS) != word else anchor
            starts.append(len(skeleton))
            skeleton += word
            ends.append((len(skeleton), anchor))
        prefixes = self._prefixes(skeleton) if anchor >= 0 else []
        for last, (end, anchor) in enumerate(ends if prefixes else ()):
            tail = skeleton[max(0, end - MOST_DIGITS) : end]
            in_digits = range(end - len(tail) + len(tail.rstrip(_DIGITS)), end)
            for start in {*starts[max(0, last + 1 - MOST_WORDS) : anchor + 1], *in_digits}:
                if SHORTEST <= end - start <= LONGEST:
                    yield Stretch(start, end, _finished(prefixes[end] - prefixes[start] * self.powers[end - start]))

    def _prefixes(self, skeleton: bytes) -> list[int]:
        prefixes = [0]
        for byte in skeleton:
            prefixes.append((prefixes[-1] * self.base + byte) & _WHOLE)
        return prefixes


def _finished(value: int) -> int:
    value &= _WHOLE
    return ((value ^ value >> 32) * SCATTER & _WHOLE) >> 64 - MARK_BITS
