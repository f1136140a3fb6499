"""Destroying a ticket's key, so that a kill at any point is on record and a second run finishes the job."""

from unlearn_audit.errors import InputError
from unlearn_audit.evidence import keys, ledger


def purge(ticket: str) -> None:
    if keys.holds_key(ticket):
        _announce_and_destroy(ticket)
    elif not keys.is_purged(ticket):
        raise InputError("This home folder holds no key for that ticket.", fix="Check its spelling with `history`.")
    elif any(entry.event == "purged" for entry in ledger.entries(ticket)):
        raise InputError("That ticket is purged already.", fix="`history` says when.")
    ledger.record_purge(ticket)


def _announce_and_destroy(ticket: str) -> None:
    try:
        ledger.announce_purge(ticket)
    except InputError as error:  # a damaged ledger is no reason to keep a person's data
        keys.destroy_ticket_key(ticket)
        problem = f"{error.problem} The ticket's key is destroyed, and the ledger does not say so."
        raise InputError(problem, fix=error.fix, file=error.file, place=error.place) from None
    keys.destroy_ticket_key(ticket)
