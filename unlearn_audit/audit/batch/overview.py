"""A batch for its manager: `overview.html`, `overview.csv` and `work-list.csv`. They hold no personal data."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal

from unlearn_audit.certificate.rendering import render_html
from unlearn_audit.certificate.spreadsheets import as_csv
from unlearn_audit.certificate.wording import count, listing, source_label
from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.schema.base import Verdict
from unlearn_audit.schema.result import Finding, Reason, Source

PAGE, TABLE, WORK_LIST = "overview.html", "overview.csv", "work-list.csv"
SOON = 7
"""Days."""

TicketOutcome = Verdict | Literal["NOT RUN"]
WORST_FIRST: tuple[TicketOutcome, ...] = ("FAIL", "NOT RUN", "INCONCLUSIVE", "PASS")
_ABOUT_FINDINGS = ("leak", "hidden", "residue", "guard", "standing_finding", "review")
_NO_OBSTACLE = ("not_recovered", "guess", "unclear")


@dataclass(frozen=True)
class TicketLine:
    label: str
    outcome: TicketOutcome
    folder: str = ""
    """Its name, beside the overview."""
    received: date | None = None
    due: date | None = None
    findings: Sequence[Finding] = ()
    sources: Sequence[Source] = ()
    reasons: Sequence[Reason] = ()

    def standing(self, standing: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.standing == standing]

    @property
    def obstacles(self) -> list[Reason]:
        """What is to be done besides deleting and reviewing."""
        return [each for each in self.reasons if each.fix and each.code not in (*_ABOUT_FINDINGS, *_NO_OBSTACLE)]

    @property
    def next_step(self) -> str:
        steps = []
        if found := self.standing("forbidden"):
            steps.append(f"Remove from {listing(source_label(each.source) for each in found)}.")
        if doubts := self.standing("review"):
            steps.append(f"Review {count(len(doubts), 'doubt')}.")
        return " ".join(steps or [each.text for each in self.obstacles[:1]])


@dataclass(frozen=True)
class Chore:
    """What one ticket has in one source."""

    source: str
    line: TicketLine
    findings: Sequence[Finding]

    @property
    def fields(self) -> str:
        return ", ".join(dict.fromkeys(finding.fact for finding in self.findings))

    @property
    def places(self) -> list[str]:
        """Those that a full search gave, if there are any: a tool's reply has none that its owner could use."""
        in_store = [finding for finding in self.findings if finding.route == "store"]
        return list(dict.fromkeys(place for finding in in_store or self.findings for place in finding.places))

    @property
    def advice(self) -> str:
        """Where deleting the records is not it, or not all."""
        fix = next((source.fix for source in self.line.sources if source.name == self.source), None) or ""
        if not fix.startswith("Delete "):
            return fix
        remedies = dict.fromkeys(finding.remedy.rstrip(".") for finding in self.findings if finding.remedy)
        return " ".join(f"To remove it for good: {remedy}." for remedy in remedies)


class BatchOverview:
    def __init__(self, lines: Iterable[TicketLine], shown_folder: str, *, signed: bool) -> None:
        """`signed` is False for a scan, whose PASS finishes nothing."""
        self.shown_folder, self.signed, self.made = shown_folder, signed, datetime.now(UTC)
        self.lines = sorted(lines, key=lambda line: (WORST_FIRST.index(line.outcome), line.due or date.max))
        self.totals = Counter(line.outcome for line in self.lines)
        waiting = [line for line in self.lines if line.due and not self.is_done(line)]
        self.overdue = [line for line in waiting if (self.days_left(line) or 0) < 0]
        self.due_soon = [line for line in waiting if 0 <= (self.days_left(line) or 0) <= SOON]
        self.work, self.doubts = self._by_source("forbidden"), self._by_source("review")
        self.in_doubt = [line for line in self.lines if line.standing("review")]

    def is_done(self, line: TicketLine) -> bool:
        return self.signed and line.outcome == "PASS"

    def days_left(self, line: TicketLine) -> int | None:
        return (line.due - self.made.date()).days if line.due else None

    def word(self, outcome: TicketOutcome) -> str:
        return outcome if self.signed else {"FAIL": "FOUND", "PASS": "NOT FOUND"}.get(outcome, outcome)

    @property
    def in_words(self) -> str:
        parts = [f"{self.totals[each]:,} {self.word(each)}" for each in WORST_FIRST if self.totals[each]]
        return f"{count(len(self.lines), 'ticket')}: {', '.join(parts)}."

    @property
    def obstacles(self) -> list[tuple[Reason, list[TicketLine]]]:
        """Each once, with its tickets. One that many share is the system's, and comes first."""
        found: dict[Reason, list[TicketLine]] = defaultdict(list)
        for line in self.lines:
            for reason in line.obstacles:
                found[reason].append(line)
        return sorted(found.items(), key=lambda pair: -len(pair[1]))

    def write(self, folder: Path) -> None:
        page = render_html("batch.html", batch=self, outcomes=WORST_FIRST, soon=SOON, tables=(TABLE, WORK_LIST))
        tickets = ["ticket", "outcome", "received", "due", "days left", "findings", "doubts", "next step", "folder"]
        work = ["store", "ticket", "due", "fields", "places", "advice", "folder", "first finding"]
        write_atomically(folder / TABLE, as_csv(tickets, map(self._row, self.lines)))
        write_atomically(folder / WORK_LIST, as_csv(work, self._work_rows()))
        write_atomically(folder / PAGE, page.encode())

    def _by_source(self, standing: str) -> dict[str, list[Chore]]:
        """The source with the most tickets first, and in each the most urgent."""
        chores: dict[str, list[Chore]] = defaultdict(list)
        for line in sorted(self.lines, key=lambda line: line.due or date.max):
            found = line.standing(standing)
            for source in dict.fromkeys(finding.source for finding in found):
                chores[source].append(Chore(source, line, [each for each in found if each.source == source]))
        return dict(sorted(chores.items(), key=lambda pair: -len(pair[1])))

    def _row(self, line: TicketLine) -> list[object]:
        dates = [line.received, line.due, self.days_left(line)]
        counts = [len(line.standing("forbidden")), len(line.standing("review"))]
        return [line.label, self.word(line.outcome), *dates, *counts, line.next_step, line.folder]

    def _work_rows(self) -> Iterator[list[object]]:
        for chore in (chore for chores in self.work.values() for chore in chores):
            line, where = chore.line, [chore.fields, "; ".join(chore.places), chore.advice]
            yield [source_label(chore.source), line.label, line.due, *where, line.folder, chore.findings[0].id]


def withdraw(folder: Path) -> None:
    """A batch that breaks off must not leave the last one's overview to be read as its own."""
    for name in (PAGE, TABLE, WORK_LIST):
        (folder / name).unlink(missing_ok=True)
