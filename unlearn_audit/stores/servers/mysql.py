"""What is MySQL's and MariaDB's own. Above all, they leave a table or column without a grant out of every listing."""

import re
import secrets
from typing import TYPE_CHECKING, Any

from unlearn_audit.schema.stores import Document
from unlearn_audit.stores.formats import read_blob
from unlearn_audit.stores.formats.rows import read_table
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.servers import failures

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

BEGIN = "START TRANSACTION READ ONLY"
_NO_LIMIT = 2**64 - 1
# A server's own sql_select_limit would cut every result short in silence. It also drops a client that reads slowly.
SESSION = f"SET SESSION sql_select_limit = {_NO_LIMIT}, net_write_timeout = 3600, lock_wait_timeout = 30"

_SYSTEM = {"information_schema", "performance_schema", "mysql", "sys"}
_TABLES = """SELECT table_schema, table_name FROM information_schema.tables
             WHERE table_type NOT IN ('VIEW', 'SYSTEM VIEW', 'SEQUENCE') ORDER BY 1, 2"""
_OF_TABLE = "WHERE table_schema = :schema AND table_name = :name"
_SHAPES = re.compile(r"geom.*|(multi)?(point|linestring|polygon)")
_ON_EVERYTHING = re.compile(r"GRANT (ALL PRIVILEGES|([A-Z_ ]+, )*SELECT(, [A-Z_ ]+)*) ON \*\.\* TO ")

_NO_SUCH_TABLE = 1146
_NO_SELECT = "the audit's user lacks SELECT on it"
_BY_CODE = {
    **dict.fromkeys([2002, 2003, 2005, 2006, 2013], failures.UNREACHABLE),
    **dict.fromkeys([1045, 1130, 1698, 1820, 1862, 3118, 4151], failures.LOGIN_REFUSED),
    **dict.fromkeys([1142, 1143], _NO_SELECT),
    **dict.fromkeys([1969, 3024], "the server's limit on a statement's time cut the reading short; raise it"),
    **dict.fromkeys([2026, 3159], failures.NO_TLS),
    1044: "the audit's user has no right on that database; grant it SELECT, itself or through a default role",
    1049: failures.NO_DATABASE,
    1205: "another session holds a lock on it; run again",
}


def _code(error: Exception) -> Any:
    return next(iter(getattr(error, "orig", error).args), None)


def cause(error: Exception) -> str | None:
    code = _code(error)
    return _BY_CODE.get(code) if isinstance(code, int) else None


def tables(connection: "Connection") -> list[tuple[str | None, str]]:
    return [(schema, name) for schema, name in connection.exec_driver_sql(_TABLES) if schema not in _SYSTEM]


def _may_read_all_of(connection: "Connection", database: str) -> bool:
    """The server admits that a table is missing only to a user who could have read it.

    So its own rules answer for roles, wildcards, and a narrow grant that overrides a wide one.
    """
    from sqlalchemy import literal_column, select, table
    from sqlalchemy.exc import DBAPIError

    missing = table(f"unlearn_audit_{secrets.token_hex(8)}", schema=database)
    try:
        connection.execute(select(literal_column("1")).select_from(missing))
    except DBAPIError as error:
        return bool(_code(error) == _NO_SUCH_TABLE)
    return False


def left_out(url: "URL") -> str:
    """To name a database is to say that the store is that one. Without a name, `gaps` insists on all of them."""
    return "databases that the URL does not name and the audit's user cannot see" if url.database else ""


def gaps(connection: "Connection") -> Items:
    """Wherever the listing may be partial. A URL without a database stands for the whole server."""
    # These are the user's own grants and those of the roles in force.
    grants = [line for (line,) in connection.exec_driver_sql("SHOW GRANTS")]
    withdrawn = [line for line in grants if not line.startswith(("GRANT ", "SET DEFAULT ROLE "))]
    sees_all = any(map(_ON_EVERYTHING.match, grants)) and not withdrawn
    if sees_all:
        return
    if not connection.engine.url.database:
        fix = "grant SELECT ON *.* with no exception, or name one database in the URL"
        yield Where().unreadable(f"databases without a grant are hidden from the audit's user; {fix}")
    databases = [name for (name,) in connection.exec_driver_sql("SHOW DATABASES") if name not in _SYSTEM]
    for number, name in enumerate(databases, 1):
        if not _may_read_all_of(connection, name) or any(line.startswith("DENY ") for line in withdrawn):
            reason = "tables and columns without a grant are hidden from the audit's user; grant SELECT on all of it"
            yield Where().named("database", number, name).unreadable(reason)


def columns(connection: "Connection", schema: str | None, name: str) -> tuple[list[Any], int]:
    """What to select, invisible columns too, and how many columns of vectors that leaves out."""
    from sqlalchemy import column, func, literal_column, text

    query = f"SELECT column_name, data_type FROM information_schema.columns {_OF_TABLE} ORDER BY ordinal_position"
    selected: list[Any] = []
    vectors = 0
    for label, kind in connection.execute(text(query), {"schema": schema, "name": name}):
        if kind == "vector":
            vectors += 1
        elif _SHAPES.fullmatch(kind):
            selected.append(func.ST_AsText(column(label)).label(label))
        elif kind == "bit":
            selected.append((column(label) + 0).label(label))
        else:
            selected.append(column(label))
    return selected or [literal_column("NULL")], vectors


def primary_key(connection: "Connection", schema: str | None, name: str) -> list[str]:
    """SQLAlchemy would ask SHOW CREATE TABLE, which a grant on some columns does not allow."""
    from sqlalchemy import text

    query = f"""SELECT column_name FROM information_schema.statistics {_OF_TABLE}
                AND index_name = 'PRIMARY' ORDER BY seq_in_index"""
    return list(connection.scalars(text(query), {"schema": schema, "name": name}))


def _has_ended(connection: "Connection", schema: str | None, name: str) -> Any:
    """The condition that a row is history, or None if the table keeps none."""
    from sqlalchemy import column, func, text

    names = {"schema": schema, "name": name}
    kind = connection.scalar(text(f"SELECT table_type FROM information_schema.tables {_OF_TABLE}"), names)
    if kind != "SYSTEM VERSIONED":
        return None
    query = f"""SELECT column_name, data_type FROM information_schema.columns {_OF_TABLE}
                AND generation_expression = 'ROW END'"""
    label, kind = connection.execute(text(query), names).first() or ("row_end", "timestamp")
    # A current row ends at its type's highest value, which for a timestamp is 2038 or 2106, by the server's version.
    return column(label) < (_NO_LIMIT if kind == "bigint" else func.from_unixtime(2**31 - 1))


def read_history(connection: "Connection", schema: str | None, name: str, table_place: Where) -> Items:
    """The rows that MariaDB's system versioning kept when they were changed or deleted."""
    from sqlalchemy import select, table

    ended = _has_ended(connection, schema, name)
    if ended is None:
        return
    selected, _ = columns(connection, schema, name)
    key = set(primary_key(connection, schema, name))
    labels = [each.name for each in selected]
    source = table(name, schema=schema)
    query = select(*selected).select_from(source).with_hint(source, "FOR SYSTEM_TIME ALL").where(ended)
    with connection.execute(query.execution_options(yield_per=200)) as rows:
        in_key = [label for label in labels if label in key]
        for item in read_table(rows, labels, in_key, table_place.at("history"), read_blob):
            if isinstance(item, Document):
                item = item.model_copy(update={"remedy": "DELETE HISTORY FROM <table>"})
            yield item
