"""What is kept of a purged ticket that is still watched. It is pseudonymous data, and is stored encrypted."""

from typing import Literal

from unlearn_audit.schema.base import Record

WatchedKind = Literal["email", "phone", "identifier", "text"]


class WatchedValue(Record):
    field: str
    kind: WatchedKind
    digests: tuple[str, ...]
    """An HMAC of each way to write it."""


class Dismissal(Record):
    """A reviewer's word that one record, as it then read, is not the subject's."""

    record: str
    reviewer: str
    reason: str


class WatchedTicket(Record):
    format: Literal[1] = 1
    ground: str
    values: tuple[WatchedValue, ...]
    exempt: tuple[tuple[str, str], ...] = ()
    """Each store, and a field that it may lawfully keep."""
    dismissals: tuple[Dismissal, ...] = ()
