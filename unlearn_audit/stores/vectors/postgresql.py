"""pgvector's columns and arrays of floats; and the files of their tables and indexes, which keep deleted rows."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from unlearn_audit.stores.kinds import sql
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.servers import postgresql
from unlearn_audit.stores.vectors.rows import Holdings, NotSought, RawBytes, Wanted, gathered, guarded
from unlearn_audit.stores.vectors.sqlite import table_rows

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

_REMEDY = "run `VACUUM FULL` on the table, which also rebuilds its indexes"
_MAY_READ_FILES = "SELECT has_function_privilege('pg_read_binary_file(text, bigint, bigint, boolean)', 'EXECUTE')"
_FILES = """WITH own AS (SELECT * FROM pg_class
                         WHERE oid = format('%I.%I', CAST(:schema AS text), CAST(:name AS text))::regclass)
            SELECT c.relkind = 'i', pg_relation_filepath(c.oid) FROM pg_class c, own
            WHERE c.oid IN (own.oid, own.reltoastrelid)
            OR c.oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = own.oid) ORDER BY 1, c.oid"""
_READ = "SELECT pg_read_binary_file(:path, :start, :size, true)"
_BLOCK = 4 * 2**20
_ROWS_AT_ONCE = 500


def read(url: "URL", wanted: Wanted) -> Holdings:
    with sql.connect(url) as connection:
        for number, table in enumerate(sql.list_tables(connection), 1):
            where = sql.table_at(number, table)
            if wanted(where):
                yield from guarded(_read_table(connection, *table, where), where)


def _read_table(connection: "Connection", schema: str | None, name: str, where: Where) -> Holdings:
    from sqlalchemy import Text, cast, column, inspect, select, table, text

    sql.begin_read_only(connection)
    if not (of_vectors := postgresql.vector_columns(connection, schema, name)):
        return
    connection.exec_driver_sql("SET LOCAL extra_float_digits = 1")
    columns: list[Any] = postgresql.columns(connection, schema, name)[0]
    key = inspect(connection).get_pk_constraint(name, schema)["constrained_columns"]
    key = [label for label in key if label not in of_vectors]
    columns += [cast(column(label), Text).label(label) for label in of_vectors]
    query = select(*columns).select_from(table(name, schema=schema))
    with connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        yield from gathered(table_rows(rows, [each.name for each in columns], key, of_vectors, where), where)
    if not connection.exec_driver_sql(_MAY_READ_FILES).scalar():
        yield NotSought("deleted ones stay in its files, and the audit's role may not run `pg_read_binary_file`")
        return
    for is_index, path in connection.execute(text(_FILES), {"schema": schema, "name": name}).all():
        at = where.at("an index's file" if is_index else "its file")
        yield RawBytes(at, partial(_blocks, connection, path), _REMEDY)


def _blocks(connection: "Connection", path: str) -> Iterator[bytes]:
    """A large relation goes on in files that end in .1, .2 and so on."""
    from sqlalchemy import text

    segment = start = 0
    while True:
        asked = {"path": f"{path}.{segment}" if segment else path, "start": start, "size": _BLOCK}
        block = connection.execute(text(_READ), asked).scalar()
        if block is None:
            return
        yield bytes(block)
        segment, start = (segment, start + _BLOCK) if block else (segment + 1, 0)
