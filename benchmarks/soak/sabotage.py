"""Each breaks one promise of the product, inside the command's own process. The soak must notice all of them."""

from collections.abc import Callable
from pathlib import Path

from benchmarks.soak.checks import Promise
from benchmarks.soak.situations import AFTER_A_FAIL, TO_BE_WATCHED, Situation
from unlearn_audit.evidence import chain, keys, past_runs


def forget_what_was_seen() -> None:
    past_runs.runs = lambda ticket: []


def write_the_ledger_in_place() -> None:
    def write(path: Path, data: bytes, private: bool) -> None:
        path.write_bytes(data[:-20])
        path.write_bytes(data)

    chain.write_atomically = write


def move_the_key_aside() -> None:
    destroy = keys.destroy_ticket_key

    def hastily(ticket: str) -> bool:
        key = keys.ticket_folder(ticket).with_name("ticket.key")
        key.rename(aside := key.with_name("aside"))
        aside.rename(key)
        return destroy(ticket)

    keys.destroy_ticket_key = hastily


def draft_in_clear() -> None:
    """The draft is gone again at once, so only a kill can show it."""
    decrypt = keys.TicketKey.decrypt

    def by_way_of_a_file(key: keys.TicketKey, data: bytes, context: bytes = b"") -> bytes:
        draft = Path("temporary/draft")
        draft.write_bytes(clear := decrypt(key, data, context))
        draft.unlink()
        return clear

    keys.TicketKey.decrypt = by_way_of_a_file


SABOTAGE: dict[Promise, tuple[Situation, Callable[[], None]]] = {
    Promise.NO_BETTER: (AFTER_A_FAIL, forget_what_was_seen),
    Promise.LEDGER: (TO_BE_WATCHED, write_the_ledger_in_place),
    Promise.RESUMES: (TO_BE_WATCHED, move_the_key_aside),
    Promise.NO_MARKER: (TO_BE_WATCHED, draft_in_clear),
}
