"""Arrow record batches as documents, a row each. Parquet, Arrow, ORC, DuckDB and Lance all come through here."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unlearn_audit.stores.batch_sketches import is_flat, sketches, taken
from unlearn_audit.stores.formats.text import read_bytes, to_text
from unlearn_audit.stores.number_lists import NumberLists, as_written, may_be_ids
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import Items, Where, as_residue
from unlearn_audit.stores.records import BlobReader, Pairs, read_record

BATCH_BYTES = 8 * 2**20
MOST_ROWS = 8192
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
_WITH_OFFSETS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def rows_at_once(rows: int, size: int) -> int:
    """How many of so many rows, of this size in all, make a batch."""
    return max(1, min(MOST_ROWS, BATCH_BYTES * rows // max(size, 1)))


def read_metadata(metadata: Mapping[bytes, bytes] | None, where: Where, read_blob: BlobReader) -> Items:
    for key, value in (metadata or {}).items():
        if key != b"ARROW:schema":  # It is read as the schema.
            yield from read_record({to_text(key): value}, where.at("metadata"), read_blob)


def all_fields(fields: Iterable[pa.Field]) -> Iterator[pa.Field]:
    for field in fields:
        yield field
        yield from all_fields(field.type.field(index) for index in range(field.type.num_fields))


def read_schema(schema: pa.Schema, where: Where, read_blob: BlobReader) -> Items:
    """A pivoted table has people for column names, and a writer may put anything in the metadata."""
    for field in all_fields(schema):
        yield where.at("a column's name", f"column {field.name}").document()
        yield from read_metadata(field.metadata, where, read_blob)
    yield from read_metadata(schema.metadata, where, read_blob)


def _holds_only_vectors(array: pa.Array) -> bool:
    values = array
    while isinstance(values.type, _LISTS):
        values = values.flatten()
    if not pa.types.is_floating(values.type) or len(values) < 8 * len(array):
        return False
    return not may_be_ids(values.to_numpy(zero_copy_only=False)).any()


def _values(array: pa.Array, name: str, numbers: NumberLists) -> list[Any]:
    kind = array.type
    if pa.types.is_dictionary(kind):
        return _values(array.dictionary_decode(), name, numbers)
    if isinstance(kind, pa.BaseExtensionType) and not isinstance(kind, pa.UuidType):
        return _values(array.storage, name, numbers)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_time(kind):
        return array.cast(pa.string()).to_pylist()  # Python has no nanoseconds, and no year past 9999.
    if pa.types.is_float32(kind):
        return _values(array.cast(pa.string()).cast(pa.float64()), name, numbers)  # 84213.55, not 84213.546875.
    if pa.types.is_floating(kind):
        return [number and as_written(float(number)) for number in array.to_pylist()]
    if isinstance(kind, _LISTS) and _holds_only_vectors(array):
        numbers.vectors.add(name)
        return [None] * len(array)
    if pa.types.is_struct(kind) and kind.num_fields:
        return _records([field.name for field in kind], array.flatten(), numbers)
    if pa.types.is_nested(kind):
        return [numbers.searchable(value, name) for value in array.to_pylist()]
    return array.to_pylist()


def _records(names: list[str], columns: list[pa.Array], numbers: NumberLists) -> list[Any]:
    values = [_values(column, name, numbers) for name, column in zip(names, columns, strict=True)]
    return [Pairs(zip(names, row, strict=True)) for row in zip(*values, strict=True)]


def plain_rows(batch: pa.RecordBatch) -> list[Any]:
    """As `read_record` takes them."""
    return _records(batch.schema.names, batch.columns, NumberLists())


def _arrays(array: pa.Array) -> Iterator[pa.Array]:
    yield array
    if isinstance(array, pa.ExtensionArray):
        yield from _arrays(array.storage)
    elif pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from _arrays(child)
    elif isinstance(array.type, _LISTS) and not pa.types.is_map(array.type):
        yield from _arrays(array.flatten())


class Leftovers:
    """What columns store and no row shows: a category whose rows were dropped, and the bytes under a null."""

    def __init__(self, where: Where) -> None:
        self._where = where.at("values that no row uses")
        self._dictionaries: dict[int, tuple[pa.Array, Any]] = {}

    def read(self, batch: pa.RecordBatch) -> Items:
        for index, array in enumerate(array for column in batch.columns for array in _arrays(column)):
            if pa.types.is_dictionary(array.type):
                yield from self._use(index, array)
            elif array.type in (pa.string_view(), pa.binary_view()):
                yield from as_residue(read_bytes(map(bytes, array.buffers()[2:]), self._where))
            elif array.null_count and array.type in _WITH_OFFSETS:
                bare = pa.Array.from_buffers(array.type, len(array), [None, *array.buffers()[1:]], offset=array.offset)
                yield from self._unused(bare.filter(pc.and_(array.is_null(), pc.greater(pc.binary_length(bare), 0))))

    def _use(self, index: int, array: pa.DictionaryArray) -> Items:
        if index in self._dictionaries and not self._dictionaries[index][0].equals(array.dictionary):
            dictionary, unused = self._dictionaries.pop(index)
            yield from self._unused(dictionary.filter(unused))
        if index not in self._dictionaries:
            self._dictionaries[index] = array.dictionary, np.ones(len(array.dictionary), bool)
        self._dictionaries[index][1][array.indices.drop_null().to_numpy()] = False

    def _unused(self, values: pa.Array) -> Items:
        for value in values.to_pylist():
            yield self._where.document(to_text(value) if isinstance(value, bytes) else str(value), residue=True)

    def finish(self) -> Items:
        for dictionary, unused in self._dictionaries.values():
            yield from self._unused(dictionary.filter(unused))


class BatchReader:
    """Numbers the rows of one file across its batches."""

    def __init__(self, where: Where, read_blob: BlobReader, first_row: int = 1, picker: Picker | None = None) -> None:
        self._picker = picker
        self._where, self._read_blob, self._row = where, read_blob, first_row
        self._numbers, self._leftovers = NumberLists(), Leftovers(where)

    def read(self, batch: pa.RecordBatch) -> Items:
        """A batch may be of any size: only a slice of it at a time becomes Python objects."""
        batch.validate(full=True)  # Arrow trusts a file's offsets, and a damaged one would crash the process.
        step = rows_at_once(batch.num_rows, batch.nbytes)
        for start in range(0, batch.num_rows, step):
            yield from self._read_slice(batch.slice(start, step), self._row + start)
        self._row += batch.num_rows
        yield from self._leftovers.read(batch)

    def _read_slice(self, rows: pa.RecordBatch, first: int) -> Items:
        names = rows.schema.names
        # Nested columns are looked at in every row, picked or not, since they may hold vectors or token ids.
        others = {
            at: _values(column, names[at], self._numbers)
            for at, column in enumerate(rows.columns)
            if not is_flat(column)
        }

        def read_some(indices: list[int]) -> Items:
            columns = [
                [others[at][index] for index in indices]
                if at in others
                else _values(taken(column, indices), names[at], self._numbers)
                for at, column in enumerate(rows.columns)
            ]
            for index, row in zip(indices, zip(*columns, strict=True), strict=False):
                record = Pairs(zip(names, row, strict=True))
                yield from read_record(record, self._where.at(f"row {first + index}"), self._read_blob)

        if self._picker and names and self._picker.pays(self._where, len(rows)):
            return self._picker.read_records(sketches(rows, others), read_some, escaped=True)
        return read_some(list(range(len(rows))))

    def finish(self) -> Items:
        yield from self._leftovers.finish()
        yield from self._numbers.report(self._where)


def read_batches(
    batches: Iterable[pa.RecordBatch],
    where: Where,
    read_blob: BlobReader,
    first_row: int = 1,
    picker: Picker | None = None,
) -> Items:
    reader = BatchReader(where, read_blob, first_row, picker)
    for batch in batches:
        yield from reader.read(batch)
    yield from reader.finish()
