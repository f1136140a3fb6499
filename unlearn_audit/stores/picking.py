"""Lets a reader sift its records in bulk, and build documents only of those that may matter.

The reader gives a sketch of each record: its labels and values in order, with anything that is no letter or digit
between them. That is far cheaper than the record's text. A record is then read if its sketch

- may hold a name or a value, in any spelling that the matcher knows, or has both halves of a name anywhere;
- may wrap a file or a stream, which only a reader can take out, or has a list of numbers that may be token ids; or
- is empty, which is how a reader says that it cannot sketch this one.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from unlearn_audit.matching.sifting import Batch, Sieve
from unlearn_audit.schema.stores import Document
from unlearn_audit.stores.fields import table_of
from unlearn_audit.stores.places import Items, Where, without_ordinals
from unlearn_audit.stores.records import leaves
from unlearn_audit.stores.sought import KnownRecord, Sought
from unlearn_audit.stores.survey import Survey
from unlearn_audit.stores.token_ids import places_of_lists
from unlearn_audit.stores.wrapping import ends_of_signs

LONGEST_SKETCH = 2000
"""For a longer record, building its document costs little beside sifting it."""
_CHUNK_CHARACTERS = 2**19
_RECORD_COSTS = 3000
"""To build a record's document takes as long as to sift this many characters the plain way."""
_CONTROL_ROWS = 16
_SAMPLED_ROWS, _SAMPLED_BATCHES = 16, 8
# A record's text has a JSON list's strings on lines of their own, where base64 runs on from one to the next.
_LISTED_LINE = re.compile(rb'",(?<=[\w+/-]{40}",)')

T = TypeVar("T")
ReadSome = Callable[[list[int]], Items]
"""Reads the records at these indices, which rise."""


class Picker:
    def __init__(self, sought: Sought, control: KnownRecord | None) -> None:
        self._sought, self._control = sought, control
        self.control_found = False
        self.passed_over = 0
        self.numbered = 0
        """How many lines or rows the part has, where another part counts on from it."""
        self._sampling: tuple[Survey, KnownRecord] | None = None
        self._batches = 0
        self._own_sieve: Sieve | None = None
        """That of the table which `pays` was last asked about."""

    def take_samples(self, survey: Survey, retained: KnownRecord) -> None:
        """Of the records that are passed over: some from all over the part, and some of the retained people's."""
        self._sampling = survey, retained

    def look_for_control(self, documents: list[Document]) -> None:
        if self._control and self._control.shows_in(documents):
            self._control, self.control_found = None, True

    def pays(self, where: Where, records: int) -> bool:
        """Not for a few records, nor in a place that is named after a subject, where every record matters."""
        self._own_sieve = self._sought.matcher.sieves_by_table.get(table_of(where.locator))
        matcher = self._sought.matcher
        if not self._sought.sieve.expect(records * _RECORD_COSTS) or (self._control and not self._control.sieve):
            return False
        return not matcher.sift([without_ordinals(where.locator)])

    def read_records(self, sketches: Batch, read: ReadSome, *, escaped: bool = False) -> Items:
        """With `escaped`, a value may be JSON whose escapes the sketch has not undone."""
        unsure = sketches.texts_at(ends_of_signs(sketches.data))
        unsure |= sketches.texts_at(list(places_of_lists(sketches.data)))
        if b"[" in sketches.data and (listed := [found.start() for found in _LISTED_LINE.finditer(sketches.data)]):
            unsure |= sketches.texts_at(listed) & sketches.texts_with(b"[")
        if escaped and (with_escapes := sketches.texts_with(b"\\")):
            unsure |= with_escapes & (sketches.texts_with(b"{") | sketches.texts_with(b"["))
        if self._own_sieve:
            unsure |= self._own_sieve.sift_records(sketches)
        self._sample(sketches, read)
        return self._read(len(sketches), lambda sieve: unsure | sieve.sift_records(sketches), read)

    def _sample(self, sketches: Batch, read: ReadSome) -> None:
        """Always the ends, where rising ids have their range, and more from a few of the batches."""
        if not self._sampling or not len(sketches):
            return
        survey, retained = self._sampling
        rows = {0, len(sketches) - 1}
        if not self._batches % _SAMPLED_BATCHES:
            rows.update(range(0, len(sketches), len(sketches) // _SAMPLED_ROWS + 1))
            rows.update(sorted(retained.sieve.sift_records(sketches))[:_SAMPLED_ROWS] if retained.sieve else ())
        self._batches += 1
        # What cannot be read is met again by the search itself, if it matters.
        items = Where().guard(read(sorted(rows)), "")
        survey.note((item for item in items if isinstance(item, Document)), are_a_sample=True)

    def read_stretches(self, texts: Sequence[str], field_marks: str, read: ReadSome) -> Items:
        """Of running text, where the halves of a name count only in lines that have one of `field_marks`."""
        batch = Batch.of(texts)
        return self._read(len(texts), lambda sieve: sieve.sift_records(batch, field_marks), read)

    def _read(self, count: int, sift: Callable[[Sieve], set[int]], read: ReadSome) -> Items:
        picked = sift(self._sought.sieve)
        self.passed_over += count - len(picked)
        if picked:
            yield from read(sorted(picked))
        # What is read only to find the control is not passed on, so that no outcome depends on who found it first.
        likely = sorted(sift(self._control.sieve) - picked) if self._control and self._control.sieve else []
        for first in range(0, len(likely), _CONTROL_ROWS):
            if self._control:
                items = read(likely[first : first + _CONTROL_ROWS])
                self.look_for_control([item for item in items if isinstance(item, Document)])


def chunks(records: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """If `records` fails part-way, those before the failure still come."""
    chunk: list[T] = []
    size = 0
    try:
        for record in records:
            chunk.append(record)
            size += size_of(record) + 50
            if size >= _CHUNK_CHARACTERS:
                yield chunk
                chunk, size = [], 0
    except Exception:
        yield chunk
        raise
    yield chunk


def read_chunk(
    picker: Picker | None, where: Where, chunk: list[T], sketch: Callable[[T], str], read: Callable[[T], Items]
) -> Items:
    def read_some(indices: Iterable[int]) -> Items:
        for index in indices:
            yield from read(chunk[index])

    if picker and chunk and picker.pays(where, len(chunk)):
        return picker.read_records(Batch.of(list(map(sketch, chunk))), read_some)
    return read_some(range(len(chunk)))


def sketch_of(record: Any) -> str:
    """Of any nested value, through the JSON that its strings hold."""
    lines = []
    for key, value in leaves(record):
        if isinstance(value, bytes | bytearray | memoryview):
            return ""
        lines.append(f"{key} {value}" if key else str(value))
    return "\n".join(lines)
