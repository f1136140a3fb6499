"""Looks for every watched ticket in a system's stores. It keeps nothing but the ledger's note of who came back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from unlearn_audit.audit import watches
from unlearn_audit.audit.scan import not_searched, open_sources
from unlearn_audit.checks.shared.controls import LIST_SOMEONE
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import keys, ledger, watch_list
from unlearn_audit.evidence.watch_list import WatchList
from unlearn_audit.inputs.batches import read_system, system_job
from unlearn_audit.matching import Matcher
from unlearn_audit.progress import Progress
from unlearn_audit.schema.base import Record, Verdict
from unlearn_audit.schema.result import Reason
from unlearn_audit.schema.stores import StoreSearch
from unlearn_audit.schema.watching import Dismissal
from unlearn_audit.watching.digests import Digester
from unlearn_audit.watching.lookout import Lookout
from unlearn_audit.watching.searching import StoreWatch, WatchedRecord, WatchStanding


class WatchFinding(Record):
    ticket: str
    source: str
    standing: WatchStanding
    facts: tuple[str, ...]
    count: int
    records: dict[str, str]
    """The place of each of the first few, by an id that `--dismiss` takes."""


class WatchReport(Record):
    format: int = 1
    outcome: Verdict
    tickets: int
    ended: int
    """The watches that had reached their date, and were destroyed first."""
    searched: dict[str, int]
    """How many records were read in each source."""
    not_searched: tuple[str, ...]
    findings: tuple[WatchFinding, ...]
    reasons: tuple[Reason, ...]
    by_chance: int
    """Bare numbers that equal a watched value, and were passed over because so many would."""


@dataclass(frozen=True)
class Dismissing:
    records: Sequence[str]
    reviewer: str
    reason: str


@dataclass
class _Pass:
    findings: list[WatchFinding] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    searched: dict[str, int] = field(default_factory=dict)
    records: list[tuple[WatchFinding, WatchedRecord]] = field(default_factory=list)
    by_chance: int = 0


def watch(
    system_file: Path, progress: Progress, dismissing: Dismissing | None = None
) -> tuple[WatchReport, list[tuple[WatchFinding, WatchedRecord]]]:
    """With the report come the records' full locations, which may be personal data."""
    ended = watches.end_those_due()
    job = system_job(read_system(system_file), False, None)
    progress.begin("Reading the watch list")
    listed = whole_list(len(ended))
    digester = Digester(keys.watch_key(create=False))
    lookout, retained, done = Lookout(listed, digester), Matcher(job.retain), _Pass()
    with open_sources(job, system_file) as system:
        for name, store in system.searchable.items():
            progress.begin(f"Searching {name}")
            exempt = {fact for each in job.exemptions if each.store == name for fact in each.facts}
            searcher = StoreWatch(name, store, lookout, exempt, set(dismissing.records) if dismissing else set())
            try:
                search = searcher.search(retained, progress)
            finally:  # An interrupted search has seen what it has seen.
                ledger.record_returns(ticket for ticket, standing in searcher.found if standing == "forbidden")
            _keep_dismissals(searcher.dismissed, dismissing)
            _add(done, name, searcher, search)
    standings = {finding.standing for finding in done.findings}
    report = WatchReport(
        outcome="FAIL"
        if "forbidden" in standings
        else "INCONCLUSIVE"
        if done.reasons or "review" in standings
        else "PASS",
        tickets=len(listed.tickets),
        ended=len(ended),
        searched=done.searched,
        not_searched=not_searched(system),
        findings=tuple(
            sorted(done.findings, key=lambda each: (each.standing != "forbidden", each.standing != "review"))
        ),
        reasons=tuple(done.reasons),
        by_chance=done.by_chance,
    )
    return report, done.records


def whole_list(ended: int) -> WatchList:
    """A list that has lost a row would call its ticket clean."""
    expected, today = ledger.watched_until(), watch_list.today().isoformat()
    listed = watch_list.load()
    if missing := {ticket for ticket, until in expected.items() if until > today} - set(listed.tickets):
        raise watch_list.altered(f"it lacks {len(missing):,} of the tickets that the ledger says are watched")
    if not listed.tickets:
        gone = f" The last {ended:,} have just reached their date." if ended else ""
        raise InputError(f"No ticket is watched in this home folder.{gone}", fix="`purge --watch-until` adds one.")
    return listed


def _keep_dismissals(dismissed: set[tuple[str, str]], dismissing: Dismissing | None) -> None:
    for ticket, record in sorted(dismissed):
        if dismissing and (row := watch_list.row_of(ticket)):
            said = Dismissal(record=record, reviewer=dismissing.reviewer, reason=dismissing.reason)
            entry = row.entry.model_copy(update={"dismissals": (*row.entry.dismissals, said)})
            watch_list.keep([row._replace(entry=entry)])


def _add(done: _Pass, name: str, searcher: StoreWatch, search: StoreSearch) -> None:
    done.searched[name] = search.records
    done.by_chance += searcher.by_chance
    done.reasons += _obstacles(name, search)
    for (ticket, standing), found in searcher.found.items():
        places = {record.id: record.place for record in found.records}
        finding = WatchFinding(
            ticket=ticket, source=name, standing=standing, facts=tuple(found.fields), count=found.count, records=places
        )
        done.findings.append(finding)
        done.records += [(finding, record) for record in found.records]


def _obstacles(name: str, search: StoreSearch) -> Iterator[Reason]:
    for part in search.unreadable[:1]:
        yield Reason(
            code="unreadable",
            text=f"Part of {name} could not be read: {part.place}: {part.reason}.",
            fix="Make it readable, or have someone check it and answer for it under the store's `accept`.",
        )
    if not search.control_found:
        yield Reason(
            code="control",
            text=f"Nothing that {name} should hold was found in it.",
            fix=f"Check that {name} is the right store, is not empty, and may be read. {LIST_SOMEONE}",
        )
