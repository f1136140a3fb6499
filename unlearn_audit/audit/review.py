"""A run's doubts, in clear, and a reviewer's rulings on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from unlearn_audit.attribution.people import People
from unlearn_audit.audit import folder
from unlearn_audit.audit.batch import overview
from unlearn_audit.audit.learned import LearnedValue, learned_values
from unlearn_audit.checks.catalogue import CHECKS
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import ledger, past_runs
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.keys import PurgedError
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.history import FindingWithRecords, Ruling, SeenRecord
from unlearn_audit.stores.ocr import TOO_POOR
from unlearn_audit.verdict.findings import all_findings

_LONGEST_TEXT = 500


@dataclass(frozen=True)
class Item:
    """One record of one finding. It holds personal data."""

    id: str
    """`f3.2` is the second record of finding f3."""
    finding: FindingWithRecords
    record: SeenRecord


def _is_an_unread_scan(item: Item) -> bool:
    """Its locator has a digest of the picture, so it means the same for every ticket."""
    return item.finding.rule == "too-poor-to-read" and TOO_POOR in item.record.locator


class Review:
    def __init__(self, run: Path) -> None:
        self.run = run
        with TraceDatabase(run / folder.TRACES) as database:
            evidence = Evidence(database.case, database.traces())
        self.case: Case = evidence.case
        self.people: People = evidence.people
        self._findings = all_findings(evidence, CHECKS)
        self._ruled = {ruling.record for ruling in past_runs.rulings(self.case.ticket)}
        # Where a source was read in full, that search has each record once. Its tool shows them again, in other words.
        searched = [each for each in evidence.sightings if each.probe.route == "store"]
        self._searched_records = {each.record for each in searched}
        self._searched_facts = {(*each.key, each.source) for each in searched if each.outcome in ("certain", "doubt")}

    def open_doubts(self) -> list[Item]:
        """Those that nobody has ruled on yet, each record once."""
        items: dict[str, Item] = {}
        for finding in self._findings:
            for item in self._items(finding) if finding.standing == "review" else ():
                repeats_the_search = (finding.subject, finding.fact, finding.source) in self._searched_facts
                if item.record.id in self._searched_records or not repeats_the_search:
                    items.setdefault(item.record.id, item)
        return [item for record, item in items.items() if record not in self._ruled]

    def learned(self, ids: Sequence[str]) -> list[LearnedValue]:
        known = {each.id: each for each in learned_values(self.case)}
        if not known.keys() >= {id_.lower() for id_ in ids}:
            fix = "List them with `show RUN --trail`. Name findings and learned values in separate calls."
            raise InputError("The run has no such learned value.", file=self.run, fix=fix)
        return [known[id_.lower()] for id_ in ids]

    def has_unkept_doubts(self) -> bool:
        """Whether there were more than a search keeps. The next run keeps those that are then left."""
        return any(not record.id for f in self._findings if f.standing == "review" for record in f.records)

    def named(self, ids: Sequence[str]) -> list[Item]:
        """Any finding may be named, also one that is no doubt: a stranger may have the subject's very name."""
        items = [item for finding in self._findings for item in self._items(finding)]
        chosen = []
        for id_ in ids:
            if not (found := [item for item in items if id_.lower() in (item.id, item.finding.id)]):
                fix = "List its doubts with --list. A finding is f1, f2 and so on, and one of its records f1.2."
                raise InputError("The run has no such finding or record.", file=self.run, fix=fix)
            chosen += found
        return chosen

    def rule(self, items: Sequence[Item], *, is_the_subjects: bool, reviewer: str, reason: str) -> None:
        self._keep([item.record.id for item in items], is_the_subjects, reviewer, reason)
        if is_the_subjects:
            ledger.record_seen(self.case.ticket, None, "forbidden")

    def clear_for_the_batch(self, items: Sequence[Item], *, reviewer: str, reason: str) -> int:
        """Rules that these scans are of nobody in the run's batch, and says for how many tickets.

        A scan that could not be read is a doubt on every ticket, and one look at it settles them all.
        """
        if not all(map(_is_an_unread_scan, items)):
            fix = "Name only scans that were too poor to read. Any other doubt is about one ticket's subject."
            raise InputError("This ruling cannot hold for every ticket.", file=self.run, fix=fix)
        batch = self.run.resolve().parent
        if not (batch / overview.TABLE).exists():
            raise InputError("This run is not in a batch's folder.", file=self.run, fix="Leave --every-ticket out.")
        scans, ruled = {(item.finding.source, item.record.locator) for item in items}, set()
        for traces in sorted(batch.glob(f"*/{folder.TRACES}")):
            try:
                other = Review(traces.parent)
            except PurgedError:
                continue
            doubts = filter(_is_an_unread_scan, other.open_doubts())
            if same := [item for item in doubts if (item.finding.source, item.record.locator) in scans]:
                other.rule(same, is_the_subjects=False, reviewer=reviewer, reason=reason)
                ruled.add(other.case.ticket)
        self._ruled.update(item.record.id for item in items)
        return len(ruled)

    def rule_on_learned(self, ids: Sequence[str], *, is_the_subjects: bool, reviewer: str, reason: str) -> None:
        """Strikes values out, with all that was learned through them; or has them sought though they are shared."""
        self._keep([each.record for each in self.learned(ids)], is_the_subjects, reviewer, reason)

    def _keep(self, ruled_on: Sequence[str], is_the_subjects: bool, reviewer: str, reason: str) -> None:
        reviewer, reason = self.checked("The reviewer's name", reviewer), self.checked("The reason", reason)
        records = dict.fromkeys(ruled_on)
        said = {"is_the_subjects": is_the_subjects, "reviewer": reviewer, "reason": reason, "time": datetime.now(UTC)}
        past_runs.keep_rulings(self.case.ticket, [Ruling.model_validate(said | {"record": each}) for each in records])
        self._ruled.update(records)

    def checked(self, what: str, text: str) -> str:
        """Certificates print it."""
        text = " ".join(text.split())
        if not text or len(text) > _LONGEST_TEXT:
            raise InputError(f"{what} is empty or too long.", fix=f"Use 1 to {_LONGEST_TEXT} characters.")
        return text

    def _items(self, finding: FindingWithRecords) -> list[Item]:
        records = (record for record in finding.records if record.id)
        return [Item(f"{finding.id}.{number}", finding, record) for number, record in enumerate(records, 1)]
