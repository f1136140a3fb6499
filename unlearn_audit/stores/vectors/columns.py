"""Columns of vectors in Parquet, Arrow and Lance files."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from unlearn_audit.stores.formats.lance_files import using_lance
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.record_batches import plain_rows
from unlearn_audit.stores.vectors.rows import AT_ONCE, LONGEST, SHORTEST, VectorBatch, VectorRecord

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def read_parquet(path: Path, where: Where, remedy: str) -> Iterator[VectorBatch]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        if _of_vectors(file.schema_arrow):
            yield from _read(file.iter_batches(AT_ONCE, use_threads=False), where, remedy)


def read_arrow(path: Path, where: Where, remedy: str) -> Iterator[VectorBatch]:
    with pa.memory_map(str(path)) as source:
        is_file = source.read_at(6, 0) == b"ARROW1"
        source.seek(0)
        reader = pa.ipc.open_file(source) if is_file else pa.ipc.open_stream(source)
        if _of_vectors(reader.schema):
            batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
            yield from _read(batches, where, remedy)


def read_lance(path: Path, where: Where, remedy: str) -> Iterator[VectorBatch]:
    """With the rows that are only marked as deleted."""
    with using_lance():
        from lance.file import LanceFileReader

        file = LanceFileReader(str(path))
        if _of_vectors(file.metadata().schema):
            yield from _read(file.read_all(batch_size=AT_ONCE, batch_readahead=1).to_batches(), where, remedy)


def _of_vectors(schema: pa.Schema) -> list[int]:
    kinds = (getattr(field.type, "storage_type", field.type) for field in schema)
    return [at for at, kind in enumerate(kinds) if isinstance(kind, _LISTS) and pa.types.is_floating(kind.value_type)]


def _read(batches: Iterable[pa.RecordBatch], where: Where, remedy: str) -> Iterator[VectorBatch]:
    first = 1
    for batch in batches:
        batch.validate(full=True)
        of_vectors = _of_vectors(batch.schema)
        others = batch.select([at for at in range(batch.num_columns) if at not in of_vectors])
        for column in (getattr(batch[at], "storage", batch[at]) for at in of_vectors):
            lengths = pc.list_value_length(column).fill_null(0).to_numpy()
            for length in np.unique(lengths[(lengths >= SHORTEST) & (lengths <= LONGEST)]):
                rows = np.flatnonzero(lengths == length)
                chosen = column if len(rows) == len(column) else column.take(rows)
                matrix = chosen.flatten().to_numpy(zero_copy_only=False).reshape(-1, length)
                records = partial(_records, others, rows, where, first)
                yield VectorBatch(where, matrix, records, remedy, (rows + first).tolist())
        first += batch.num_rows


def _records(
    others: pa.RecordBatch, rows: NDArray[np.intp], where: Where, first: int, asked: Sequence[int]
) -> list[VectorRecord]:
    chosen = rows[list(asked)].tolist()
    fields = (next(iter(plain_rows(others.slice(row, 1))), None) for row in chosen)
    return [VectorRecord(where.at(f"row {first + row}"), each) for row, each in zip(chosen, fields, strict=True)]
