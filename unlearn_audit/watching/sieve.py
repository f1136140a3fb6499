"""Picks the texts in which some stretch has a mark that is on the list."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from unlearn_audit.matching.sifting import Batch, Sieve
from unlearn_audit.matching.sifting.batch import groups
from unlearn_audit.matching.sifting.layout import Hashes
from unlearn_audit.matching.views import MAX_LAYERS, View, views
from unlearn_audit.watching.marks import Marker, Stretch

if TYPE_CHECKING:
    from unlearn_audit.watching.kernel import MarkTables

_PLAIN_COSTS = 50
"""Without the kernel, a character takes this many times as long as in the ordinary plain sieve."""


class MarkSieve(Sieve):
    def __init__(self, marker: Marker, marks: Hashes) -> None:
        """`marks` is sorted."""
        super().__init__(())
        self._marker, self._marks = marker, marks

    def __reduce__(self) -> Any:
        return MarkSieve, (self._marker, self._marks)

    def listed_in(self, view: View) -> Iterator[Stretch]:
        stretches = list(self._marker.stretches(view.lower))
        marks = np.array([stretch.mark for stretch in stretches], np.uint64)
        nearest = self._marks.take(self._marks.searchsorted(marks), mode="clip")
        return (stretches[index] for index in (nearest == marks).nonzero()[0])

    def sift(self, texts: Sequence[str]) -> set[int]:
        if self.expect(_PLAIN_COSTS * sum(map(len, texts))):
            return self._sift_texts(texts, MAX_LAYERS)
        return {index for index, text in enumerate(texts) if any(any(self.listed_in(view)) for view in views(text))}

    def sift_records(self, batch: Batch, field_marks: str = "") -> set[int]:
        """A sketch with no letter or digit stands for a record that could not be sketched."""
        return self._sift_batch(batch, MAX_LAYERS, pick_blank=True) if len(batch) else set()

    @cached_property
    def _tables(self) -> "MarkTables":
        from unlearn_audit.watching.kernel import MarkTables

        return MarkTables.of(self._marks, self._marker.powers)

    def _sift_texts(self, texts: Sequence[str], layers: int) -> set[int]:
        return {first + index for first, group in groups(texts) for index in self._sift_batch(Batch.of(group), layers)}

    def _sift_batch(self, batch: Batch, layers: int, *, pick_blank: bool = False) -> set[int]:
        from unlearn_audit.matching.sifting import compiled, tables
        from unlearn_audit.watching import kernel

        data, said = np.frombuffer(batch.data, np.uint8), np.zeros(len(batch), np.uint8)
        room = kernel.MarkRoom.for_texts(int(np.diff(batch.edges).max()))
        known = tables.forms, compiled.PAIRS, self._tables
        while unknown := kernel.sift(data, batch.edges, *known, room, said, pick_blank):
            tables.learn_forms(unknown)
        picked, inner = compiled.picked_and_inner(batch, said, layers)
        return {*picked, *(inner[at][0] for at in self._sift_texts([text for _, text in inner], layers - 1))}
