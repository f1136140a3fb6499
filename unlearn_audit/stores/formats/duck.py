"""DuckDB files: every table and the catalogue's text, then the raw bytes of a file that may hold more than those.

No view, macro or generated column is evaluated, and the engine can reach no other file, extension or host.
"""

import io
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.text import read_raw
from unlearn_audit.stores.libraries import require
from unlearn_audit.stores.places import CannotRead, Items, Where, as_residue, with_remedy
from unlearn_audit.stores.records import read_record

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SIGNATURE = re.compile(rb".{8}DUCK", re.S)
_REMEDY = "copy what is live to a new file with DuckDB's `COPY FROM DATABASE old TO new`, and delete the old file"
_CHANGED = f"deleted or replaced values may lie compressed in it, where they cannot be read; {_REMEDY}"
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": "512MB",
    "threads": 1,
}
_CATALOGUE = {
    "schemas": "schema_name, comment",
    "tables": "sql, comment",
    "columns": "comment",
    "views": "sql, comment",
    "indexes": "sql, comment",
    "sequences": "sql, comment",
    "types": "type_name, labels, comment",
    "functions": "function_name, macro_definition, comment",
}
# The two headers take turns, and each has the number of its checkpoint after a checksum.
_CHECKPOINT_NUMBERS = (slice(4104, 4112), slice(8200, 8208))


def recognises(name: str, head: Head) -> bool:
    return _SIGNATURE.match(head) is not None and not head.is_text


def _quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, 2 * mark) + mark


def _in_memory(data: bytes) -> Any:
    """A file system with one file, for a database that came out of an archive or a bucket."""
    from fsspec import AbstractFileSystem

    class OneFile(AbstractFileSystem):
        protocol, cachable = "held", False

        def info(self, path: str, **_: Any) -> dict[str, Any]:
            if path.endswith(".wal"):
                raise FileNotFoundError(path)
            return {"name": path, "size": len(data), "type": "file"}

        def _open(self, path: str, *_: Any, **__: Any) -> io.BytesIO:
            self.info(path)
            return io.BytesIO(data)

    return OneFile()


def _attach(connection: "DuckDBPyConnection", entry: Entry) -> None:
    import duckdb

    if not entry.path:
        connection.register_filesystem(_in_memory(entry.whole()))
        entry.stream.seek(0)
    address = str(entry.path.resolve()) if entry.path else "held://store"
    file, log = _quoted(address, "'"), _quoted(f"{address}.wal", "'")
    # Shut off first, since attaching replays the log. The store is never made the default database, where its
    # macros would shadow the functions that are called here.
    connection.execute(f"SET allowed_paths = [{file}, {log}]; SET enable_external_access = false")
    try:
        connection.execute(f"ATTACH {file} AS store (READ_ONLY, TYPE duckdb)")
    except duckdb.Error:
        raise CannotRead("it is damaged, encrypted, from a newer DuckDB, or open in a program that writes") from None


def _read_table(connection: "DuckDBPyConnection", oid: int, table: str, where: Where, entry: Entry) -> Items:
    from unlearn_audit.stores.record_batches import read_batches

    query = "SELECT column_name FROM duckdb_columns() WHERE table_oid = ? AND NOT is_generated ORDER BY column_index"
    columns = ", ".join(_quoted(name) for (name,) in connection.execute(query, [oid]).fetchall())
    batches = connection.sql(f"SELECT {columns} FROM {table}").to_arrow_reader(2048)
    yield from read_batches(batches, where, entry.read_blob, picker=entry.picker)


def _read_database(connection: "DuckDBPyConnection", entry: Entry, written_once: bool) -> Items:
    """Deleted rows stay in their row group, and a later checkpoint leaves old values where no query reaches."""
    for kind, columns in _CATALOGUE.items():
        query = f"SELECT {columns} FROM duckdb_{kind}() WHERE database_name = 'store'"
        for row in connection.execute(query).fetchall():
            if any(row):
                yield from read_record(list(row), entry.where.at("catalogue"))
    query = "SELECT table_oid, schema_name, table_name, estimated_size FROM duckdb_tables()"
    unused = connection.execute("SELECT sum(free_blocks) FROM pragma_database_size()").fetchall()[0][0]
    for number, (oid, schema, name, stored) in enumerate(connection.execute(query).fetchall(), 1):
        table, where = f"store.{_quoted(schema)}.{_quoted(name)}", entry.where.named("table", number, name)
        yield from where.guard(_read_table(connection, oid, table, where, entry), "it is damaged")
        unused += stored - connection.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0]
    if unused or not written_once:
        yield entry.where.unreadable(_CHANGED)
        yield from with_remedy(as_residue(read_raw(entry)), _REMEDY)


def read(entry: Entry) -> Items:
    require("pyarrow")
    import duckdb

    head = entry.head()
    checkpoints = max(int.from_bytes(head[place], "little") for place in _CHECKPOINT_NUMBERS)
    logged = entry.path is not None and Path(f"{entry.path.resolve()}.wal").exists()
    with duckdb.connect(config=_SETTINGS) as connection:
        _attach(connection, entry)
        yield from _read_database(connection, entry, written_once=checkpoints <= 1 and not logged)
