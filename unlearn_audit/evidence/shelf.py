"""The finished parts of a ticket's store searches, in an SQLite file in the ticket's folder, which `purge` empties.

A row is the HMAC of a part's name, and what the part gave, encrypted. The proof that the part is unchanged is the
ciphertext's context: it is not stored, and under any other proof the row does not decrypt.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from unlearn_audit.errors import AuditError
from unlearn_audit.evidence.keys import ticket_folder, ticket_key


class TicketShelf:
    """It only saves time. If it is damaged, locked or on a full disk, parts are simply searched again."""

    def __init__(self, ticket: str) -> None:
        self._key = ticket_key(ticket, create=False)
        self._connection: sqlite3.Connection | None = None
        with suppress(sqlite3.Error):
            self._connection = sqlite3.connect(ticket_folder(ticket) / "parts.sqlite")
            self._connection.execute("PRAGMA synchronous = OFF")
            self._connection.execute("CREATE TABLE IF NOT EXISTS parts (name TEXT PRIMARY KEY, sealed BLOB)")

    def get(self, name: bytes, proof: bytes) -> bytes | None:
        if self._connection:
            with suppress(sqlite3.Error, AuditError, TypeError):
                rows = self._connection.execute("SELECT sealed FROM parts WHERE name = ?", [self._key.hmac(name)])
                for (sealed,) in rows.fetchall():
                    return self._key.decrypt(sealed, proof + name)
        return None

    def put(self, entries: Iterable[tuple[bytes, bytes, bytes]]) -> None:
        rows = [(self._key.hmac(name), self._key.encrypt(data, proof + name)) for name, proof, data in entries]
        if self._connection:
            with suppress(sqlite3.Error), self._connection:
                self._connection.executemany("REPLACE INTO parts VALUES (?, ?)", rows)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
