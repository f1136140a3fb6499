"""Vectors in SQLite's rows, as blobs or as text, and in its free pages."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from unlearn_audit.stores.formats import sqlite
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.records import Pairs
from unlearn_audit.stores.vectors.rows import Floats, Holdings, RawBytes, VectorRecord, Wanted, as_vector, gathered

_SAMPLE = 200
_LONG_ENOUGH = "typeof({0}) = 'blob' AND length({0}) >= 32 OR substr({0}, 1, 1) = '['"


def read(path: Path, file: Where, wanted: Wanted) -> Holdings:
    with closing(sqlite.connect(path)) as connection:
        for number, name in enumerate(sqlite.table_names(connection), 1):
            where = file.named("table", number, name)
            if wanted(where):
                yield from gathered(_table_rows(connection, name, where), where)
    yield from raw_pages(path, file, "run `VACUUM` on the database")


def raw_pages(path: Path, where: Where, remedy: str) -> Iterator[RawBytes]:
    def blocks(file: Path) -> Iterator[bytes]:
        with file.open("rb") as stream:
            yield from sqlite.pages(stream)

    for suffix in ("", *sqlite.SIDE_FILES):
        if (file := Path(f"{path.resolve()}{suffix}")).is_file():
            yield RawBytes(where.at(f"its {suffix} file") if suffix else where, partial(blocks, file), remedy)


def table_rows(
    rows: Iterable[Sequence[Any]], labels: Sequence[str], key: Sequence[str], of_vectors: Sequence[str], table: Where
) -> Iterator[tuple[Floats, VectorRecord]]:
    """Of any database, and placed as `formats.rows` places them."""
    for number, values in enumerate(rows, 1):
        row = dict(zip(labels, values, strict=True))
        where = table.at(f"row {number}", ", ".join(f"{column} = {row[column]}" for column in key) or None)
        vectors = [as_vector(row.pop(label)) for label in of_vectors]
        record = VectorRecord(where, Pairs(row.items()))
        yield from ((vector, record) for vector in vectors if vector is not None)


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _table_rows(connection: sqlite3.Connection, name: str, where: Where) -> Iterator[tuple[Floats, VectorRecord]]:
    columns = connection.execute("SELECT name, pk FROM pragma_table_info(?)", [name]).fetchall()
    if of_vectors := [label for label, _ in columns if _holds_vectors(connection, _quoted(name), _quoted(label))]:
        rows = connection.execute(f"SELECT * FROM {_quoted(name)}")
        labels, key = [column[0] for column in rows.description], [label for label, in_key in columns if in_key]
        yield from table_rows(rows, labels, key, of_vectors, where)


def _holds_vectors(connection: sqlite3.Connection, table: str, column: str) -> bool:
    """By its first values that are not null."""
    first = f"SELECT {column} FROM {table} WHERE {column} NOT NULL LIMIT {_SAMPLE}"
    likely = connection.execute(f"SELECT {column} FROM ({first}) WHERE {_LONG_ENOUGH.format(column)}")
    return any(as_vector(value) is not None for (value,) in likely)
