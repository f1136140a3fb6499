"""What is PostgreSQL's own: its catalogue, vector columns, foreign tables and errors."""

from typing import TYPE_CHECKING, Any

from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.servers import failures

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

# With row security off, PostgreSQL refuses a query that a policy would filter. With it on, rows vanish in silence.
BEGIN = """SET TRANSACTION READ ONLY; SET LOCAL row_security = off; SET LOCAL lock_timeout = '30s';
           SET LOCAL DateStyle = ISO"""

# The catalogue lists tables that the role may not read. A partitioned table's rows are in its partitions.
_RELATIONS = """SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
                WHERE relkind IN ({}) AND relispopulated AND left(nspname, 3) <> 'pg_'
                AND nspname <> 'information_schema' ORDER BY 1, 2"""
# Each column's type, followed through domains and arrays to the type that is neither.
_COLUMNS = """
    WITH RECURSIVE walk (position, label, type, in_array) AS (
        SELECT attnum, attname, atttypid, false FROM pg_attribute
        JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = :schema AND relname = :name AND attnum > 0
        UNION ALL
        SELECT position, label, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, in_array OR typtype <> 'd'
        FROM walk JOIN pg_type t ON t.oid = type WHERE typtype = 'd' OR typcategory = 'A' AND typelem <> 0)
    SELECT label, CASE typtype WHEN 'b' THEN typname END, in_array FROM walk JOIN pg_type t ON t.oid = type
    WHERE NOT (typtype = 'd' OR typcategory = 'A' AND typelem <> 0) ORDER BY position"""
_VECTORS = {"vector", "halfvec", "sparsevec"}
_FLOATS = {"float4", "float8"}

# An error in connecting has no SQLSTATE. A server that speaks another language gets the general message.
_IN_MESSAGE = {
    "authentication failed": failures.LOGIN_REFUSED,
    "no password supplied": failures.LOGIN_REFUSED,
    "pg_hba.conf": "the server's pg_hba.conf does not admit the audit's role from this machine",
    "permission denied for database": "the audit's role lacks CONNECT on the database",
    'FATAL:  role "': failures.LOGIN_REFUSED,
    'FATAL:  database "': failures.NO_DATABASE,
    "certificate": failures.NO_TLS,
    "does not support SSL": failures.NO_TLS,
    "Is the server running": failures.UNREACHABLE,
    "timeout expired": failures.UNREACHABLE,
    "resolve host": failures.UNREACHABLE,
    "translate host name": failures.UNREACHABLE,
    "closed the connection": failures.UNREACHABLE,
}
_BY_STATE = {
    "42501": "the audit's role lacks SELECT on it, or row-level security hides rows from it",
    "55P03": "another session holds a lock on it; run again",
    "57014": "the server's statement_timeout cut the reading short; raise it for the audit's role",
}


def cause(error: Exception) -> str | None:
    error = getattr(error, "orig", error)
    if state := getattr(error, "sqlstate", None) or getattr(error, "pgcode", None):
        return _BY_STATE.get(state)
    return next((reason for words, reason in _IN_MESSAGE.items() if words in str(error)), None)


def tables(connection: "Connection") -> list[tuple[str | None, str]]:
    return [(schema, name) for schema, name in connection.exec_driver_sql(_RELATIONS.format("'r', 'm'"))]


def left_out(url: "URL") -> str:
    return "other databases"


def gaps(connection: "Connection") -> Items:
    """Foreign tables. Reading one would make the server call another, or run a program."""
    for number, (schema, name) in enumerate(connection.exec_driver_sql(_RELATIONS.format("'f'")).all(), 1):
        where = Where().named("foreign table", number, f"{schema}.{name}")
        yield where.document()
        yield where.unreadable("its rows are kept elsewhere; list that place as a store, and `accept` this table")


def vector_columns(connection: "Connection", schema: str | None, name: str) -> list[str]:
    """Those that hold one dense vector a row."""
    from sqlalchemy import text

    listed = connection.execute(text(_COLUMNS), {"schema": schema, "name": name})
    return [label for label, kind, in_array in listed if kind in (_FLOATS if in_array else _VECTORS - {"sparsevec"})]


def columns(connection: "Connection", schema: str | None, name: str) -> tuple[list[Any], int]:
    """What to select, and how many columns of vectors that leaves out. Their digits would match numbers by chance."""
    from sqlalchemy import Text, cast, column, text

    selected: list[Any] = []
    vectors = 0
    for label, kind, in_array in connection.execute(text(_COLUMNS), {"schema": schema, "name": name}):
        if kind in _VECTORS or (in_array and kind in _FLOATS):
            vectors += 1
        elif kind == "bytea":
            selected.append(column(label))
        else:
            # As text, since some values, such as a date of "infinity", have no Python form.
            selected.append(cast(column(label), Text).label(label))
    return selected, vectors
