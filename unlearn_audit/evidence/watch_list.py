"""`watch.sqlite` in the home folder: a row for each purged ticket that is still watched.

    watched(ticket, until, sealed)

`sealed` is encrypted under `watch.key`, and tied to its ticket and date. It holds the number of marks as four bytes,
the marks as eight bytes each, and a `WatchedTicket` as JSON. Numbers are little-endian. A deleted row is overwritten.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unlearn_audit.errors import AuditError, InputError
from unlearn_audit.evidence.home import home_folder
from unlearn_audit.evidence.keys import TicketKey, watch_key
from unlearn_audit.schema.watching import WatchedTicket

FORMAT = 1
_RESTORE = "Restore the whole home folder from a backup."


class WatchRow(NamedTuple):
    ticket: str
    until: date
    marks: Collection[int]
    entry: WatchedTicket


@dataclass(frozen=True, repr=False)
class WatchList:
    tickets: list[str]
    marks: NDArray[np.uint64]
    owners: NDArray[np.intp]
    """For each mark, its ticket's index."""
    entries: list[bytes]
    """Parsed only when a mark is met."""

    def entry(self, index: int) -> WatchedTicket:
        return WatchedTicket.model_validate_json(self.entries[index])


def today() -> date:
    return datetime.now(UTC).date()


def keep(rows: Iterable[WatchRow]) -> None:
    """Each takes the place of what its ticket had."""
    key = watch_key(create=False)
    with _opened() as connection:
        connection.executemany("REPLACE INTO watched VALUES (?, ?, ?)", (_sealed(row, key) for row in rows))


def row_of(ticket: str) -> WatchRow | None:
    for until, sealed in _select("until, sealed", "WHERE ticket = ?", ticket):
        marks, entry = _unsealed(ticket, until, sealed, watch_key(create=False))
        listed = np.frombuffer(marks, "<u8").tolist()
        return WatchRow(ticket, date.fromisoformat(until), listed, WatchedTicket.model_validate_json(entry))
    return None


def has(ticket: str) -> bool:
    return bool(list(_select("1", "WHERE ticket = ?", ticket)))


def is_empty() -> bool:
    return not list(_select("1", "LIMIT 1"))


def load() -> WatchList:
    tickets, marks, entries = [], [], []
    key = None
    for ticket, until, sealed in _select("ticket, until, sealed"):
        key = key or watch_key(create=False)
        its_marks, entry = _unsealed(ticket, until, sealed, key)
        tickets.append(ticket)
        marks.append(its_marks)
        entries.append(entry)
    owners = np.repeat(np.arange(len(tickets)), [len(each) // 8 for each in marks])
    return WatchList(tickets, np.frombuffer(b"".join(marks), "<u8").astype(np.uint64), owners, entries)


def due() -> list[str]:
    """The tickets whose date has come."""
    return [ticket for (ticket,) in _select("ticket", "WHERE until <= ?", today().isoformat())]


def destroy(tickets: Iterable[str]) -> None:
    if _path().exists():
        with _opened() as connection:
            connection.executemany("DELETE FROM watched WHERE ticket = ?", ([ticket] for ticket in tickets))


def altered(how: str) -> InputError:
    return InputError(f"The watch list was altered or damaged: {how}.", file=_path(), fix=_RESTORE)


def _sealed(row: WatchRow, key: TicketKey) -> tuple[str, str, bytes]:
    marks = np.array(sorted(row.marks), "<u8").tobytes()
    entry = row.entry.model_dump_json().encode()
    until = row.until.isoformat()
    content = len(row.marks).to_bytes(4, "little") + marks + entry
    return row.ticket, until, key.encrypt(content, f"watch {until} {row.ticket}".encode())


def _unsealed(ticket: str, until: str, sealed: bytes, key: TicketKey) -> tuple[bytes, bytes]:
    try:
        content = key.decrypt(sealed, f"watch {until} {ticket}".encode())
    except (AuditError, TypeError):
        raise altered("a row is not the one that was written under watch.key") from None
    end = 4 + 8 * int.from_bytes(content[:4], "little")
    return content[4:end], content[end:]


def _select(columns: str, condition: str = "", *values: str) -> Iterator[Any]:
    if _path().exists():
        with _opened() as connection:
            yield from connection.execute(f"SELECT {columns} FROM watched {condition}", values)


def _path() -> Path:
    return home_folder() / "watch.sqlite"


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    if not _path().exists():
        _path().touch(mode=0o600)
    try:
        with closing(sqlite3.connect(_path(), timeout=60)) as connection, connection:
            connection.execute("PRAGMA secure_delete = ON")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise InputError(f"Its format is {version}.", file=_path(), fix="Upgrade unlearn-audit.")
            if not version:
                connection.execute(
                    "CREATE TABLE IF NOT EXISTS watched (ticket TEXT PRIMARY KEY, until TEXT, sealed BLOB)"
                )
                connection.execute(f"PRAGMA user_version = {FORMAT}")
            yield connection
    except sqlite3.OperationalError:
        problem = "The watch list cannot be read or written."
        raise InputError(problem, file=_path(), fix="Check that the disk has room, and no program holds it.") from None
    except sqlite3.Error:
        raise altered("it is no SQLite file") from None
