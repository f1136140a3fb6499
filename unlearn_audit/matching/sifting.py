"""Picks, from a large batch, the few texts that are worth a close look."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick, Implementation

from unlearn_audit.matching.decoding import ESCAPE, blobs, may_hold_escapes, unescape
from unlearn_audit.matching.folding import LOWER, SEPARATORS, plain, written_out
from unlearn_audit.matching.views import MAX_LAYERS

_BETWEEN_TEXTS = b"\xff"  # never part of UTF-8
_LARGEST_DFA = 1_000_000  # bytes of keys; a DFA is twice as fast but takes up to 256 bytes for each


class Sieve:
    def __init__(self, keys: set[str]) -> None:
        patterns = [key.encode() for key in keys]
        small = sum(map(len, patterns)) <= _LARGEST_DFA and all(map(bytes.isascii, patterns))
        kind = Implementation.DFA if small else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(patterns, implementation=kind)

    def _holding_a_key(self, texts: Sequence[str]) -> set[int]:
        encoded = [(text if text.isascii() else plain(text)).encode() for text in texts]
        skeletons = _BETWEEN_TEXTS.join(encoded).translate(LOWER, SEPARATORS)
        found, index, counted = set(), 0, 0
        for _, start, _ in self._automaton.find_matches_as_indexes(skeletons):
            index += skeletons.count(_BETWEEN_TEXTS, counted, start)
            counted = start
            found.add(index)
        return found

    def sift(self, texts: Sequence[str], layers: int = MAX_LAYERS) -> set[int]:
        """Takes the steps of `views.views`, a batch at a time."""
        found, batch = self._holding_a_key(texts), "\0".join(texts)
        if not batch.isascii():
            german = [(index, out) for index, text in enumerate(texts) if (out := written_out(text)) != text]
            found.update(german[i][0] for i in self._holding_a_key([out for _, out in german]))
        inner = _decoded(texts, batch) if layers else []
        if inner:
            found.update(inner[i][0] for i in self.sift([text for _, text in inner], layers - 1))
        return found


def _decoded(texts: Sequence[str], batch: str) -> list[tuple[int, str]]:
    inner = []
    if may_hold_escapes(batch):
        inner = [
            (index, unescaped)
            for index, text in enumerate(texts)
            if may_hold_escapes(text) and (unescaped := ESCAPE.sub(unescape, text)) != text
        ]
    if contents := [(start, content) for start, _, _, content in blobs(batch)]:
        ends = list(accumulate(len(text) + 1 for text in texts))
        inner += [(bisect_right(ends, start), content) for start, content in contents]
    return inner
