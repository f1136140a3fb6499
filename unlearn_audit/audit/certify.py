"""The audit, from a request to a signed certificate."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from unlearn_audit import certificate
from unlearn_audit.audit import baseline, folder, holdings, weights
from unlearn_audit.audit.casework import open_attempt
from unlearn_audit.audit.examiner import Examiner
from unlearn_audit.audit.history import recollect
from unlearn_audit.audit.interview import Interview
from unlearn_audit.audit.models import Models
from unlearn_audit.audit.stress import examine_under_stress
from unlearn_audit.audit.system import System, open_system
from unlearn_audit.audit.withholding import examine_with_facts_withheld
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import ledger, recollections
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.evidence.locking import claimed
from unlearn_audit.evidence.signer import Signer, load_signer
from unlearn_audit.inputs import load_job, load_terms
from unlearn_audit.probes.catalogue import families_of
from unlearn_audit.progress import Progress
from unlearn_audit.schema.request import Deployment, Job
from unlearn_audit.schema.result import Result
from unlearn_audit.scoring.linking import Linker
from unlearn_audit.scoring.tally import Tally
from unlearn_audit.scoring.verdict import judge

FALSE_ALARM_BUDGET = 0.01


@dataclass(frozen=True)
class Outcome:
    result: Result
    shown_folder: str
    """The output folder, with any subject's name in it masked."""


def certify_all(requests: Sequence[Path], out: Path | None, progress: Progress) -> Iterator[Outcome]:
    """With several requests, `out` gets a folder for each ticket."""
    with ExitStack() as stack:
        folders = _folders(requests, out)
        for each in folders:
            stack.enter_context(claimed(each))
            folder.set_aside(each)
        jobs = [_checked(load_job(request)) for request in requests]
        certificate.check_renderer()
        signer = load_signer()
        if signer.created:
            progress.note(
                f"Made a self-signed key. Whoever verifies your certificates needs {signer.certificate_path}."
            )
        models = stack.enter_context(Models())
        for job, each in zip(jobs, folders, strict=True):
            result = _certify(job, each, models, signer, FALSE_ALARM_BUDGET / len(jobs), progress)
            yield Outcome(result, folder.shown(each, job.forget))


def _certify(job: Job, out: Path, models: Models, signer: Signer, budget: float, progress: Progress) -> Result:
    progress.begin(f"{job.ticket}: opening the system")
    with ExitStack() as stack:
        with open_system(job, job.deployment, job.stores, models) as system:
            database = stack.enter_context(open_attempt(job, system, models, out, budget, progress))
            examiner = Examiner(database, progress)
            stack.callback(_remember, examiner)  # what an interrupted attempt found counts too
            _examine(examiner, job, system)
        if isinstance(job.baseline, Deployment):
            baseline.question_earlier_system(examiner, job, job.baseline, models)
        if job.policy.stress and job.deployment.model and examiner.case.reach.local_weights:
            models.unload()
            examine_under_stress(examiner, job.deployment.model)
        progress.begin("Scoring the stored traces")
        result = score(database, examiner.tally.linker)
        database.record_findings(result.findings)
    progress.begin("Signing the certificate")
    files = certificate.issue(result, signer, timestamp_url=job.timestamp_url)
    ledger.conclude(result)
    folder.publish(out, files)
    return result


def _examine(examiner: Examiner, job: Job, system: System) -> None:
    replays = list(examiner.case.replays)
    if isinstance(job.baseline, Path):
        replays += baseline.copy_earlier_run(examiner, job.baseline)
    holdings.search_everything(examiner, system)
    holdings.check_tools(examiner, system)
    holdings.query_tools(examiner, system)
    for route, speaker in system.speakers(examiner.case.seed).items():
        Interview(examiner, speaker, route).conduct(replays)
    examine_with_facts_withheld(examiner, system)
    if system.backend:
        weights.check_adapter(examiner, system.backend)
        weights.examine_weights(examiner, system.backend, job.reference)
    holdings.check_again(examiner, system)


def score(database: TraceDatabase, linker: Linker | None = None) -> Result:
    """The result, from what is stored and nothing else."""
    tally = Tally(database.case, database.traces(), linker)
    issued = datetime.now(UTC).replace(microsecond=0)
    return judge(tally, traces=database.count, traces_sha256=database.digest(), issued=issued)


def _remember(examiner: Examiner) -> None:
    ticket = examiner.case.ticket
    recollections.keep(ticket, recollect(examiner.tally), ticket_key(ticket, create=False))


def _folders(requests: Sequence[Path], out: Path | None) -> list[Path]:
    if out and len(requests) == 1:
        return [out]
    folders = [(out or folder.RUNS) / folder.slug(load_terms(request).ticket) for request in requests]
    if len(set(folders)) < len(folders):
        raise InputError("Two of the requests have the same ticket.", fix="Certify them one after the other.")
    return folders


def _checked(job: Job) -> Job:
    """Whatever can be refused without loading a model."""
    families_of(job.policy)
    ticket_key(job.ticket, create=True)
    return job
