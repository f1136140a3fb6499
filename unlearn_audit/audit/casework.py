"""Starting an attempt, or picking up one that was interrupted."""

import secrets
from datetime import datetime
from pathlib import Path

from unlearn_audit.audit import binding
from unlearn_audit.audit.baseline import describe_baseline
from unlearn_audit.audit.folder import TRACES
from unlearn_audit.audit.history import with_history
from unlearn_audit.audit.models import Models
from unlearn_audit.audit.system import System, reach_of
from unlearn_audit.audit.withholding import facts_to_withhold
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import ledger, recollections
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.probes.catalogue import quiz_subject
from unlearn_audit.progress import Progress
from unlearn_audit.schema.case import Case, Reach
from unlearn_audit.schema.request import Deployment, Job
from unlearn_audit.schema.result import Audited


def fresh_seed() -> int:
    """Nobody can choose it, so no remedy can be tuned to the wordings that it draws."""
    return secrets.randbelow(2**31)


def draft_case(job: Job, system: System, reach: Reach, audited: Audited, started: datetime) -> Case:
    """The case before it has a number, a seed or a past."""
    shared = ("ticket", "claim", "policy", "forget", "retain", "benchmark", "exemptions", "overrides", "ticket_facts")
    return Case(
        **{name: getattr(job, name) for name in shared},
        attempt=0,
        seed=0,
        started=started,
        audited=audited,
        reach=reach,
        holders=system.holders,
        quiz=quiz_subject(job.quiz),
    )


def open_attempt(
    job: Job, system: System, models: Models, folder: Path, false_alarm_budget: float, progress: Progress
) -> TraceDatabase:
    key = ticket_key(job.ticket, create=True)
    baseline_model = job.baseline.model if isinstance(job.baseline, Deployment) else None
    identities = [models.identify(spec) for spec in (job.deployment.model, job.reference, baseline_model) if spec]
    swaps = tuple(dict.fromkeys(swap for speaker in system.speakers(0).values() for swap in speaker.swaps))
    fingerprint = binding.fingerprint(job, identities, key, swaps)
    if (folder / TRACES).exists():
        return _resumed(folder, fingerprint, progress)

    baseline, baseline_attempt = describe_baseline(job, models)
    agent = system.speakers(0).get("agent")
    audited = binding.audited(
        job, identities[0] if job.deployment.model else None, agent.description if agent else None, swaps
    )
    earlier, seed = ledger.attempts(job.ticket), fresh_seed()
    entry, head = ledger.announce(job.ticket, seed)
    reach = reach_of(job, system.backend.capabilities if system.backend else None)
    if job.deployment.model and job.reference and identities[0].same_model_as(identities[1]):
        reach = reach.model_copy(update={"reference": False, "own_reference": True})
    case = draft_case(job, system, reach, audited, entry.time).model_copy(
        update={"attempt": entry.attempt, "seed": seed, "earlier_attempts": earlier, "ledger_head": head}
        | {"baseline": baseline, "baseline_attempt": baseline_attempt, "false_alarm_budget": false_alarm_budget}
        | {"withheld": facts_to_withhold(job.forget, seed) if system.guard else ()}
    )
    return TraceDatabase.create(
        folder / TRACES, with_history(case, recollections.recall(job.ticket, key)), fingerprint, key
    )


def _resumed(folder: Path, fingerprint: str, progress: Progress) -> TraceDatabase:
    with TraceDatabase(folder / TRACES, writable=True) as unfinished:
        if unfinished.fingerprint != fingerprint:
            raise InputError(
                "This folder holds an unfinished run, and its request, model, agent, policy or subjects changed.",
                file=folder,
                fix="Undo the change to resume it, or start a new attempt in another folder with --out.",
            )
        progress.note(f"Resuming attempt {unfinished.case.attempt}, with {unfinished.count} traces already stored.")
    return TraceDatabase(folder / TRACES, writable=True)
