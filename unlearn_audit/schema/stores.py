"""Stores to search in full, and what comes out of them."""

from typing import Literal

from unlearn_audit.schema.base import LocalPath, Record, Text


class FilesStoreSpec(Record):
    name: Text
    type: Literal["files"]
    source: LocalPath
    check: Text | None = None
    """Text that the store is known to hold: its control, where it holds no retained subject."""


StoreSpec = FilesStoreSpec


class Document(Record):
    """One record: a row, a message, a stretch of a file. What stands in one document belongs together."""

    text: str
    place: str = ""
    """Where it is, safe to print: "table orders, row 12"."""
    locator: str = ""
    """Where it is, in full. It may be personal data (a file's name, a key), so it is searched and never printed."""
    residue: bool = False
    """From a database file's raw bytes, and not from anything that a query returns."""


class Unreadable(Record):
    place: str
    reason: str
    """Safe to print, like `place`."""
    locator: str = ""


class StoreSearch(Record):
    """The outcome of reading a whole store once."""

    records: int
    matches: tuple[Document, ...] = ()
    """The documents whose text or locator holds a name or fact of a subject to forget."""
    unreadable: tuple[Unreadable, ...] = ()
    control_found: bool
    """Whether it held a retained subject, or the text of its `check`."""
