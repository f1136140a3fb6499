"""SQLite files: every table, then the raw bytes, where deleted rows linger."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.rows import read_table
from unlearn_audit.stores.formats.text import BLOCK, read_bytes, read_raw, to_text
from unlearn_audit.stores.full_text import full_text_indexes, read_full_text
from unlearn_audit.stores.places import CannotRead, Items, Where, as_residue
from unlearn_audit.stores.records import BlobReader

MAGIC = b"SQLite format 3\0"
SIDE_FILES = ("-wal", "-journal")
_WAL_MAGIC = (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
_WAL_MODE = b"\2\2"


def connect(path: Path) -> sqlite3.Connection:
    """Creates and changes nothing."""
    if not path.is_file():
        raise CannotRead("its database file does not exist")
    with path.open("rb") as file:
        # Even a read-only connection creates the side files of a database in WAL mode. With none, nobody has it open.
        at_rest = file.read(20)[18:] == _WAL_MODE and not Path(f"{path.resolve()}-wal").exists()
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable={int(at_rest)}", uri=True, timeout=30)
    return _prepared(connection)


def _prepared(connection: sqlite3.Connection) -> sqlite3.Connection:
    connection.text_factory = lambda data: to_text(data.replace(b"\0", b" "))
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection


def table_names(connection: sqlite3.Connection) -> list[str]:
    """Less virtual tables, whose contents are in ordinary ones, and whose modules may be missing here."""
    return [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")]


def read_sqlite_table(connection: sqlite3.Connection, name: str, where: Where, read_blob: BlobReader) -> Items:
    key = [column for (column,) in connection.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [name])]
    quoted = name.replace('"', '""')
    cursor = connection.execute(f'SELECT * FROM "{quoted}"')
    yield from read_table(cursor, [column[0] for column in cursor.description], key, where, read_blob)


def _read_tables(connection: sqlite3.Connection, entry: Entry) -> Items:
    shadows = {name for index in full_text_indexes(connection) for name in index.shadows}
    for number, name in enumerate(table_names(connection), 1):
        # SQLite's own statistics are not records. The raw bytes cover them.
        if not name.startswith("sqlite_") and name not in shadows:
            where = entry.where.named("table", number, name)
            declared = connection.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [name])
            yield where.document(references=declared.fetchall())
            yield from where.guard(read_sqlite_table(connection, name, where, entry.read_blob), "it is damaged")
    yield from read_full_text(connection, entry.where)
    entry.stream.seek(0)
    if shadows and _has_used_free_pages(entry.random_access()):
        yield entry.where.unreadable("its free pages may hold pieces of a full-text index; run `VACUUM`")


def _page_size(header: bytes) -> int:
    return 2**16 if header[16:18] == b"\0\1" else int.from_bytes(header[16:18])


def _has_used_free_pages(stream: IO[bytes]) -> bool:
    """Terms are stored with their shared beginnings cut off, so a search of the raw bytes would miss them."""
    header = stream.read(40)
    size = _page_size(header)

    def page(number: int) -> bytes:
        stream.seek((number - 1) * size)
        return stream.read(size)

    trunk, seen = int.from_bytes(header[32:36]), set()
    while trunk and trunk not in seen:
        seen.add(trunk)
        data = page(trunk)
        trunk, count = int.from_bytes(data[:4]), min(int.from_bytes(data[4:8]), size // 4)
        if any(page(int.from_bytes(data[at : at + 4])).strip(b"\0") for at in range(8, 8 + 4 * count, 4)):
            return True
    return False


def pages(stream: IO[bytes]) -> Iterator[bytes]:
    """Less the four bytes that start a page: on an overflow page they are a pointer, in the middle of the text."""
    head = stream.read(32)
    if head.startswith(_WAL_MAGIC):
        size, skipped = int.from_bytes(head[8:12]) + 24, 28
    else:
        size, skipped = (int.from_bytes(head[16:18]), 4) if head.startswith(MAGIC) else (BLOCK, 0)
        stream.seek(0)
    size = min(size, BLOCK) if size >= 512 else 2**16
    for block in iter(partial(stream.read, BLOCK // size * size), b""):
        yield b"".join(block[start + skipped : start + size] for start in range(0, len(block), size))


def read_residue(path: Path, where: Where) -> Items:
    for suffix in ("", *SIDE_FILES):
        if (file := Path(f"{path.resolve()}{suffix}")).is_file():
            with file.open("rb") as stream:
                yield from as_residue(read_bytes(pages(stream), where.at(f"its {suffix} file") if suffix else where))


def read_side_file(entry: Entry) -> Items:
    """A WAL or journal with no database beside it, as in an archive."""
    return as_residue(read_bytes(pages(entry.stream), entry.where) if entry.name.endswith("-wal") else read_raw(entry))


def _read_live(entry: Entry) -> Items:
    if entry.path:
        size, header = entry.path.stat().st_size, entry.head()
        connection = connect(entry.path)
    else:
        data = entry.whole()
        size, header = len(data), Head(data[:100])
        connection = sqlite3.connect(":memory:")
        connection.deserialize(data[:18] + b"\1\1" + data[20:])  # A database in memory cannot be in WAL mode.
        _prepared(connection)
    with closing(connection):
        yield from _read_tables(connection, entry)
    if size and size % _page_size(header):  # SQLite fills a last page up with zeros, or ignores it, in silence.
        raise CannotRead("it is cut short, or has bytes after its last page")


def read_sqlite(entry: Entry) -> Items:
    yield from entry.where.guard(_read_live(entry), "it is damaged, encrypted or locked")
    if entry.path:
        yield from read_residue(entry.path, entry.where)
    else:
        entry.stream.seek(0)
        yield from as_residue(read_bytes(pages(entry.stream), entry.where))


def recognises(name: str, head: Head) -> bool:
    return head.startswith((MAGIC, *_WAL_MAGIC))


def read(entry: Entry) -> Items:
    return read_sqlite(entry) if entry.head().startswith(MAGIC) else read_side_file(entry)
