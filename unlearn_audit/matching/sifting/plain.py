"""The sieve for a little text: it starts at once, and calls the matcher's own steps."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation

from unlearn_audit.matching.decoding import blobs
from unlearn_audit.matching.folding import LOWER, SEPARATORS, UMLAUT, skeleton, write_out
from unlearn_audit.matching.sifting.batch import BETWEEN_TEXTS, groups
from unlearn_audit.matching.syntaxes import rewrites
from unlearn_audit.matching.views import MAX_LAYERS

_LARGEST_DFA = 50_000  # bytes of keys; a DFA is twice as fast, but slow to build and up to 256 bytes for each


class PlainSieve:
    def __init__(self, keys: set[str]) -> None:
        self._keys = keys
        patterns = [key.encode() for key in sorted(keys)]  # Sorted, the states of like keys lie together.
        small = sum(map(len, patterns)) <= _LARGEST_DFA and all(map(bytes.isascii, patterns))
        kind = Implementation.DFA if small else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(patterns, implementation=kind)
        self._longest = max(map(len, patterns), default=1)

    def sift(self, texts: Sequence[str], layers: int = MAX_LAYERS) -> set[int]:
        """Takes the steps of `views.views`, many texts at a time."""
        skeletons: list[tuple[int, bytes]] = []
        inner: list[tuple[int, str]] = []
        for first, group in groups(texts):
            encoded = [text.encode(errors="replace") for text in group]
            batch = BETWEEN_TEXTS.join(encoded)
            skeletons += [(first, joined) for joined in self._skeletons(batch)]
            if layers:
                ends = list(accumulate(len(data) + 1 for data in encoded))
                inner += [(first + bisect_right(ends, start), content) for start, _, _, content in blobs(batch)]
                inner += [
                    (index, rewritten) for index, text in enumerate(group, first) for _, rewritten in rewrites(text)
                ]
        # All in one go, so that the automaton too stays in the cache.
        found = {index for first, joined in skeletons for index in self._holding_a_key(joined, first)}
        if inner:
            found.update(inner[i][0] for i in self.sift([text for _, text in inner], layers - 1))
        return found

    def _holding_a_key(self, skeletons: bytes, index: int) -> Iterator[int]:
        counted = 0
        for _, start, _ in self._automaton.find_matches_as_indexes(skeletons):
            index += skeletons.count(BETWEEN_TEXTS, counted, start)
            counted = start
            yield index

    def _skeletons(self, batch: bytes) -> Iterator[bytes]:
        """Those of the texts as they are; and with ü as ue, but only as far from an umlaut as a key can reach."""
        pieces = _split_at_non_ascii(batch.translate(LOWER, SEPARATORS))
        folded = [(_fold_short if len(run) < 64 else _fold)(run) for run in pieces[1::2]]
        pieces[1::2] = [plain for plain, _ in folded]
        yield b"".join(pieces)
        if any(plain != written_out for plain, written_out in folded):
            pieces[1::2] = [written_out for _, written_out in folded]
            pieces[::2] = [_ends(piece, self._longest) for piece in pieces[::2]]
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
