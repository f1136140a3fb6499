"""What has happened before the command that is killed, and what is true of each ticket while it runs."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks.soak.commands import Terminal
from benchmarks.soak.shop import PEOPLE, Shop

Leak = Literal["model", "store", None]
OUT, EARLIER = "runs", "earlier"
WATCH = ("--watch-until", "2099-01-01", "--ground", "To stop a re-import")


@dataclass(frozen=True)
class Situation:
    name: str
    command: Literal["certify", "batch", "purge"]
    leaks: dict[str, Leak]
    """The command's tickets, and where each leaks now."""
    earlier: tuple[dict[str, Leak], ...] = ()
    """The same for each earlier run. With none, the home folder is new."""
    options: tuple[str, ...] = ()

    @property
    def is_table(self) -> bool:
        return len(self.leaks) > 1

    def failed_before(self, ticket: str) -> bool:
        """A leak from a served model stands until a remedy is recorded, and none is."""
        return any(run[ticket] == "model" for run in self.earlier)

    def must_fail(self, ticket: str) -> bool:
        return bool(self.leaks[ticket]) or self.failed_before(ticket)

    def certify(self, shop: Shop, out: str) -> list[object]:
        if self.is_table:
            return ["certify", shop.folder / "system.yaml", "--tickets", shop.folder / "tickets.csv", "--out", out]
        (ticket,) = self.leaks
        return ["certify", shop.folder / f"{ticket}.yaml", "--out", f"{out}/{ticket}"]

    def to_kill(self, shop: Shop) -> list[object]:
        if self.command != "purge":
            return self.certify(shop, OUT)
        which = ["--tickets", shop.folder / "tickets.csv"] if self.is_table else list(self.leaks)
        return ["purge", *which, *self.options, "--yes"]


def _one(leak: Leak) -> dict[str, Leak]:
    return {"PRIV-1": leak}


def _three(*leaks: Leak) -> dict[str, Leak]:
    return dict(zip(PEOPLE, leaks, strict=True))


_CLEAN, _MODEL = _one(None), _one("model")
AFTER_A_FAIL = Situation("a quiet model, after a FAIL", "certify", _CLEAN, (_MODEL,))
TO_BE_WATCHED = Situation("a ticket that passed, to be watched", "purge", _CLEAN, (_CLEAN,), WATCH)
SITUATIONS = [
    Situation("a leak from the model, after a PASS", "certify", _MODEL, (_CLEAN,)),
    AFTER_A_FAIL,
    Situation("a leak in the stores, in a new home", "certify", _one("store")),
    Situation("a clean shop, in a new home", "certify", _CLEAN),
    Situation("two leaks and a clean ticket, in a new home", "batch", _three("model", "store", None)),
    Situation("a new leak and an old one", "batch", _three(None, None, "model"), (_three("model", None, None),)),
    Situation("a ticket that passed and then failed", "purge", _CLEAN, (_CLEAN, _MODEL)),
    TO_BE_WATCHED,
    Situation("a table with a failed ticket", "purge", _three(None, None, None), (_three("model", None, None),), WATCH),
]


class Stage:
    """A situation, played up to the command that is killed. `reset` goes back to that point."""

    def __init__(self, situation: Situation, shop: Shop, terminal: Terminal, saved: Path) -> None:
        self.situation, self.shop, self.terminal, self._saved = situation, shop, terminal, saved
        self.without_markers: set[tuple[Path, bytes]] = set()
        """The files that need no second search, by path and digest."""
        shutil.rmtree(terminal.folder, ignore_errors=True)
        terminal.folder.mkdir()
        for number, leaks in enumerate(situation.earlier):
            self.set_leaks(leaks)
            ending = terminal.run(*situation.certify(shop, OUT))
            assert ending.code == int(any(leaks.values())), ending.printed
            if not number:  # as a pipeline keeps its certificates
                shutil.copytree(terminal.folder / OUT, terminal.folder / EARLIER)
        shutil.copytree(terminal.folder, saved)

    def reset(self) -> None:
        shutil.rmtree(self.terminal.folder)
        shutil.copytree(self._saved, self.terminal.folder)
        self.set_leaks(self.situation.leaks)

    def set_leaks(self, leaks: dict[str, Leak]) -> None:
        self.shop.stock({ticket for ticket, leak in leaks.items() if leak == "store"})
        self.shop.leaking = {ticket for ticket, leak in leaks.items() if leak == "model"}
        self.shop.first_leak.clear()

    def saved_key(self, ticket: str) -> bytes:
        (path,) = self._saved.glob(f"home/tickets/{ticket}-*/ticket.key")
        return path.read_bytes().strip()
