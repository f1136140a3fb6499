"""The tickets of a table that can be taken up, each with its folder, and a line for each that cannot."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from unlearn_audit.audit import folder
from unlearn_audit.audit.batch.everyone import Everyone
from unlearn_audit.audit.batch.overview import TicketLine
from unlearn_audit.certificate.wording import count, listing
from unlearn_audit.errors import InputError
from unlearn_audit.inputs.batches import TicketBatch, facts_with
from unlearn_audit.progress import Progress
from unlearn_audit.schema.request import Job, TicketFacts
from unlearn_audit.schema.result import Reason
from unlearn_audit.verdict.deadlines import due_date

MOST_AT_ONCE = 200
"""Each ticket under way has three files open, and many systems allow a process 1,024."""


class Intake:
    def __init__(self, batch: TicketBatch, out: Path, ending: str, check: Callable[[Job], object]) -> None:
        """A folder's name is its ticket's with this `ending`. `check` may refuse a ticket."""
        self.batch = batch
        self.shown_folder = folder.shown(out, Everyone(batch.people).subjects)
        self.not_run = [
            _not_run(each.label, each.error, facts_with(batch.system.ticket_facts, each.declared))
            for each in batch.refused
        ]
        self.folders: dict[str, Path] = {}
        self.jobs: list[Job] = []
        taken = set()
        for job in batch.jobs:
            name = folder.slug(job.ticket) + ending
            with self.on_its_own(job):
                if name.casefold() in taken:  # as on Windows and macOS
                    problem = "An earlier ticket's id differs from this one only in case or punctuation."
                    raise InputError(problem, fix="Spell them alike if they are one ticket, or else rename one.")
                taken.add(name.casefold())
                check(job)
                self.folders[job.ticket] = out / name
                self.jobs.append(job)

    @contextmanager
    def on_its_own(self, job: Job) -> Iterator[None]:
        """A mistake in here costs only this ticket."""
        try:
            yield
        except InputError as error:
            self.not_run.append(_not_run(job.ticket, error, job.ticket_facts))

    def groups(self) -> Iterator[list[Job]]:
        return (self.jobs[first : first + MOST_AT_ONCE] for first in range(0, len(self.jobs), MOST_AT_ONCE))

    def tell(self, progress: Progress) -> None:
        """At the start, so that nobody waits an hour to learn that a column was not read."""
        fields = listing(fact.field for job in self.jobs for subject in job.forget for fact in subject.facts)
        if self.jobs:
            progress.note(f"{count(len(self.jobs), 'ticket')}, with a name and: {fields}.")
        if self.batch.left_out:
            progress.note(f"Columns that are not read: {listing(self.batch.left_out, 20)}.")
        if self.not_run:
            progress.note(f"Not taken up: {listing((line.label for line in self.not_run), 20)}.")


def _not_run(label: str, error: InputError, facts: TicketFacts) -> TicketLine:
    """Without the error's file, since a path may name somebody."""
    text = f"{error.place[:1].upper()}{error.place[1:]}: {error.problem}" if error.place else error.problem
    reasons = [Reason(code="bad_input", text=text, fix=error.fix)]
    return TicketLine(label, "NOT RUN", received=facts.received, due=due_date(facts), reasons=reasons)
