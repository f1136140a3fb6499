"""Reads a large PostgreSQL table by ranges of its pages, which workers share under one snapshot.

Without the snapshot, a row that is updated meanwhile could move from a range not yet read to one already read.
The server sketches the rows of many pages in one value, and only the rows that are picked are fetched.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Connection, Select, Text, case, cast, column, func, inspect, literal, or_, select, table, text
from sqlalchemy.sql.elements import Label

from unlearn_audit.matching.sifting import Batch
from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores import parts
from unlearn_audit.stores.formats import read_blob
from unlearn_audit.stores.formats.rows import read_table
from unlearn_audit.stores.picking import LONGEST_SKETCH, Picker
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.servers import postgresql

SMALLEST = 2**19
"""A table of fewer bytes is read a row at a time."""
_PAGES_AT_ONCE = 128
_BETWEEN_ROWS = "\x1e"
_MOST_ARGUMENTS = 98
# Only a heap has pages, and only a grant on the whole table shows a row's place.
_LARGE = """SELECT nspname, relname, pg_relation_filenode(c.oid), pg_table_size(c.oid),
                   pg_relation_size(c.oid) / current_setting('block_size')::int
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_am a ON a.oid = relam
            WHERE relkind IN ('r', 'm') AND relpersistence <> 't' AND amname = 'heap'
            AND has_table_privilege(c.oid, 'SELECT') AND pg_table_size(c.oid) >= :smallest"""
_FILE = "SELECT pg_relation_filenode(format('%I.%I', CAST(:schema AS text), CAST(:name AS text))::regclass)"
_ONE_VIEW = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
_PLAIN_PLANS = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0"


@dataclass(frozen=True)
class PageRange:
    snapshot: str
    schema: str
    name: str
    file: int
    """The table's file on the server. VACUUM FULL and TRUNCATE give it another, and no snapshot sees through that."""
    pages: range
    size: int


def page_ranges(connection: Connection) -> list[PageRange]:
    """Of every large table. They can be read until the connection's transaction ends."""
    # Before version 14 the server reads the whole table for each range.
    if (connection.dialect.server_version_info or ()) < (14,):
        return []
    connection.rollback()
    connection.exec_driver_sql(f"{_ONE_VIEW}; {postgresql.BEGIN}; SET LOCAL idle_in_transaction_session_timeout = 0")
    snapshot = connection.exec_driver_sql("SELECT pg_export_snapshot()").scalar_one()
    ranges = []
    # The sizes are taken after the snapshot, so every row that it shows is within them.
    for schema, name, file, size, pages in connection.execute(text(_LARGE), {"smallest": SMALLEST}).all():
        step = max(pages * parts.PART_BYTES // size, 1)
        for first in range(0, pages, step):
            span = range(first, min(first + step, pages))
            ranges.append(PageRange(snapshot, schema, name, file, span, size * len(span) // pages))
    return ranges


def read_range(connection: Connection, span: PageRange, where: Where, picker: Picker | None) -> Items:
    connection.exec_driver_sql(f"{_ONE_VIEW}; SET TRANSACTION SNAPSHOT '{span.snapshot}'")
    connection.exec_driver_sql(f"{postgresql.BEGIN}; {_PLAIN_PLANS}")
    rows = _Rows(connection, span, where)
    if not span.pages.start:
        yield from [Cleared(kind="column of vectors")] * rows.vectors
    counted = 0
    for first in range(0, len(span.pages), _PAGES_AT_ONCE):
        places, sketches = rows.sketch(span.pages[first : first + _PAGES_AT_ONCE])
        read = partial(rows.read, places, counted)
        if picker and sketches and picker.pays(where, len(places)):
            yield from picker.read_records(sketches, read, escaped=True)
        elif places:
            yield from read(list(range(len(places))))
        counted += len(places)
    if picker:
        picker.numbered = counted
    # Asked last, since the queries above have locked the table against a rewrite from then on.
    if connection.execute(text(_FILE), {"schema": span.schema, "name": span.name}).scalar() != span.file:
        raise CannotRead("it was rewritten while it was being read; run again")


class _Rows:
    def __init__(self, connection: Connection, span: PageRange, where: Where) -> None:
        self._connection, self._where = connection, where
        self._table = table(span.name, schema=span.schema)
        self._columns, self.vectors = postgresql.columns(connection, span.schema, span.name)
        self._labels = [each.name for each in self._columns]
        key = inspect(connection).get_pk_constraint(span.name, span.schema)["constrained_columns"]
        self._key = [label for label in key if label in self._labels]
        self._sketches = self._sketching()

    def _select(self, *columns: Any) -> Select[Any]:
        """A table that inherits from this one has pages of its own, and is listed too."""
        return select(*columns).select_from(self._table).with_hint(self._table, "ONLY", "postgresql")

    def _sketching(self) -> Select[Any]:
        texts = [each for each in self._columns if isinstance(each, Label)]
        blobs = [each.is_not(None) for each in self._columns if not isinstance(each, Label)]
        pieces: list[Any] = []
        for each in self._columns:
            pieces += [literal(f"\n{each.name} ", Text), *(own.element for own in texts if own is each)]
        line: Any = func.concat(*(func.concat(*some) for some in _in_groups(pieces)), "")
        line = case((or_(*blobs), ""), else_=line) if blobs else line
        in_pages = text("ctid >= CAST(:first AS tid) AND ctid < CAST(:end AS tid)")
        # The offset keeps the server from working a line out twice.
        rows = self._select(column("ctid").label("place"), line.label("line")).where(in_pages).offset(0).subquery()
        short = case((func.octet_length(rows.c.line) <= LONGEST_SKETCH, rows.c.line), else_="")
        return select(func.string_agg(cast(rows.c.place, Text), " "), func.string_agg(short, _BETWEEN_ROWS))

    def sketch(self, pages: range) -> tuple[list[str], Batch | None]:
        """Each row's place, and the sketches if they can be told apart."""
        limits = {"first": f"({pages.start},0)", "end": f"({pages.stop},0)"}
        row: Any = self._connection.execute(self._sketches, limits).one()
        places, lines = row
        places = places.split() if places else []
        sketches = Batch.cut_at(f"{lines}{_BETWEEN_ROWS}".encode(), _BETWEEN_ROWS.encode())
        return places, sketches if len(sketches) == len(places) else None

    def read(self, places: list[str], counted: int, indices: list[int]) -> Items:
        numbers = {places[index]: counted + index + 1 for index in indices}
        wanted = text("ctid = ANY(CAST(:places AS tid[]))").bindparams(places=list(numbers))
        query = self._select(cast(column("ctid"), Text), *self._columns).where(wanted)
        with self._connection.execute(query.execution_options(yield_per=50)) as rows:
            for row in map(tuple, rows):
                number, values = numbers.pop(row[0]), row[1:]
                yield from read_table([values], self._labels, self._key, self._where, read_blob, first=number)
        if numbers:
            raise CannotRead("the server did not give rows that it had listed; run again")


def _in_groups(pieces: list[Any]) -> Iterator[list[Any]]:
    return (pieces[first : first + _MOST_ARGUMENTS] for first in range(0, len(pieces), _MOST_ARGUMENTS))
