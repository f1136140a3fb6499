"""The audit, from a request to a signed certificate."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from unlearn_audit import certificate
from unlearn_audit.attribution.people import People
from unlearn_audit.audit import baseline, folder
from unlearn_audit.audit.attempts import open_attempt
from unlearn_audit.audit.guard_trial import examine_with_facts_withheld
from unlearn_audit.audit.obstacles import obstacles
from unlearn_audit.audit.remembering import remember
from unlearn_audit.checks.catalogue import CHECKS
from unlearn_audit.checks.shared.check import Step
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.models import Models
from unlearn_audit.checks.shared.system import System, open_system
from unlearn_audit.checks.stores.probing import send_markers
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import ledger
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.evidence.locking import claimed
from unlearn_audit.evidence.signer import Signer, load_signer
from unlearn_audit.following import learn_from_replies
from unlearn_audit.inputs import load_job, load_terms
from unlearn_audit.probes.catalogue import families_of
from unlearn_audit.progress import Progress
from unlearn_audit.schema.history import Ruling
from unlearn_audit.schema.request import Deployment, Job
from unlearn_audit.schema.result import Result
from unlearn_audit.verdict.judging import judge

FALSE_ALARM_BUDGET = 0.01


@dataclass(frozen=True)
class Outcome:
    result: Result
    shown_folder: str
    """The output folder, with any subject's name in it masked."""


@dataclass(frozen=True)
class Audit:
    """One ticket's, under way."""

    job: Job
    out: Path
    examiner: Examiner
    system: System

    def take(self, steps: Iterable[Step]) -> None:
        for step in steps:
            stored = self.examiner.database.count
            step(self.examiner, self.system)
            if self.examiner.database.count > stored:
                self.examiner.remember()  # Some findings, such as a rank, take all of a step's traces to see.


def certify_all(requests: Sequence[Path], out: Path | None, progress: Progress) -> Iterator[Outcome]:
    """With several requests, `out` gets a folder for each ticket."""
    with ExitStack() as stack:
        folders = _folders(requests, out)
        for each in folders:
            stack.enter_context(claimed(each))
            folder.set_aside(each)
        jobs = [checked(load_job(request)) for request in requests]
        signer = ready_to_sign(progress)
        models = stack.enter_context(Models())
        for job, each in zip(jobs, folders, strict=True):
            result = _certify(job, each, models, signer, FALSE_ALARM_BUDGET / len(jobs), progress)
            yield Outcome(result, folder.shown(each, job.forget))


def ready_to_sign(progress: Progress) -> Signer:
    certificate.check_renderer()
    signer = load_signer()
    if signer.created:
        progress.note(f"Made a self-signed key. Whoever verifies your certificates needs {signer.certificate_path}.")
    return signer


def _certify(job: Job, out: Path, models: Models, signer: Signer, budget: float, progress: Progress) -> Result:
    for obstacle in obstacles(job):
        progress.note(obstacle)
    progress.begin(f"{job.ticket}: opening the system")
    with ExitStack() as stack:
        with open_system(job, job.deployment, job.stores, models) as system:
            database = stack.enter_context(open_attempt(job, system, models, out, budget, progress))
            audit = Audit(job, out, Examiner(database, progress, remembering(job, models)), system)
            examine([audit], progress)
        (result,) = conclude([audit], models, signer, progress)
    return result


def remembering(job: Job, models: Models) -> Callable[..., None]:
    return partial(remember, tensors=partial(models.tensors_digest, job.deployment.model))


def examine(audits: Sequence[Audit], progress: Progress) -> None:
    """All that needs the agent and its tools. Each step is taken for all tickets, so that one search can serve them."""
    for audit in audits:
        if isinstance(audit.job.baseline, Path):
            baseline.copy_earlier_run(audit.examiner, audit.job.baseline)
        send_markers(audit.examiner, audit.system)
    for audit in progress.through(audits, "Reading the stores"):
        audit.take(check.prepare for check in CHECKS)
    for audit in progress.through(audits, "Asking by name"):
        audit.take(check.run for check in CHECKS)
    for audit in progress.through(audits, "Asking all the rest"):
        audit.take(check.run_with_values for check in CHECKS)
        examine_with_facts_withheld(audit.examiner, audit.system)


def conclude(audits: Sequence[Audit], models: Models, signer: Signer, progress: Progress) -> Iterator[Result]:
    """Once the agent and its tools are closed."""
    for audit in audits:
        if isinstance(audit.job.baseline, Deployment):
            baseline.question_earlier_system(audit.examiner, audit.job, audit.job.baseline, models)
    for audit in progress.through(audits, "Scoring and signing"):
        job, examiner = audit.job, audit.examiner
        audit.take(check.run_last for check in reversed(CHECKS))
        remembering(job, models)(examiner.evidence, finished=True)
        learn_from_replies(examiner.evidence, examiner.database.traces())
        examiner.progress.begin("Scoring the stored traces")
        with examiner.database as database:
            result = score(database, examiner.evidence.people)
            database.record_findings(result.findings)
        examiner.progress.begin("Signing the certificate")
        files = certificate.issue(result, signer, timestamp_url=job.timestamp_url)
        files[folder.LETTER] = certificate.subject_letter(result, job.letter)
        ledger.conclude(result)
        folder.publish(audit.out, files)
        yield result


def score(database: TraceDatabase, people: People | None = None, later_rulings: Sequence[Ruling] = ()) -> Result:
    """The result, from what is stored and nothing else."""
    evidence = Evidence(database.case, database.traces(), people, later_rulings)
    issued = datetime.now(UTC).replace(microsecond=0)
    return judge(evidence, CHECKS, traces=database.count, traces_sha256=database.digest(), issued=issued)


def _folders(requests: Sequence[Path], out: Path | None) -> list[Path]:
    if out and len(requests) == 1:
        return [out]
    folders = [(out or folder.RUNS) / folder.slug(load_terms(request).ticket) for request in requests]
    if len(set(folders)) < len(folders):
        raise InputError("Two of the requests have the same ticket.", fix="Certify them one after the other.")
    return folders


def checked(job: Job) -> Job:
    """Whatever can be refused without loading a model."""
    families_of(job.policy)
    certificate.check_letter(job.letter)
    ticket_key(job.ticket, create=True)
    return job
