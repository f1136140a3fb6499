"""Parquet: the footer, then every row of every row group."""

import io
from functools import partial
from typing import TYPE_CHECKING

from unlearn_audit.stores import parts
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.ranges import Piece
from unlearn_audit.stores.libraries import require
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.records import BlobReader, read_record

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile


def recognises(name: str, head: Head) -> bool:
    return head.startswith(b"PAR1\x15")


def _open(entry: Entry) -> "ParquetFile":
    require("pyarrow")
    from pyarrow.parquet import ParquetFile

    # Without a buffer size a whole column chunk is read at once.
    return ParquetFile(entry.random_access(), buffer_size=2**20, pre_buffer=False, page_checksum_verification=True)


def _read_footer(file: "ParquetFile", where: Where, read_blob: BlobReader) -> Items:
    from unlearn_audit.stores.record_batches import read_metadata, read_schema

    yield from read_schema(file.schema_arrow, where, read_blob)
    in_schema = file.schema_arrow.metadata or {}
    others = {key: value for key, value in (file.metadata.metadata or {}).items() if in_schema.get(key) != value}
    yield from read_metadata(others, where, read_blob)


def _read_row_group(file: "ParquetFile", index: int, first_row: int, entry: Entry) -> Items:
    from unlearn_audit.stores.record_batches import read_batches, rows_at_once

    group, where, read_blob = file.metadata.row_group(index), entry.where, entry.read_blob
    if group.num_columns and group.column(0).file_path:
        # A dataset's `_metadata` has no rows, only the least and greatest values of other files, which may be gone.
        for column in map(group.column, range(group.num_columns)):
            bounds = [column.statistics.min, column.statistics.max] if column.is_stats_set else []
            for value in (column.file_path, *bounds):
                yield from read_record({column.path_in_schema: value}, where.at("statistics"), read_blob)
        return
    batches = file.iter_batches(rows_at_once(group.num_rows, group.total_byte_size), [index], use_threads=False)
    yield from read_batches(batches, where, read_blob, first_row, entry.picker)


def _read_groups(start: int, end: int | None, entry: Entry) -> Items:
    file = _open(entry)
    if not start:
        yield from _read_footer(file, entry.where, entry.read_blob)
    first_row = 1 + sum(file.metadata.row_group(index).num_rows for index in range(start))
    for index in range(file.num_row_groups)[start:end]:
        yield from entry.where.guard(_read_row_group(file, index, first_row, entry), "a row group in it is damaged")
        first_row += file.metadata.row_group(index).num_rows


def read(entry: Entry) -> Items:
    return _read_groups(0, None, entry)


def split(entry: Entry) -> list[Piece]:
    """Runs of row groups, which share the file's size by what they unpack to."""
    metadata, size = _open(entry).metadata, entry.stream.seek(0, io.SEEK_END)
    sizes = [metadata.row_group(index).total_byte_size + 1 for index in range(metadata.num_row_groups)]
    pieces: list[Piece] = []
    start, held, total = 0, 0, sum(sizes)
    for end, unpacked in enumerate(sizes, 1):
        held += unpacked
        if held >= parts.PART_BYTES or end == len(sizes):
            pieces.append((partial(_read_groups, start, end), size * held // total))
            start, held = end, 0
    return pieces
