"""Destroying a ticket's key, so that a kill at any point is on record and a second run finishes the job."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from unlearn_audit.audit import watches
from unlearn_audit.audit.statuses import status_of
from unlearn_audit.audit.watches import Watch
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import keys, ledger, watch_list
from unlearn_audit.inputs.ticket_table import read_ticket_ids


@dataclass(frozen=True)
class Purged:
    label: str
    watched: tuple[str, ...] = ()
    """The fields of which digests are kept."""
    not_watched: tuple[str, ...] = ()
    """Those of its unguessable values that `watch` could not find."""
    problem: InputError | None = None
    """Why it was not purged."""


def purge(ticket: str, watch: Watch | None = None) -> Purged:
    """On a ticket that is purged and still watched, it ends the watch, or with `watch` gives it another date."""
    is_watched = watch_list.has(ticket)
    has_key = keys.holds_key(ticket)
    if not has_key and not keys.is_purged(ticket):
        raise InputError("This home folder holds no key for that ticket.", fix="Check its spelling with `history`.")
    is_done = not has_key and any(entry.event == "purged" for entry in ledger.entries(ticket))
    if is_done and not is_watched:
        raise InputError("That ticket is purged already.", fix="`history` says when.")
    watched, not_watched = watches.begin(ticket, watch) if watch else ((), ())
    if has_key:
        _announce_and_destroy(ticket)
    if is_watched and not watch:
        watches.end([ticket])
    if not is_done:
        ledger.record_purge(ticket)
    return Purged(ticket, watched, not_watched)


def purge_passed(table: Path, watch: Watch | None) -> Iterator[Purged]:
    """Only the tickets whose PASS stands: the others still need their evidence. One that is purged is left as it is."""
    tickets, refused = read_ticket_ids(table)
    yield from (Purged(each.label, problem=each.error) for each in refused)
    entries = ledger.by_ticket()
    for listed in tickets:
        status = status_of(listed.ticket, entries.get(listed.ticket, []))
        try:
            if status.purged:
                yield Purged(listed.label)
            elif status.outcome == "PASS" and not status.seen_since:
                yield purge(listed.ticket, watch)
            else:
                fix = "Certify it first. To purge it as it is, name it alone."
                raise InputError(f"It has no PASS that stands: {status.in_words}.", fix=fix)
        except InputError as error:
            yield Purged(listed.label, problem=error)


def _announce_and_destroy(ticket: str) -> None:
    try:
        ledger.announce_purge(ticket)
    except InputError as error:  # a damaged ledger is no reason to keep a person's data
        keys.destroy_ticket_key(ticket)
        problem = f"{error.problem} The ticket's key is destroyed, and the ledger does not say so."
        raise InputError(problem, fix=error.fix, file=error.file, place=error.place) from None
    keys.destroy_ticket_key(ticket)
