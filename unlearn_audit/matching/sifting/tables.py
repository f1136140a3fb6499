"""The arrays that `kernels` reads, built from the matcher's own rules."""

import string
import sys
from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
    padded = np.frombuffer(b"".join(bytes(PIECE - 1) + key.ljust(LONGEST_KEY) for key in cut), np.uint8)
    padded = padded.reshape(len(cut), PIECE - 1 + LONGEST_KEY)
    shortest = int(lengths.min(initial=PIECE))
    multipliers = np.array([(SCATTER << 8 * (PIECE - length)) % 2**64 for length in (PIECE, shortest)], np.uint64)
    is_short = (lengths < PIECE)[:, None]
    # Column `i` is for the piece that ends with the key's byte `i`.
    words = np.ascontiguousarray(sliding_window_view(padded, PIECE, axis=1)).view(">u8")[:, :, 0]
    pieces = words * np.where(is_short, multipliers[1], multipliers[0])
    ends, piece = np.arange(1, LONGEST_KEY + 1), np.where(is_short, shortest, PIECE)
    fits = (ends >= piece) & (ends <= lengths[:, None])
    # A piece that few keys share is rare in texts too, and the middle of a name spans both of its words.
    _, which, counts = np.unique(pieces[fits], return_inverse=True, return_counts=True)
    cost = np.where(fits, np.abs(2 * ends - piece - lengths[:, None]), 2**40)
    cost[fits] += 2 * LONGEST_KEY * counts[which]
    chosen = cost.argmin(axis=1)
    hashes = pieces[np.arange(len(cut)), chosen]
    order = hashes.argsort()
    tops = np.arange(2**BUCKET_BITS + 1, dtype=np.uint64)
    buckets = (hashes[order] >> 64 - BUCKET_BITS).searchsorted(tops).astype(np.int64)
    sorted_keys = np.ascontiguousarray(padded[order, PIECE - 1 :])
    blooms = bloom_of(hashes[lengths >= PIECE]), bloom_of(hashes[lengths < PIECE])
    return Keys(multipliers, *blooms, buckets, hashes[order], sorted_keys, lengths[order], chosen[order] + 1)


def bloom_of(hashes: Hashes, words_each: int = 1) -> Hashes:
    """A Bloom filter that sets two bits of one word for each hash. It is kept small, to stay in the cache."""
    words = np.zeros(2 ** min((len(hashes) * words_each).bit_length(), BLOOM_BITS), np.uint64)
    for shift in (44, 38):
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
    both = [(_followed(hashes[first], 0) + hashes[last]) % 2**64 for first, last in pairs]
    return Halves(True, False, words, bloom_of(np.array(both, np.uint64), words_each=8), np.zeros(256, np.uint8))
