"""`certify --tickets`: the model is loaded once, and each store is read once at each moment for all tickets."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from unlearn_audit import certificate
from unlearn_audit.audit import attempts, binding, folder
from unlearn_audit.audit.attempts import Opening
from unlearn_audit.audit.batch import overview
from unlearn_audit.audit.batch.everyone import Everyone
from unlearn_audit.audit.batch.overview import BatchOverview, TicketLine
from unlearn_audit.audit.batch.taking_up import Intake
from unlearn_audit.audit.batch.together import Together
from unlearn_audit.audit.certify import (
    FALSE_ALARM_BUDGET,
    Audit,
    checked,
    conclude,
    examine,
    ready_to_sign,
    remembering,
)
from unlearn_audit.audit.runs import read_result
from unlearn_audit.audit.statuses import status_of
from unlearn_audit.checks.shared.models import Models
from unlearn_audit.checks.shared.system import open_system
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import ledger
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.locking import claimed
from unlearn_audit.evidence.signer import Signer
from unlearn_audit.inputs.batches import load_batch
from unlearn_audit.probes.catalogue import families_of
from unlearn_audit.progress import Progress
from unlearn_audit.schema.request import Job
from unlearn_audit.schema.result import Result
from unlearn_audit.verdict.deadlines import due_date

UNFINISHED = ".unfinished"
"""While this file is in a batch's folder, every certificate there is of that batch, and need not be made again."""


def certify_batch(system_file: Path, table: Path, out: Path, progress: Progress) -> tuple[list[Result], BatchOverview]:
    with claimed(out), Models() as models:
        overview.withdraw(out)
        batch = load_batch(system_file, table)
        families_of(batch.system.policy)
        certificate.check_letter(batch.system.letter)
        signer = ready_to_sign(progress)
        is_resumed = (out / UNFINISHED).exists()
        intake = Intake(batch, out, "", checked)
        intake.tell(progress)
        if not is_resumed:
            _set_all_aside(intake)
            (out / UNFINISHED).touch()
        results = [each for jobs in intake.groups() for each in _certify(jobs, intake, models, signer, progress)]
        summary = BatchOverview(
            [*(_line(each, intake) for each in results), *intake.not_run], intake.shown_folder, signed=True
        )
        summary.write(out)
        (out / UNFINISHED).unlink()
    return results, summary


def _set_all_aside(intake: Intake) -> None:
    """A folder that refuses is met again when its ticket is opened."""
    for each in intake.folders.values():
        with suppress(InputError), claimed(each):
            folder.set_aside(each)


def _certify(
    jobs: Sequence[Job], intake: Intake, models: Models, signer: Signer, progress: Progress
) -> Iterator[Result]:
    progress.begin("Opening the system")
    # A guard is given everybody, as it is when it is deployed.
    for_all = jobs[0].model_copy(update={"forget": Everyone({job.ticket: job.forget for job in jobs}).subjects})
    finished: list[Result] = []
    opened: list[tuple[Job, TraceDatabase]] = []
    new: list[Opening] = []
    with ExitStack() as stack:
        with open_system(for_all, for_all.deployment, for_all.stores, models) as system:
            for job in map(_with_its_own_baseline, progress.through(jobs, "Taking the tickets up")):
                with intake.on_its_own(job):
                    stack.enter_context(claimed(intake.folders[job.ticket]))
                    opening = Opening(job, system, models, intake.folders[job.ticket])
                    if result := _finished_before_the_break(opening):
                        finished.append(result)
                    elif database := _resumed(opening):
                        opened.append((job, stack.enter_context(database)))
                    elif opening.draft:  # which checks its baseline
                        new.append(opening)
            if finished or opened:
                progress.note(f"Resuming: {len(finished):,} tickets are finished, and {len(opened):,} were under way.")
            together = Together(intake.batch, system, progress)
            # One seed gives all tickets the same control questions, so that these can be shared.
            seed, budget = attempts.fresh_seed(), FALSE_ALARM_BUDGET / len(intake.jobs)
            for opening, case in zip(new, together.follow([each.draft for each in new]), strict=True):
                opened.append((opening.job, stack.enter_context(opening.begin(case, budget, seed))))
            ready = together.set_up(opened, lambda job: remembering(job, models))
            audits = [Audit(job, intake.folders[job.ticket], examiner, its) for job, examiner, its in ready]
            examine(audits, progress)
        yield from finished
        yield from conclude(audits, models, signer, progress)


def _with_its_own_baseline(job: Job) -> Job:
    """An earlier batch's folder stands for each ticket's run in it. A ticket that was not in that batch has none."""
    if not isinstance(job.baseline, Path):
        return job
    own = job.baseline / folder.slug(job.ticket)
    has_run = any(own.glob(f"**/{folder.RESULT}"))
    return job.model_copy(update={"baseline": own if has_run else None})


def _finished_before_the_break(opening: Opening) -> Result | None:
    """If it is for this very request and system, and the ledger has nothing later."""
    if not (opening.folder / folder.RESULT).exists():
        return None
    result, draft = read_result(opening.folder), opening.draft
    then, now = (
        (each.request_hmac, each.agent_hmac, each.policy_sha256, binding.model_digest(each.model))
        for each in (result.audited, draft.audited)
    )
    status, due = status_of(draft.ticket, ledger.entries(draft.ticket)), due_date(draft.ticket_facts)
    is_the_same = (then, result.ticket, result.claim, result.due) == (now, draft.ticket, draft.claim, due)
    is_the_last = (status.attempts, status.outcome, status.seen_since) == (result.attempt, result.verdict, False)
    return result if is_the_same and is_the_last and datetime.now(UTC) < result.valid_until else None


def _resumed(opening: Opening) -> TraceDatabase | None:
    folder.set_aside(opening.folder)
    opening.drop_if_outdated()
    return opening.resume(Progress())


def _line(result: Result, intake: Intake) -> TicketLine:
    name, received = intake.folders[result.ticket].name, result.ticket_facts.received
    return TicketLine(
        result.ticket, result.verdict, name, received, result.due, result.findings, result.sources, result.reasons
    )
