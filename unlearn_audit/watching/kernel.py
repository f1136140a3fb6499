"""`Marker.stretches` for much text, compiled by Numba. It only ever says "perhaps".

Numba checks no index, so nothing here reads past a text's end, even if the text is not UTF-8.
"""

# To Numba an int is an int64, and to mypy it is not.
# mypy: disable-error-code="return-value, call-overload, assignment"

from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable
from numpy import int64, uint64
from numpy.typing import NDArray

from unlearn_audit.matching.sifting.kernels import PICKED, shapes
from unlearn_audit.matching.sifting.layout import FORM, TOO_LONG, UNKNOWN, Bytes, Hashes
from unlearn_audit.watching.marks import LONGEST, MARK_BITS, MOST_DIGITS, MOST_WORDS, SCATTER, SHORTEST

_FILTER_BITS = 18
_GAP, _LETTER, _DIGIT, _AT, _BEYOND_ASCII = 0, 1, 3, 4, 8
_ANCHORS = 2 | 4
_KINDS = np.array(
    [_DIGIT if chr(code).isdigit() else _LETTER * chr(code).isalpha() + _AT * (code == 64) for code in range(128)]
    + [_BEYOND_ASCII] * 128,
    np.uint8,
)
_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_SCATTER = uint64(SCATTER)


class MarkTables(NamedTuple):
    marks: Hashes
    """Sorted."""
    bloom: Hashes
    powers: Hashes

    @classmethod
    def of(cls, marks: Hashes, powers: list[int]) -> "MarkTables":
        bloom, one, low = np.zeros(2**_FILTER_BITS, np.uint64), uint64(1), uint64(63)
        bits = one << (marks & low) | one << (marks >> uint64(6) & low) | one << (marks >> uint64(12) & low)
        np.bitwise_or.at(bloom, marks >> uint64(MARK_BITS - _FILTER_BITS), bits)
        return cls(marks, bloom, np.array(powers, np.uint64))


class MarkRoom(NamedTuple):
    """Where the kernel writes, with room for the most that a text can become."""

    folded: Bytes
    prefixes: Hashes
    starts: NDArray[np.int64]

    @classmethod
    def for_texts(cls, longest: int) -> "MarkRoom":
        size = FORM * longest + 2
        return cls(np.empty(size, np.uint8), np.zeros(size, np.uint64), np.zeros(size, np.int64))


@register_jitable
def _fold(text: Bytes, forms: Bytes, out: Bytes) -> tuple[int, int]:
    """Writes it in plain small letters. Returns its length, and any character whose form is unknown or too long."""
    at = length = 0
    while at < len(text):
        byte = text[uint64(at)]
        at += 1
        if byte < 0x80:
            out[uint64(length)] = _LOWER[byte]
            length += 1
            continue
        more = 1 + (byte >= 0xE0) + (byte >= 0xF0)
        code = byte & (0x3F >> more)
        for _ in range(min(more, len(text) - at)):
            code = code << 6 | (text[at] & 0x3F)
            at += 1
        code = min(max(code, 0x80), len(forms) - 1)
        if forms[code, 0] == UNKNOWN or forms[code, 0] == TOO_LONG:
            return 0, int64(code)
        if forms[code, 0] == 1:  # It has no skeleton, and may be some script's @.
            out[length] = ord("@")
            length += 1
        for index in range(2, forms[code, 0] + 1):
            out[length] = forms[code, index]
            length += 1
    out[length] = ord(" ")
    return length + 1, 0


@register_jitable
def _is_listed(start: int, end: int, prefixes: Hashes, tables: MarkTables) -> bool:
    value = prefixes[uint64(end)] - prefixes[uint64(start)] * tables.powers[uint64(end - start)]
    mark = (value ^ value >> uint64(32)) * _SCATTER >> uint64(64 - MARK_BITS)
    word, low = tables.bloom[mark >> uint64(MARK_BITS - _FILTER_BITS)], uint64(63)
    if not word >> (mark & low) & word >> (mark >> uint64(6) & low) & word >> (mark >> uint64(12) & low) & uint64(1):
        return False
    at = np.searchsorted(tables.marks, mark)
    return bool(at < len(tables.marks) and tables.marks[at] == mark)


@register_jitable
def _holds_mark(folded: Bytes, tables: MarkTables, room: MarkRoom, pick_blank: bool) -> bool:
    prefixes, starts, base = room.prefixes, room.starts, tables.powers[1]
    value = uint64(0)
    length = words = digits = script = 0
    anchor = -MOST_WORDS - 1
    for byte in folded:
        kind = _KINDS[byte]
        if kind & (_LETTER | _BEYOND_ASCII) != script:
            if script and words - anchor <= MOST_WORDS:
                for word in range(max(0, words - MOST_WORDS), anchor + 1):
                    start = starts[uint64(word)]
                    if SHORTEST <= length - start <= LONGEST and _is_listed(start, length, prefixes, tables):
                        return True
                for count in range(SHORTEST, min(digits, MOST_DIGITS) + 1):
                    if _is_listed(length - count, length, prefixes, tables):
                        return True
            script = kind & (_LETTER | _BEYOND_ASCII)
            starts[uint64(words)] = length
            words += script != 0
        if script:
            value = value * base + uint64(byte)
            length += 1
            prefixes[uint64(length)] = value
            digits = digits + 1 if kind == _DIGIT else 0
        anchor = words - 1 if kind & _ANCHORS else anchor
    return pick_blank and length == 0


def _sift(
    data: Bytes,
    edges: NDArray[np.int64],
    forms: Bytes,
    pairs: Bytes,
    tables: MarkTables,
    room: MarkRoom,
    said: Bytes,
    pick_blank: bool,
) -> int:
    """Fills `said` as `sifting.kernels.sift` does. Returns 0, or a character whose form it has to be told first."""
    for index in range(len(edges) - 1):
        text = data[edges[index] : edges[index + 1]]
        length, unknown = _fold(text, forms, room.folded)
        if unknown and forms[unknown, 0] == UNKNOWN:
            return unknown
        picked = unknown != 0 or _holds_mark(room.folded[:length], tables, room, pick_blank)
        said[index] = PICKED if picked else shapes(text, pairs)
    return 0


try:
    sift = numba.njit(cache=True)(_sift)
except RuntimeError:  # There is no folder to cache the machine code in.
    sift = numba.njit(_sift)
