"""Where each ticket stands, by the ledger."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal

from unlearn_audit.evidence import ledger
from unlearn_audit.evidence.ledger import LedgerEntry
from unlearn_audit.schema.base import Record, Verdict


class TicketStatus(Record):
    ticket: str
    attempts: int
    outcome: Verdict | Literal["unfinished"] | None
    """Of its last attempt."""
    seen_since: bool
    """Whether its data, or something that may be it, was seen after that attempt."""
    last_entry: datetime | None
    purged: bool
    watched_until: date | None

    @property
    def in_words(self) -> str:
        outcome = f"its last attempt is {self.outcome}" if self.outcome else "it has no attempt"
        return f"{outcome}, and its data was seen since" if self.seen_since and self.outcome else outcome


def all_statuses() -> list[TicketStatus]:
    return [status_of(ticket, entries) for ticket, entries in ledger.by_ticket().items()]


def status_of(ticket: str, entries: Sequence[LedgerEntry]) -> TicketStatus:
    attempts = ledger.attempts_in(entries)
    last = attempts[-1] if attempts else None
    start = max((index for index, entry in enumerate(entries) if entry.event == "started"), default=0)
    watches = [entry for entry in entries if entry.event in ("watching", "unwatched")]
    return TicketStatus(
        ticket=ticket,
        attempts=len(attempts),
        outcome=last.outcome if last else None,
        seen_since=any(each.event == "seen" and (not last or each.attempt != last.number) for each in entries[start:]),
        last_entry=entries[-1].time if entries else None,
        purged=any(entry.event == "purged" for entry in entries),
        watched_until=watches[-1].until if watches else None,
    )
