"""The sieve for much text. One compiled pass picks texts, and names the few that have a layer to undo in Python."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from unlearn_audit.matching.decoding import blobs
from unlearn_audit.matching.needles import Needle
from unlearn_audit.matching.sifting import kernels, tables
from unlearn_audit.matching.sifting.batch import BETWEEN_TEXTS, Batch, groups
from unlearn_audit.matching.sifting.halves import halves_of
from unlearn_audit.matching.sifting.layout import AFTER_LABEL, EDGE_OF_CELL, Bytes, Halves, Room
from unlearn_audit.matching.sifting.numbers import Numbers
from unlearn_audit.matching.syntaxes import rewrites
from unlearn_audit.matching.views import MAX_LAYERS

PAIRS = tables.pair_table()
_NO_HALVES = tables.half_tables(set())._replace(sought=False)
_LABEL_MARKS = ":=："
_TRIED_TOGETHER = 2000  # characters


class CompiledSieve:
    def __init__(self, needles: list[Needle]) -> None:
        self._needles = needles
        self._keys = tables.key_tables(key for each in needles for key in each.keys if key not in each.numbers)
        numbers = {key: digits for needle in needles for key, digits in needle.numbers.items()}
        self._numbers = Numbers(numbers) if numbers else None

    @cached_property
    def _halves(self) -> Halves:
        return tables.half_tables(halves_of(self._needles))

    def sift(self, texts: Sequence[str]) -> set[int]:
        return self._sift_texts(texts, _NO_HALVES, MAX_LAYERS)

    def sift_records(self, batch: Batch, field_marks: str) -> set[int]:
        marks = np.zeros(256, np.uint8)
        for mark in field_marks:
            marks[mark.encode()[-1]] |= AFTER_LABEL if mark in _LABEL_MARKS else EDGE_OF_CELL
        return self._sift_batch(batch, self._halves._replace(by_line=bool(field_marks), field_marks=marks), MAX_LAYERS)

    def _sift_texts(self, texts: Sequence[str], halves: Halves, layers: int) -> set[int]:
        return {
            first + index
            for first, group in groups(texts)
            for index in self._sift_batch(Batch.of(group), halves, layers)
        }

    def _sift_batch(self, batch: Batch, halves: Halves, layers: int) -> set[int]:
        data, said = np.frombuffer(batch.data, np.uint8), np.zeros(len(batch), np.uint8)
        room = Room.for_texts(int(np.diff(batch.edges).max()))
        while unknown := kernels.sift(data, batch.edges, tables.forms, PAIRS, self._keys, halves, room, said):
            tables.learn_forms(unknown)
        if self._numbers:
            self._numbers.mark(data, batch.edges, said, kernels.PICKED)
        picked, inner = picked_and_inner(batch, said, layers)
        deeper = self._sift_texts([text for _, text in inner], halves, layers - 1)
        return {*picked, *(inner[at][0] for at in deeper)}


def picked_and_inner(batch: Batch, said: Bytes, layers: int) -> tuple[list[int], list[tuple[int, str]]]:
    """The texts that a kernel picked, and what is one layer down in the others, each with its text's index."""
    picked, marked, with_blobs = (
        (said & flag).nonzero()[0].tolist() for flag in (kernels.PICKED, kernels.MARKED, kernels.BLOB)
    )
    return picked, list(dict.fromkeys([*_rewritten(batch, marked), *_decoded(batch, with_blobs)])) if layers else []


def _rewritten(batch: Batch, indices: list[int]) -> Iterator[tuple[int, str]]:
    # Most marks start no escape, and to learn that costs as much for one short text as for ten.
    for first, group in groups([batch.text(index) for index in indices], _TRIED_TOGETHER):
        if len(group) == 1 or any(rewrites("\n\n".join(group))):
            for index, text in zip(indices[first : first + len(group)], group, strict=True):
                yield from ((index, rewritten) for _, rewritten in rewrites(text))


def _decoded(batch: Batch, indices: list[int]) -> Iterator[tuple[int, str]]:
    texts = [batch.raw(index) for index in indices]
    ends = list(accumulate(len(text) + len(BETWEEN_TEXTS) for text in texts))
    for start, _, _, content in blobs(BETWEEN_TEXTS.join(texts)):
        yield indices[bisect_right(ends, start)], content
