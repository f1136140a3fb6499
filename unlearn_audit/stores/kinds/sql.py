"""A SQL database: every table and materialised view of every schema."""

import os
from collections.abc import Container, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unlearn_audit.errors import InputError, MissingExtraError
from unlearn_audit.schema.stores import Cleared, FileOrServer
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.formats import read_blob, read_file, sqlite
from unlearn_audit.stores.formats.rows import read_table
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.servers import mysql, postgresql
from unlearn_audit.stores.servers.failures import explained

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

    from unlearn_audit.stores.servers.postgresql_ranges import PageRange

Table = tuple[str | None, str]
"""Its schema and its name."""

_SYSTEM_SCHEMAS = {"information_schema", "pg_catalog", "performance_schema", "mysql", "sys"}
_ROWS_AT_ONCE = 200
_CONNECT_SECONDS = 20
_UNCHECKED = "other databases, and tables that are hidden from the audit's user"
# Each has BEGIN, `tables`, `columns`, `gaps`, `left_out` and `cause`. Any other is read as SQLAlchemy lists it.
_KNOWN = {"postgresql": postgresql, "mysql": mysql, "mariadb": mysql}
_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}


def from_environment(variable: str, store: str) -> str:
    if not (value := os.environ.get(variable)):
        raise InputError(f"The environment variable {variable} is not set.", fix="Set it.", place=f"store {store}")
    return value


def _parsed(url: str, store: str) -> "URL":
    if not find_spec("sqlalchemy"):
        raise MissingExtraError("A SQL store", "sql")
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        parsed = make_url(url)
        parsed = parsed.set(drivername=_DRIVERS.get(parsed.drivername, parsed.drivername))
        parsed.get_dialect().import_dbapi()
    except (ArgumentError, ValueError):
        fix = "Write it as SQLAlchemy does, such as postgresql://user@host/database."
        raise InputError("The URL is not one of a known database.", fix=fix, place=f"store {store}") from None
    except ImportError as error:
        if parsed.drivername in _DRIVERS.values():
            raise MissingExtraError("A SQL store", "sql") from None
        fix = f"Install the package that provides {error.name}, or name another driver in the URL."
        raise InputError("The database's driver is missing.", fix=fix, place=f"store {store}") from None
    return parsed


class SqlStore(Store):
    """`database` is a SQLAlchemy URL or a SQLite file. Lacking the table `expects`, it is the wrong database."""

    most_workers = 8

    def __init__(self, name: str, database: str | Path, check: str | None = None, expects: str | None = None) -> None:
        self.name, self.check, self.expects = name, check, expects
        self._ranges: dict[Table, list[PageRange]] = {}
        self.database = database if isinstance(database, Path) else _parsed(database, name)
        if not isinstance(self.database, Path) and self.database.get_backend_name() == "sqlite":
            # SQLAlchemy would create a missing file, and cannot see the raw bytes.
            self.database = Path((self.database.database or "").removeprefix("file:"))
        if not isinstance(self.database, Path):
            server = _KNOWN.get(self.database.get_backend_name())
            self.left_out = server.left_out(self.database) if server else _UNCHECKED

    def read(self) -> Items:
        if isinstance(self.database, Path):
            items = self._read_file(self.database)
        else:
            items = self._read_server(self.database)
            if server := _KNOWN.get(self.database.get_backend_name()):
                return explained(items, Where(), server.cause)
        return Where().guard(items, "it cannot be opened; check its address and credentials")

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """Takes a snapshot of PostgreSQL, if it has large tables. Whatever fails here, `read` will meet and explain."""
        with ExitStack() as held:
            held.callback(self._ranges.clear)
            if not isinstance(self.database, Path) and self.database.get_backend_name() == "postgresql":
                from unlearn_audit.stores.servers.postgresql_ranges import page_ranges

                with suppress(Exception):
                    connection = connect(self.database)
                    held.callback(connection.invalidate)  # Unlike closing, this cannot fail if the server has gone.
                    self._ranges.update({table: [] for table in list_tables(connection)})
                    for span in page_ranges(connection):
                        self._ranges.get((span.schema, span.name), []).append(span)
                if not any(self._ranges.values()):
                    held.close()
            yield

    def parts(self) -> Iterator[Part]:
        url, large = self.database, {table for table, spans in self._ranges.items() if spans}
        if isinstance(url, Path) or not large:
            yield from super().parts()
            return
        yield Part(
            Where(), lambda _: explained(self._read_server(url, large), Where(), postgresql.cause), portable=False
        )
        for number, (table, spans) in enumerate(self._ranges.items(), 1):
            where = table_at(number, table)
            for piece, span in enumerate(spans):
                yield Part(where, partial(_read_range, url, span, where), span.size, piece=piece)

    def _expect(self, tables: list[str]) -> Items:
        if self.expects and self.expects not in tables:
            yield Where().unreadable(f"it has no table named {self.expects}; check that this is the right database")

    def _read_file(self, path: Path) -> Items:
        if not path.is_file():
            raise CannotRead("its database file does not exist")
        yield from read_file(path, Where(), reader=sqlite.read_sqlite)
        if self.expects:
            with closing(sqlite.connect(path)) as connection:
                yield from self._expect(sqlite.table_names(connection))

    def _read_server(self, url: "URL", but: Container[Table] = ()) -> Items:
        server = _KNOWN.get(url.get_backend_name())
        with connect(url) as connection:
            if server is mysql:
                connection.exec_driver_sql(mysql.SESSION)
            tables = list_tables(connection)
            if server:
                yield from server.gaps(connection)
            for number, (schema, name) in enumerate(tables, 1):
                where = table_at(number, (schema, name))
                yield where.document(references=_references(connection, schema, name))
                if (schema, name) in but:
                    continue
                rows = _read_table(connection, schema, name, where)
                yield from explained(rows, where, server.cause if server else lambda _: None)
            if connection.dialect.name == "postgresql":
                where = Where().at("large objects")
                yield from where.guard(_read_large_objects(connection, where), "the audit's role may not read them")
        yield from self._expect([name for _, name in tables])


def connect(url: "URL") -> "Connection":
    from sqlalchemy import NullPool, create_engine

    timed = url.get_driver_name() in ("psycopg", "psycopg2", "pymysql", "mysqldb")
    arguments = {"connect_timeout": _CONNECT_SECONDS} if timed and "connect_timeout" not in url.query else {}
    return create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args=arguments).connect()


def table_at(number: int, table: Table) -> Where:
    return Where().named("table", number, ".".join(filter(None, table)))


def _read_range(url: "URL", span: "PageRange", where: Where, picker: Picker | None) -> Items:
    from unlearn_audit.stores.servers.postgresql_ranges import read_range

    def rows() -> Items:
        with connect(url) as connection:
            yield from read_range(connection, span, where, picker)

    return explained(rows(), where, postgresql.cause)


def begin_read_only(connection: "Connection") -> None:
    """A transaction a table, so that one failure spoils no other table. Nothing is ever committed."""
    connection.rollback()
    if server := _KNOWN.get(connection.dialect.name):
        connection.exec_driver_sql(server.BEGIN)


def list_tables(connection: "Connection") -> list[tuple[str | None, str]]:
    from sqlalchemy import inspect

    begin_read_only(connection)
    if server := _KNOWN.get(connection.dialect.name):
        return list(server.tables(connection))
    inspector = inspect(connection)
    schemas: list[Any] = [name for name in inspector.get_schema_names() if name.lower() not in _SYSTEM_SCHEMAS]
    tables = []
    for schema in schemas or [None]:
        tables += [(schema, name) for name in inspector.get_table_names(schema)]
        try:
            tables += [(schema, name) for name in inspector.get_materialized_view_names(schema)]
        except NotImplementedError:
            continue
    return tables


def _references(connection: "Connection", schema: str | None, name: str) -> list[tuple[str, str]]:
    """Where they cannot be listed, they are inferred like those that nobody declared."""
    from sqlalchemy import inspect
    from sqlalchemy.exc import SQLAlchemyError

    try:
        begin_read_only(connection)
        declared = inspect(connection).get_foreign_keys(name, schema)
    except (SQLAlchemyError, NotImplementedError):
        return []
    return [(each["constrained_columns"][-1], each["referred_table"]) for each in declared]


def _read_table(connection: "Connection", schema: str | None, name: str, where: Where) -> Items:
    from sqlalchemy import column, inspect, select, table

    begin_read_only(connection)
    server = _KNOWN.get(connection.dialect.name)
    if server:
        columns, vectors = server.columns(connection, schema, name)
    else:
        columns, vectors = [column(each["name"]) for each in inspect(connection).get_columns(name, schema)], 0
    if server is mysql:
        key = mysql.primary_key(connection, schema, name)
    else:
        key = inspect(connection).get_pk_constraint(name, schema)["constrained_columns"]
    labels = [each.name for each in columns]
    query = select(*columns).select_from(table(name, schema=schema))
    with connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        yield from read_table(rows, labels, [label for label in key if label in labels], where, read_blob)
    yield from [Cleared(kind="column of vectors")] * vectors
    if server is mysql:
        yield from mysql.read_history(connection, schema, name, where)


def _read_large_objects(connection: "Connection", where: Where) -> Items:
    from sqlalchemy import text

    begin_read_only(connection)
    query = text("SELECT oid, lo_get(oid) FROM pg_largeobject_metadata").execution_options(yield_per=1)
    with connection.execute(query) as rows:
        yield from read_table(rows, ["oid", "data"], ["oid"], where, read_blob)


def from_spec(spec: FileOrServer, expects: str | None = None) -> Store:
    database = spec.source or spec.url or from_environment(str(spec.url_env), spec.name)
    return SqlStore(spec.name, database, spec.check, expects)
