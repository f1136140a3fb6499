"""`scan --tickets`: each store is read once for all tickets."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from unlearn_audit.audit import folder
from unlearn_audit.audit.batch import overview
from unlearn_audit.audit.batch.overview import BatchOverview, TicketLine
from unlearn_audit.audit.batch.taking_up import Intake
from unlearn_audit.audit.batch.together import Together
from unlearn_audit.audit.scan import Scan, draft_scan, make_room, open_sources, remember_scan, search_all
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.system import System
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.evidence.locking import claimed
from unlearn_audit.inputs.batches import load_batch
from unlearn_audit.progress import Progress
from unlearn_audit.schema.request import Job
from unlearn_audit.verdict.deadlines import due_date


@dataclass(frozen=True)
class Scanned:
    scan: Scan
    line: TicketLine
    locations: list[tuple[str, str]] = field(repr=False)
    """The store and the full location of each record that must go. They may be personal data."""


def scan_batch(system_file: Path, table: Path, out: Path, progress: Progress) -> tuple[list[Scanned], BatchOverview]:
    with claimed(out):
        overview.withdraw(out)
        batch = load_batch(system_file, table, need_model=False)
        with open_sources(batch.system, system_file) as system:
            intake = Intake(batch, out, "-scan", lambda job: ticket_key(job.ticket, create=True))
            intake.tell(progress)
            scanned = [each for jobs in intake.groups() for each in _scan(jobs, intake, system, progress)]
        summary = BatchOverview([*(each.line for each in scanned), *intake.not_run], intake.shown_folder, signed=False)
        summary.write(out)
    return scanned, summary


def _scan(jobs: Sequence[Job], intake: Intake, system: System, progress: Progress) -> Iterator[Scanned]:
    with ExitStack() as stack:
        taken = []
        for job in jobs:
            with intake.on_its_own(job):
                stack.enter_context(claimed(intake.folders[job.ticket]))
                make_room(intake.folders[job.ticket])
                taken.append(job)
        together = Together(intake.batch, system, progress)
        opened = []
        for job, case in zip(taken, together.follow([draft_scan(job, system) for job in taken]), strict=True):
            path, key = intake.folders[job.ticket] / folder.TRACES, ticket_key(job.ticket, create=False)
            opened.append((job, stack.enter_context(TraceDatabase.create(path, case, "", key))))
        ready = together.set_up(opened, lambda job: partial(remember_scan, job))
        for job, examiner, its_system in progress.through(ready, "Scoring"):
            found, facts = search_all(job, examiner, its_system), job.ticket_facts
            dated = intake.folders[job.ticket].name, facts.received, due_date(facts)
            line = TicketLine(job.ticket, found.outcome, *dated, found.findings, found.sources, found.reasons)
            yield Scanned(found, line, _locations(found, examiner.evidence))


def _locations(found: Scan, evidence: Evidence) -> list[tuple[str, str]]:
    forbidden = {(each.subject, each.fact, each.source) for each in found.findings if each.standing == "forbidden"}
    ruled_out = {record for record, ruling in evidence.rulings.items() if not ruling.is_the_subjects}
    records = (
        (each.source, each.locator)
        for each in evidence.leaks()
        if (*each.key, each.source) in forbidden and each.probe.route == "store" and each.locator
        if each.record not in ruled_out and not evidence.people.is_exempt(each)
    )
    return list(dict.fromkeys(records))
