"""The arrays that `kernels` reads, built from the matcher's own rules."""

import string
import sys
from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from unlearn_audit.matching.folding import UMLAUT, skeleton, write_out
from unlearn_audit.matching.sifting.layout import (
    BLOOM_BITS,
    BUCKET_BITS,
    FORM,
    GOES_ON,
    HEX_OR_GAP,
    IS_FIRST,
    IS_LAST,
    LATIN_LETTER,
    LONGEST_KEY,
    MARK,
    MIXED_CASE,
    PIECE,
    SCATTER,
    TOO_LONG,
    TWO_BEYOND_ASCII,
    WORD_BITS,
    Bytes,
    Halves,
    Hashes,
    Keys,
)
from unlearn_audit.matching.syntaxes import MARKS

forms = np.zeros((sys.maxunicode + 1, FORM), np.uint8)
"""For each other character: one more than its skeleton's length, the letter it gains as an umlaut, and its skeleton.

It is filled as characters are met. Pages that are never touched take no memory.
"""


def learn_forms(code: int) -> None:
    """Of a character and its neighbours."""
    for each in range(code & ~0xFF, (code | 0xFF) + 1):
        data = skeleton(chr(each)).encode()
        written_out = skeleton(UMLAUT.sub(write_out, chr(each))).encode()
        gained = written_out.removeprefix(data)
        if len(data) > FORM - 2 or len(gained) > 1 or data + gained != written_out:
            forms[each, 0] = TOO_LONG
        else:
            forms[each, : len(data) + 2] = [len(data) + 1, ord(gained or b"\0"), *data]


def pair_table() -> Bytes:
    """For each two bytes, what they may be part of. A test holds it to `syntaxes` and `decoding`."""
    table = np.zeros((256, 256), np.uint8)
    for mark in map(str.encode, MARKS):
        table[(slice(None), *mark[:2])[-2:]] = MARK
    table[list(b' ",\n'), ord("+")] = 0  # It counts only after a word, and every phone number starts with one.
    table[0xC2, 0x9B] = MARK  # It starts a colour.
    table[0xC3] |= LATIN_LETTER
    table[0x80:0xC0, 0xC0:] |= TWO_BEYOND_ASCII
    table[list(f"{string.ascii_lowercase}{string.digits}".encode()), ord("A") : ord("Z") + 1] |= MIXED_CASE
    table[:, list(f"{string.hexdigits} :".encode())] |= HEX_OR_GAP
    return table.ravel()


def key_tables(keys: Iterable[str]) -> Keys:
    cut = sorted({key.encode()[:LONGEST_KEY] for key in keys if key})
    lengths = np.array([len(key) for key in cut], np.int64)
    padded = np.frombuffer(b"".join(bytes(PIECE) + key.ljust(LONGEST_KEY) for key in cut), np.uint8)
    padded = padded.reshape(len(cut), PIECE + LONGEST_KEY)
    is_long, short_piece = lengths > PIECE, int(lengths.min(initial=PIECE)) - 1
    multipliers = np.array([(SCATTER << 8 * (PIECE - length)) % 2**64 for length in (PIECE, short_piece)], np.uint64)
    # Column `i` is for the piece that ends after `i` bytes of the key.
    words = np.ascontiguousarray(sliding_window_view(padded, PIECE, axis=1)).view(">u8")[:, :, 0]
    pieces = words * np.where(is_long, multipliers[0], multipliers[1])[:, None]
    cost = _costs(pieces, lengths[:, None], np.where(is_long, PIECE, short_piece)[:, None])
    rows = np.tile(np.arange(len(cut)), 2)
    ends = np.concatenate([parity + 2 * cost[:, parity::2].argmin(axis=1) for parity in (0, 1)])
    order = pieces[rows, ends].argsort()
    rows, ends = rows[order], ends[order]
    hashes = pieces[rows, ends]
    buckets = (hashes >> 64 - BUCKET_BITS).searchsorted(np.arange(2**BUCKET_BITS + 1, dtype=np.uint64))
    blooms = bloom_of(hashes[is_long[rows]]), bloom_of(hashes[~is_long[rows]], 4), bloom_of(hashes * np.uint64(SCATTER))
    return Keys(multipliers, *blooms, buckets, hashes, np.ascontiguousarray(padded[rows, PIECE:]), lengths[rows], ends)


def _costs(pieces: Hashes, lengths: NDArray[np.int64], piece_lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """A piece that few keys share is rare in texts too, and the middle of a name spans both of its words."""
    ends = np.arange(LONGEST_KEY + 1)
    fits = (ends >= piece_lengths) & (ends <= lengths)
    _, which, counts = np.unique(pieces[fits], return_inverse=True, return_counts=True)
    cost = np.where(fits, np.abs(2 * ends - piece_lengths - lengths), 2**40)
    cost[fits] += 2 * LONGEST_KEY * counts[which]
    return cost


def bloom_of(hashes: Hashes, words_each: int = 1) -> Hashes:
    """A Bloom filter that sets two bits of one word for each hash. It is kept small, to stay in the cache."""
    words = np.zeros(2 ** min((len(hashes) * words_each).bit_length(), BLOOM_BITS), np.uint64)
    for shift in (42, 36):
        np.bitwise_or.at(words, hashes >> 64 - BLOOM_BITS & len(words) - 1, np.uint64(1) << (hashes >> shift & 63))
    return words


def _followed(value: int, addition: int) -> int:
    return ((value ^ value >> 32) + addition) * SCATTER % 2**64


def half_tables(pairs: set[tuple[bytes, bytes]]) -> Halves:
    words, hashes = np.zeros(2**WORD_BITS, np.uint8), {}
    for side, halves in ((IS_FIRST, {first for first, _ in pairs}), (IS_LAST, {last for _, last in pairs})):
        for half in halves:
            value = 0
            for length, byte in enumerate(half, 1):
                value = _followed(value, byte)
                words[value >> 64 - WORD_BITS] |= side if length == len(half) else GOES_ON
            hashes[half] = value
    both = np.array([(_followed(hashes[first], 0) + hashes[last]) % 2**64 for first, last in pairs], np.uint64)
    return Halves(
        True, False, words, bloom_of(np.concatenate([both, both * np.uint64(SCATTER)]), 8), np.zeros(256, np.uint8)
    )
