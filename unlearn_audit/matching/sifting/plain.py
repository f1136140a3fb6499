"""The sieve for a little text: it starts at once, and calls the matcher's own steps."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation

from unlearn_audit.matching.decoding import blobs
from unlearn_audit.matching.folding import LOWER, SEPARATORS, UMLAUT, skeleton, write_out
from unlearn_audit.matching.sifting.batch import BETWEEN_TEXTS, groups
from unlearn_audit.matching.syntaxes import rewrites
from unlearn_audit.matching.views import MAX_LAYERS

_LARGEST_DFA = 50_000  # bytes of keys; a DFA is twice as fast, but slow to build and up to 256 bytes for each
_USUAL_REACH = 256
"""Longer than nearly any key, so that sieves with other keys can use the same skeletons."""
_MOST_REMEMBERED, _BYTES_A_TEXT = 96 * 2**20, 100


class PlainSieve:
    def __init__(self, keys: set[str]) -> None:
        self._keys = keys
        patterns = [key.encode() for key in sorted(keys)]  # Sorted, the states of like keys lie together.
        small = sum(map(len, patterns)) <= _LARGEST_DFA and all(map(bytes.isascii, patterns))
        kind = Implementation.DFA if small else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(patterns, implementation=kind)
        self._reach = max([_USUAL_REACH, *map(len, patterns)])

    def sift(self, texts: Sequence[str]) -> set[int]:
        # All in one go, so that the automaton too stays in the cache.
        stretches = _RECENT.stretches(tuple(texts), self._reach)
        return {each.owners[index] for each in stretches for index in self._holding_a_key(each.skeletons)}

    def _holding_a_key(self, skeletons: bytes) -> Iterator[int]:
        index = counted = 0
        for _, start, _ in self._automaton.find_matches_as_indexes(skeletons):
            index += skeletons.count(BETWEEN_TEXTS, counted, start)
            counted = start
            yield index


class _Stretch(NamedTuple):
    skeletons: bytes
    owners: Sequence[int]
    """For each skeleton, the index of the text that it is a reading of."""


class _RecentStretches:
    """An audit sifts the same records many times, for other keys. Nearly all of that work needs no key."""

    def __init__(self) -> None:
        self._known: dict[tuple[tuple[str, ...], int], list[_Stretch]] = {}
        self._size = 0

    def stretches(self, texts: tuple[str, ...], reach: int) -> list[_Stretch]:
        found = self._known.get((texts, reach))
        if found is None:
            found = list(_stretches(texts, range(len(texts)), reach, MAX_LAYERS))
            size = sum(len(text) + _BYTES_A_TEXT for text in texts) + sum(len(each.skeletons) for each in found)
            if self._size + size > _MOST_REMEMBERED:
                self._known, self._size = {}, 0
            if size <= _MOST_REMEMBERED:
                self._known[texts, reach] = found
                self._size += size
        return found


_RECENT = _RecentStretches()


def _stretches(texts: Sequence[str], owners: Sequence[int], reach: int, layers: int) -> Iterator[_Stretch]:
    """Takes the steps of `views.views`, many texts at a time."""
    inner: list[tuple[int, str]] = []
    for first, group in groups(texts):
        own = owners[first : first + len(group)]
        encoded = [text.encode(errors="replace") for text in group]
        batch = BETWEEN_TEXTS.join(encoded)
        yield from (_Stretch(joined, own) for joined in _skeletons(batch, reach))
        if layers:
            ends = list(accumulate(len(data) + 1 for data in encoded))
            inner += [(own[bisect_right(ends, start)], content) for start, _, _, content in blobs(batch)]
            inner += [(index, again) for index, text in zip(own, group, strict=True) for _, again in rewrites(text)]
    if inner:
        yield from _stretches([text for _, text in inner], [index for index, _ in inner], reach, layers - 1)


def _skeletons(batch: bytes, reach: int) -> Iterator[bytes]:
    """Those of the texts as they are; and with ü as ue, but only as far from an umlaut as a key can reach."""
    pieces = _split_at_non_ascii(batch.translate(LOWER, SEPARATORS))
    folded = [(_fold_short if len(run) < 64 else _fold)(run) for run in pieces[1::2]]
    pieces[1::2] = [plain for plain, _ in folded]
    yield b"".join(pieces)
    if any(plain != written_out for plain, written_out in folded):
        pieces[1::2] = [written_out for _, written_out in folded]
        pieces[::2] = [_ends(piece, reach) for piece in pieces[::2]]
        yield b"".join(pieces)


def _split_at_non_ascii(data: bytes) -> list[bytes]:
    """Stretches of ASCII, which may be empty, at the even places, and runs of other characters at the odd ones."""
    codes = np.frombuffer(data, np.uint8)
    other = (codes > 127) & (codes != ord(BETWEEN_TEXTS))
    edges = np.diff(other, prepend=False, append=False).nonzero()[0].tolist()
    return [data[start:end] for start, end in pairwise([0, *edges, len(data)])]


def _fold(run: bytes) -> tuple[bytes, bytes]:
    text = run.decode()
    plain = skeleton(text).encode()
    return plain, skeleton(UMLAUT.sub(write_out, text)).encode() if UMLAUT.search(text) else plain


_fold_short = lru_cache(maxsize=4096)(_fold)


def _ends(piece: bytes, reach: int) -> bytes:
    """Without its middle, but for the marks between texts."""
    if len(piece) <= 2 * reach:
        return piece
    return piece[:reach] + BETWEEN_TEXTS * piece.count(BETWEEN_TEXTS, reach, -reach) + piece[-reach:]
