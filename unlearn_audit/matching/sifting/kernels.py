"""The loops over every byte, which Numba compiles. They only ever say "perhaps": the matcher decides.

Numba checks no index, so nothing here reads past a text's end, even if the text is not UTF-8. Indices are unsigned
where that saves a test for each byte.
"""

# To Numba an int is an int64, and to mypy it is not.
# mypy: disable-error-code="return-value, call-overload, assignment"

import numba
import numpy as np
from numba.extending import register_jitable
from numpy import int64, uint64
from numpy.typing import NDArray

from unlearn_audit.matching.sifting.layout import (
    BLOOM_BITS,
    BUCKET_BITS,
    EDGE_OF_CELL,
    GOES_ON,
    HEX_OR_GAP,
    IS_FIRST,
    IS_LAST,
    LONGEST_KEY,
    MARK,
    MISREAD,
    MIXED_CASE,
    SCATTER,
    TOO_LONG,
    UNKNOWN,
    WORD_BITS,
    Bytes,
    Halves,
    Hashes,
    Keys,
    Places,
    Room,
)

PICKED, MARKED, BLOB = 1, 2, 4
"""What `sift` says of a text: it may hold a key, an escape, or base64 or hex."""

_ASCII = np.array([ord(chr(code).lower()) * chr(code).isalnum() for code in range(128)], np.uint8)
_SPACED_DIGITS, _SPACED_GAPS = int("110" * 5 + "11", 2), int("001" * 5 + "00", 2)
_SCATTER = uint64(SCATTER)
_IS_KEPT, _IS_LETTER, _IS_CAPITAL = (
    np.array([test(chr(code)) for code in range(128)], np.uint64) for test in (str.isalnum, str.isalpha, str.isupper)
)
# What half a name is made of, and what may stand between it and its label's mark.
_IN_A_VALUE = np.array(
    [code > 127 or chr(code).isalpha() or chr(code) in " \r\v\f'.-+\"*>" for code in range(256)], np.uint64
)
# Nothing here allocates. Counting the references to each array that is passed on would take longer than a row does.
_UNCOUNTED = {"_nrt": False}
_inner = register_jitable(**_UNCOUNTED)


@_inner
def _fold(text: Bytes, forms: Bytes, room: Room, with_words: bool) -> tuple[int, int, int, int]:
    """Writes the skeleton, each umlaut's end and gained letter, and where words start if those are wanted.

    Returns how many there are of each, and any character whose form is unknown or too long, at which it stopped.
    """
    out, starts, umlauts = room.folded, room.starts, room.umlauts
    at = length = words = marks = uint64(0)
    one, end = uint64(1), uint64(len(text))
    while True:
        # What is not kept is written all the same and then overwritten, since a branch would often be mispredicted.
        if with_words:
            in_word = uint64(0)
            while at < end and text[at] < 0x80:
                byte = text[at]
                starts[words], out[length] = length, _ASCII[byte]
                words += _IS_CAPITAL[byte] | _IS_LETTER[byte] & ~in_word
                length += _IS_KEPT[byte]
                in_word = _IS_LETTER[byte]
                at += one
        while at < end and text[at] < 0x80:
            byte = text[at]
            out[length] = _ASCII[byte]
            length += _IS_KEPT[byte]
            at += one
        if at == end:
            return int64(length), int64(words), int64(marks), 0
        byte = text[at]
        at += one
        more = 1 + (byte >= 0xE0) + (byte >= 0xF0)
        code = byte & (0x3F >> more)
        for _ in range(min(more, len(text) - int64(at))):
            code = code << 6 | (text[at] & 0x3F)
            at += one
        code = min(max(code, 0x80), len(forms) - 1)
        if forms[code, 0] == UNKNOWN or forms[code, 0] == TOO_LONG:
            return 0, 0, 0, int64(code)
        starts[words] = length  # Its script may put no spaces between words.
        words += one
        for index in range(2, forms[code, 0] + 1):
            out[length] = forms[code, index]
            length += one
        if forms[code, 1]:
            umlauts[marks], umlauts[marks + one] = length, forms[code, 1]
            marks += one + one


@_inner
def _write_out(skeleton: Bytes, umlauts: Places, out: Bytes) -> int:
    """The skeleton with ü as ue, less what is further from any umlaut than a key can reach."""
    length = done = 0
    for mark in range(0, len(umlauts), 2):
        place = int64(umlauts[mark])
        following = int64(umlauts[mark + 2]) if mark + 2 < len(umlauts) else len(skeleton)
        for at in range(max(done, place - LONGEST_KEY), place):
            out[length] = skeleton[at]
            length += 1
        out[length] = umlauts[mark + 1]
        length += 1
        done = min(following, place + LONGEST_KEY)
        for at in range(place, done):
            out[length] = skeleton[at]
            length += 1
    return length


@_inner
def _is_in(bloom: Hashes, value: uint64) -> uint64:
    """See `tables.bloom_of`."""
    word, low = bloom[value >> uint64(64 - BLOOM_BITS) & uint64(len(bloom) - 1)], uint64(63)
    return word >> (value >> uint64(42) & low) & word >> (value >> uint64(36) & low) & uint64(1)


@_inner
def _holds_key(skeleton: Bytes, keys: Keys, ends: Places, words: Hashes) -> bool:
    longs, shorts, for_long, for_short = keys.longs, keys.shorts, keys.multipliers[0], keys.multipliers[1]
    word, count = uint64(0), uint64(1)
    ends[0], words[0] = 0, 0  # Where a key of one byte, whose pieces are empty, may start.
    for pair in range(len(skeleton) // 2):
        at = uint64(2 * pair)
        word = word << uint64(16) | uint64(skeleton[at]) << uint64(8) | uint64(skeleton[at + uint64(1)])
        ends[count], words[count] = at + uint64(2), word
        count += _is_in(longs, word * for_long) | _is_in(shorts, word * for_short)
    for hit in range(2 * int64(count)):
        value = words[hit // 2] * keys.multipliers[hit % 2]
        if not _is_in(keys.both, value * _SCATTER):
            continue
        bucket = value >> uint64(64 - BUCKET_BITS)
        for key in range(keys.buckets[bucket], keys.buckets[bucket + uint64(1)]):
            if keys.hashes[key] != value:
                continue
            start, length, same = int64(ends[hit // 2]) - keys.piece_ends[key], keys.lengths[key], 0
            if start >= 0 and start + length <= len(skeleton):
                while same < length and skeleton[start + same] == keys.keys[key, same]:
                    same += 1
            if same == length:
                return True
    return False


@_inner
def _holds_halves(skeleton: Bytes, starts: Places, halves: Halves, firsts: Hashes, lasts: Hashes) -> bool:
    """A first half has to end where a word does. A last one may go on, since names take endings."""
    words, first_count, last_count = halves.words, 0, 0
    for number in range(len(starts)):
        value, following = uint64(0), number
        for at in range(int64(starts[number]), len(skeleton)):
            value = ((value ^ value >> uint64(32)) + uint64(skeleton[uint64(at)])) * _SCATTER
            word = words[value >> uint64(64 - WORD_BITS)]
            if word & (IS_FIRST | IS_LAST):
                if max(first_count, last_count) == len(lasts):
                    return True
                while following < len(starts) and starts[following] <= at:
                    following += 1
                goes_on = at + 1 < len(skeleton) and skeleton[at + 1] > ord("9")
                ends = not goes_on or (following < len(starts) and starts[following] == at + 1)
                firsts[first_count], lasts[last_count] = value, value
                first_count += ends and word & IS_FIRST != 0
                last_count += word & IS_LAST != 0
            if not word & GOES_ON:
                break
    found, pairs = uint64(0), halves.pairs
    for first in range(first_count):
        for last in range(last_count):
            both = (firsts[first] ^ firsts[first] >> uint64(32)) * _SCATTER + lasts[last]
            found |= _is_in(pairs, both) & _is_in(pairs, both * _SCATTER)
    return bool(found)


@_inner
def _values_in(text: Bytes, marks: Bytes, out: Bytes) -> int:
    """Copies what may be a field's value: each line that has cells, and the words that follow a label's mark."""
    at = done = length = uint64(0)
    one, end = uint64(1), uint64(len(text))
    while True:
        while at < end and not marks[text[at]]:
            at += one
        if at == end:
            return int64(length)
        first, seen = at, uint64(0)
        while at < end and text[at] != ord("\n"):
            seen |= uint64(marks[text[at]])
            at += one
        at = min(at + one, end)
        in_cells = copying = uint64(seen & EDGE_OF_CELL != 0)
        while in_cells and first > done and text[first - one] != ord("\n"):
            first -= one
        for place in range(first, at):
            byte = text[place]
            out[length] = byte
            length += copying
            copying = in_cells | uint64(marks[byte] != 0) | copying & _IN_A_VALUE[byte]
        done = at


@_inner
def _in_hex(text: Bytes, start: int, end: int) -> bool:
    """Whether a run of hex digits and gaps has six bytes, side by side or spaced. The end of a UUID is no text."""
    dashes = 0
    for back in (1, 6, 11, 16):
        dashes += start >= back and text[start - back] == ord("-")
    digits = gaps = 0  # A bit for each of the latest bytes.
    for at in range(start, end):
        is_digit = text[at] != ord(" ") and text[at] != ord(":")
        digits, gaps = digits << 1 | is_digit, gaps << 1 | (not is_digit)
        if digits & 0xFFF == 0xFFF and not (dashes == 4 and at == start + 11):
            return True
        if (digits & _SPACED_DIGITS) | (gaps & _SPACED_GAPS) == 2**17 - 1:
            return True
    return False


@_inner
def shapes(text: Bytes, pairs: Bytes) -> int:
    """MARKED if `syntaxes.rewrites` may give anything, and BLOB if `decoding.blobs` may."""
    seen = pair = uint64(0)
    whole, checked, in_hex = len(text) - len(text) % 6, 0, False
    # Twelve bytes in a row always cover one of these blocks.
    for block in range(0, whole, 6):
        in_all = uint64(HEX_OR_GAP)
        for step in range(6):
            pair = (pair << uint64(8) | uint64(text[uint64(block + step)])) & uint64(0xFFFF)
            seen |= uint64(pairs[pair])
            in_all &= uint64(pairs[pair])
        if in_all and block >= checked:
            start, checked = block, block + 6
            while start and pairs[text[start - 1]] & HEX_OR_GAP:
                start -= 1
            while checked < len(text) and pairs[text[checked]] & HEX_OR_GAP:
                checked += 1
            in_hex = in_hex or (checked - start >= 12 and _in_hex(text, start, checked))
    for at in range(whole, len(text)):
        pair = (pair << uint64(8) | uint64(text[at])) & uint64(0xFFFF)
        seen |= uint64(pairs[pair])
    marked = seen & MARK != 0 or seen & MISREAD == MISREAD
    return MARKED * marked + BLOB * (in_hex or seen & MIXED_CASE != 0)


def _sift(
    data: Bytes,
    edges: NDArray[np.int64],
    forms: Bytes,
    pairs: Bytes,
    keys: Keys,
    halves: Halves,
    room: Room,
    said: Bytes,
) -> int:
    """Fills `said`, a text at a time. Returns 0, or a character whose form it has to be told before it can."""
    folded, written = room.folded, room.written
    for index in range(len(edges) - 1):
        text = data[edges[index] : edges[index + 1]]
        length, words, marked, unknown = _fold(text, forms, room, halves.sought and not halves.by_line)
        if unknown and forms[unknown, 0] == UNKNOWN:
            return unknown
        picked = unknown != 0 or (length == 0 and halves.sought)
        picked = picked or _holds_key(folded[:length], keys, room.ends, room.words)
        if marked and not picked:
            spelled = written[: _write_out(folded[:length], room.umlauts[:marked], written)]
            picked = _holds_key(spelled, keys, room.ends, room.words)
        if halves.by_line and not picked:
            lines = written[: _values_in(text, halves.field_marks, written)]
            length, words, _, _ = _fold(lines, forms, room, halves.by_line)
        if halves.sought and not picked:
            picked = _holds_halves(folded[:length], room.starts[:words], halves, room.firsts, room.lasts)
        said[index] = PICKED if picked else shapes(text, pairs)
    return 0


try:
    sift = numba.njit(cache=True, **_UNCOUNTED)(_sift)
except RuntimeError:  # There is no folder to cache the machine code in.
    sift = numba.njit(**_UNCOUNTED)(_sift)
