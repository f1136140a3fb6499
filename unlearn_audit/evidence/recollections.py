"""What a ticket's attempts found, kept encrypted in the home folder so that a new folder is no fresh start."""

from typing import Literal

from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.evidence.keys import TicketKey, ticket_folder
from unlearn_audit.schema.base import Record
from unlearn_audit.schema.request import Remedy
from unlearn_audit.schema.result import Finding
from unlearn_audit.schema.traces import Probe


class Recollection(Record):
    """The findings that one attempt made itself, and the state of the system when it made them."""

    format: Literal[1] = 1
    attempt: int
    names: dict[str, str]
    """By subject id, which another request may number differently."""
    values: dict[str, str]
    """The value that each finding recovered, by finding id."""
    findings: tuple[Finding, ...]
    probes: tuple[Probe, ...]
    model_digest: str | None
    agent_hmac: str
    remedies: tuple[Remedy, ...]


def keep(ticket: str, recollection: Recollection, key: TicketKey) -> None:
    sealed = key.encrypt(recollection.model_dump_json().encode(), b"recollection")
    write_atomically(ticket_folder(ticket) / f"attempt-{recollection.attempt}.bin", sealed, private=True)


def recall(ticket: str, key: TicketKey) -> list[Recollection]:
    """The latest first."""
    paths = ticket_folder(ticket).glob("attempt-*.bin")
    found = [Recollection.model_validate_json(key.decrypt(path.read_bytes(), b"recollection")) for path in paths]
    return sorted(found, key=lambda recollection: -recollection.attempt)
