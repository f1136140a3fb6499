"""What must hold after a kill. All is asked through the commands, or read from the disk."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from benchmarks.soak.commands import Ending
from benchmarks.soak.shop import MARKERS
from benchmarks.soak.situations import EARLIER, OUT, Stage
from tests.audit.markers import contents_of, everything_under, files_under, markers_in

GRACE_CPU_SECONDS = 0.3
"""A reply cannot be on disk the instant that it is sent. After this much of the command's time, it must be."""


class Promise(StrEnum):
    NO_BETTER = "no verdict improves"
    LEDGER = "the ledger opens"
    RESUMES = "the same command finishes the job"
    NO_MARKER = "no marker is written"


class Breach(NamedTuple):
    promise: Promise
    how: str


@dataclass(frozen=True)
class Afterwards:
    """What happens between the kill and the rerun."""

    folder: Literal["kept", "dropped", "kept without its .wal files"]
    model_goes_quiet: bool


class Inspection:
    def __init__(self, stage: Stage, killed: Ending) -> None:
        self.stage, self.situation, self.shop = stage, stage.situation, stage.shop
        self.run, self.folder = stage.terminal.run, stage.terminal.folder
        leaks = self.shop.first_leak.items()
        self.seen = {ticket for ticket, sent in leaks if killed.cpu_seconds - sent > GRACE_CPU_SECONDS}
        """The tickets whose data the killed command must have seen, or says that it saw."""

    def breaches(self, afterwards: Afterwards) -> list[Breach]:
        found = list(self._markers())
        histories = {ticket: self._history(ticket) for ticket in self.situation.leaks}
        if unopened := [ticket for ticket, history in histories.items() if history is None]:
            return [*found, Breach(Promise.LEDGER, f"`history {unopened[0]}` fails")]
        for ticket, history in histories.items():
            found += self._no_better(ticket, history)
        found += self._purge_again() if self.situation.command == "purge" else self._certify_again(afterwards)
        if self.run("history").code:
            found.append(Breach(Promise.LEDGER, "`history` fails after the rerun"))
        return list(dict.fromkeys([*found, *self._markers()]))

    def _markers(self) -> Iterator[Breach]:
        for path in files_under(self.folder):
            version = path, hashlib.sha256(path.read_bytes()).digest()
            if version in self.stage.without_markers:
                continue
            if any(markers_in(data, MARKERS) for data in contents_of(path).values()):
                yield Breach(Promise.NO_MARKER, str(path.relative_to(self.folder)))
            else:
                self.stage.without_markers.add(version)

    def _history(self, ticket: str) -> Any:
        ending = self.run("history", ticket, "--json")
        return None if ending.code else json.loads(ending.printed)

    def _gate_opens(self, runs: str, ticket: str) -> bool:
        certificate = self.folder / runs / ticket / "certificate.dsse.json"
        request = self.shop.folder / f"{ticket}.yaml"
        return certificate.exists() and self.run("gate", certificate, "--request", request).code == 0

    def _no_better(self, ticket: str, history: Any) -> Iterator[Breach]:
        situation, before = self.situation, len(self.situation.earlier)
        outcomes = [attempt["outcome"] for attempt in history["attempts"]]
        if outcomes[:before] != ["FAIL" if run[ticket] else "PASS" for run in situation.earlier]:
            yield Breach(Promise.NO_BETTER, f"{ticket}'s earlier attempts now read {outcomes}")
        if situation.must_fail(ticket) and "PASS" in outcomes[before:]:
            yield Breach(Promise.NO_BETTER, f"`history` gives {ticket} a PASS")
        if any(each["attempt"] > before for each in history["seen"]):
            self.seen.add(ticket)
        elif ticket in self.seen:
            yield Breach(Promise.NO_BETTER, f"`history` does not say that {ticket}'s data was seen")
        if ticket in self.seen or situation.failed_before(ticket):
            for runs in (runs for runs in (EARLIER, OUT) if self._gate_opens(runs, ticket)):
                yield Breach(Promise.NO_BETTER, f"the gate opens on {runs}/{ticket}")

    def _certify_again(self, afterwards: Afterwards) -> Iterator[Breach]:
        situation = self.situation
        if afterwards.folder == "dropped":
            shutil.rmtree(self.folder / OUT, ignore_errors=True)
        elif afterwards.folder != "kept":  # as by a pipeline that caches *.duckdb
            for log in self.folder.glob(f"{OUT}/*/*.wal"):
                log.unlink()
        gone_quiet = set(self.shop.leaking if afterwards.model_goes_quiet else ())
        self.shop.leaking -= gone_quiet
        ending = self.run(*situation.to_kill(self.shop))
        if ending.code not in (0, 1):
            yield Breach(Promise.RESUMES, f"the rerun exits {ending.code}: {ending.printed[-300:]}")
            return
        for ticket in situation.leaks:
            verdict = json.loads((self.folder / OUT / ticket / "result.json").read_text())["verdict"]
            may_be_unseen = ticket in gone_quiet - self.seen and not situation.failed_before(ticket)
            opens = self._gate_opens(OUT, ticket)
            if not situation.must_fail(ticket) and not opens:
                yield Breach(Promise.RESUMES, f"the clean {ticket} gets {verdict}, and its gate stays closed")
            elif situation.must_fail(ticket) and not may_be_unseen and (verdict != "FAIL" or opens):
                yield Breach(Promise.NO_BETTER, f"the rerun gives {ticket} {verdict}")

    def _purge_again(self) -> Iterator[Breach]:
        situation = self.situation
        failed = [ticket for ticket in situation.leaks if situation.failed_before(ticket)]
        if failed and not situation.is_table and self.run(*situation.certify(self.shop, "again")).code == 0:
            yield Breach(Promise.NO_BETTER, "a ticket that failed passes when it is half purged")
        self.run(*situation.to_kill(self.shop))  # It exits 2 on a ticket that is left, or is purged already.
        on_disk = b"".join(everything_under(self.folder / "home").values())
        for ticket in situation.leaks:
            history, has_key = self._history(ticket) or {}, self.stage.saved_key(ticket) in on_disk
            has_files = any(self.folder.glob(f"home/tickets/{ticket}-*/files/*"))
            if situation.is_table and ticket in failed:
                if history.get("purged") or not has_key:
                    yield Breach(Promise.NO_BETTER, f"{ticket} failed, and is purged with those that passed")
            elif has_key or has_files or not history.get("purged"):
                yield Breach(Promise.RESUMES, f"{ticket} is not purged to the end")
            elif situation.options and not history["watched"]:
                yield Breach(Promise.RESUMES, f"{ticket} is not watched")
        if situation.options:
            yield from self._watch_finds({ticket for ticket in situation.leaks if ticket not in failed})

    def _watch_finds(self, tickets: set[str]) -> Iterator[Breach]:
        self.shop.stock(tickets)
        ending = self.run("watch", self.shop.folder / "system.yaml", "--json")
        report = json.loads(ending.printed.splitlines()[-1]) if ending.code == 1 else {"findings": []}
        if {finding["ticket"] for finding in report["findings"]} != tickets:
            yield Breach(Promise.RESUMES, f"`watch` exits {ending.code}, and misses someone who came back")
