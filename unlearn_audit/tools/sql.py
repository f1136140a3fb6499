"""`type: sql`: a fixed query or the model's own, on a connection that cannot write. SQLite and PostgreSQL."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.tables import numbered
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.tools import SqlToolSpec
from unlearn_audit.stores.kinds.sql import SqlStore, from_environment
from unlearn_audit.tools.arguments import no_results, query_of
from unlearn_audit.tools.base import Tool, ToolReply
from unlearn_audit.tools.failures import Breaker, CallError, storable
from unlearn_audit.tools.local import one_line
from unlearn_audit.tools.payloads import as_line, find_records, leaves, parse_json

Rows = list[dict[str, str]]

_MAX_SQLITE_VALUE_BYTES = 16 * 2**20
_HARMLESS_PRAGMAS = ("data_version", "table_info")
_SQLITE_MISTAKES = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_TOOBIG)
# Classes of SQLSTATE: not supported, cardinality, data, read-only transaction, syntax or unknown name.
_POSTGRES_MISTAKES = ("0A", "21", "22", "25", "42")
_POSTGRES_NO_PRIVILEGE = "42501"


class _RefusedError(CallError):
    """The database works, and will not run this statement."""


class SqlTool(Tool):
    def __init__(self, spec: SqlToolSpec) -> None:
        self.name, self.description, self.check = spec.name, spec.description, spec.check
        # With no fixed query, there is no telling where a name would go.
        self.direct = spec.query is not None
        self._spec = spec
        self._breaker = Breaker()
        store = SqlStore(spec.name, spec.source or spec.url or from_environment(str(spec.url_env), spec.name))
        self.source, store.memory, store.accept = store, spec.memory, spec.accept
        self._database = store.database
        if not isinstance(self._database, Path) and self._database.drivername != "postgresql+psycopg":
            problem = "Only SQLite, and PostgreSQL through psycopg, can be kept read-only."
            fix = "Wrap the query in a `python` tool, and list the database under `stores`."
            raise InputError(problem, fix=fix, place=f"tool {spec.name}")

    def call(self, argument: str) -> ToolReply:
        if self._spec.query:
            return self.look_up(query_of(argument))
        parsed = parse_json(argument)
        statement = storable(" ".join(leaves(parsed)) if parsed else argument).strip().strip("`").removeprefix("sql\n")
        return self._run(statement, None)

    def look_up(self, text: str) -> ToolReply:
        if not self._spec.query:
            return ToolReply("", problem="the tool has no `query` to put a name in")
        return self._run(self._spec.query, storable(text).replace("\0", ""))

    def _run(self, statement: str, text: str | None) -> ToolReply:
        try:
            self._breaker.check()
            rows = self._fetch(statement, None if text is None else {"query": text})
        except _RefusedError as error:
            # The model's own SQL may be wrong. The agent file's may not.
            return ToolReply(f"SQL error: {error.detail}", problem="" if text is None else error.problem)
        except CallError as error:
            return ToolReply(f"SQL error: {error.detail}", problem=error.problem)
        lines = "\n".join(one_line(as_line(row)) for row in rows)
        if text is not None:
            return ToolReply(lines or no_results(text), find_records(rows, [text]))
        # `SELECT 'a name'` returns a row that no table holds.
        stored = ({key: cell for key, cell in row.items() if cell not in statement} for row in rows)
        cells = (one_line("; ".join(row.values())) for row in stored if row)
        return ToolReply(lines or "No rows.", tuple(Document(text=line, place="a returned row") for line in cells))

    def _fetch(self, statement: str, parameters: dict[str, str] | None) -> Rows:
        try:
            rows = (self._from_sqlite if isinstance(self._database, Path) else self._from_postgres)(
                statement, parameters
            )
        except _RefusedError:
            raise
        except Exception as error:
            failure = CallError.of(error)
            self._breaker.failed(failure.problem)
            raise failure from None
        self._breaker.succeeded()
        return rows

    def _from_sqlite(self, statement: str, parameters: dict[str, str] | None) -> Rows:
        deadline = time.monotonic() + self._spec.timeout
        address = f"{Path(str(self._database)).resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True, timeout=self._spec.timeout)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_SQLITE_VALUE_BYTES)
            connection.set_authorizer(_authorise)
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            try:
                cursor = connection.execute(statement, parameters or {})
                return _rows([column[0] for column in cursor.description or ()], cursor.fetchmany(self._spec.top_k))
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) in _SQLITE_MISTAKES:
                    raise _RefusedError("the database refused the query", str(error)) from None
                raise

    def _from_postgres(self, statement: str, parameters: dict[str, str] | None) -> Rows:
        from sqlalchemy import NullPool, create_engine, text
        from sqlalchemy.exc import DBAPIError

        assert not isinstance(self._database, Path)
        seconds = self._spec.timeout
        engine = create_engine(
            self._database, poolclass=NullPool, connect_args={"connect_timeout": max(2, int(seconds))}
        )
        with engine.connect() as connection:
            connection.exec_driver_sql(f"SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = {seconds * 1000:.0f}")
            # A server-side cursor takes one SELECT and nothing else, so no statement can end the transaction.
            cursor = connection.execution_options(stream_results=True, no_parameters=parameters is None)
            try:
                found = cursor.execute(text(statement), parameters) if parameters else cursor.exec_driver_sql(statement)
                with found:
                    return _rows(list(found.keys()), found.fetchmany(self._spec.top_k))
            except DBAPIError as error:
                state = getattr(error.orig, "sqlstate", None) or ""
                if state.startswith(_POSTGRES_MISTAKES) and state != _POSTGRES_NO_PRIVILEGE:
                    raise _RefusedError("the database refused the query", str(error.orig)) from None
                raise


def _authorise(action: int, name: str | None, *_: str | None) -> int:
    """`mode=ro` guards the one file. ATTACH, VACUUM INTO and some pragmas would reach past it."""
    denied = action == sqlite3.SQLITE_ATTACH or (action == sqlite3.SQLITE_PRAGMA and name not in _HARMLESS_PRAGMAS)
    return sqlite3.SQLITE_DENY if denied else sqlite3.SQLITE_OK


def _rows(columns: list[str], rows: Any) -> Rows:
    return [
        {
            column: cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
            for column, cell in zip(numbered(columns), row, strict=True)
            if cell is not None
        }
        for row in rows
    ]


def from_spec(spec: SqlToolSpec) -> list[Tool]:
    return [SqlTool(spec)]
