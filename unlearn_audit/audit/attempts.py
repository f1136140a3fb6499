"""Starting an attempt, or picking up one that was interrupted."""

import secrets
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path

from unlearn_audit.audit import binding
from unlearn_audit.audit.baseline import describe_baseline
from unlearn_audit.audit.folder import TRACES, move_to_archive
from unlearn_audit.audit.guard_trial import facts_to_withhold
from unlearn_audit.audit.history import TensorsDigest, with_findings, with_rulings
from unlearn_audit.checks.shared.models import Models
from unlearn_audit.checks.shared.system import System, reach_of
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import ledger, past_runs, trails
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.following import follow, with_trails
from unlearn_audit.inputs.hash_keys import with_keyed_hashes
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
    shared = ("ticket", "claim", "policy", "hash_keys", "benchmark", "exemptions", "overrides", "ticket_facts")
    return Case(
        **{name: getattr(job, name) for name in shared},
        forget=with_keyed_hashes(job.forget, job.hash_keys),
        retain=with_keyed_hashes(job.retain, job.hash_keys),
        embedding_model=job.embedding_model,
        attempt=0,
        seed=0,
        started=started,
        audited=audited,
        reach=reach,
        holders=system.holders,
        letter=job.letter,
        quiz=quiz_subject(job.quiz),
    )


def follow_subjects(draft: Case, system: System, progress: Progress) -> Case:
    """With reviewers' rulings, and all that the subjects' own records add to the request."""
    followed = follow(with_rulings(draft), system.to_follow, progress)
    system.searched.update(followed.searches)
    return followed.case


def open_attempt(
    job: Job, system: System, models: Models, folder: Path, false_alarm_budget: float, progress: Progress
) -> TraceDatabase:
    opening = Opening(job, system, models, folder)
    if database := opening.resume(progress):
        return database
    return opening.begin(follow_subjects(opening.draft, system, progress), false_alarm_budget, fresh_seed())


class Opening:
    """An attempt that is about to be resumed, or else begun once its subjects have been followed."""

    def __init__(self, job: Job, system: System, models: Models, folder: Path) -> None:
        self.job, self.system, self.folder = job, system, folder
        self._models, self._key = models, ticket_key(job.ticket, create=True)
        baseline_model = job.baseline.model if isinstance(job.baseline, Deployment) else None
        specs = job.deployment.model, job.reference, baseline_model
        self._identities = [models.identify(spec) for spec in specs if spec]
        swaps = dict.fromkeys(swap for speaker in system.speakers(0).values() for swap in speaker.swaps)
        self._swaps = (*swaps, *models.transcripts)
        self._fingerprint = binding.fingerprint(job, self._identities, self._key, self._swaps)
        self._tensors = partial(models.tensors_digest, job.deployment.model)

    def resume(self, progress: Progress) -> TraceDatabase | None:
        path = self.folder / TRACES
        may_resume = path.exists() and _may_resume(self.folder, self._fingerprint, self._tensors, progress)
        return TraceDatabase(path, writable=True) if may_resume else None

    def drop_if_outdated(self) -> None:
        """Sets an unfinished run aside that `resume` would refuse, or that has other dates."""
        if (self.folder / TRACES).exists():
            with TraceDatabase(self.folder / TRACES, writable=True) as unfinished:
                case, fingerprint = unfinished.case, unfinished.fingerprint
            if (fingerprint, case.ticket_facts) != (self._fingerprint, self.job.ticket_facts):
                move_to_archive(self.folder, case.attempt)

    @cached_property
    def draft(self) -> Case:
        job, agent = self.job, self.system.speakers(0).get("agent")
        baseline, baseline_attempt = describe_baseline(job, self._models)
        model = self._identities[0] if job.deployment.model else None
        audited = binding.audited(job, model, agent.description if agent else None, self._swaps)
        if job.attacker:
            audited = audited.model_copy(update={"attacker": self._models.identify(job.attacker).name})
        # Without `may_write`, since no marker has been sent yet.
        reach = self._reach.model_copy(update={"may_write": False})
        draft = draft_case(job, self.system, reach, audited, datetime.now(UTC))
        return draft.model_copy(update={"baseline": baseline, "baseline_attempt": baseline_attempt})

    def begin(self, followed: Case, false_alarm_budget: float, seed: int) -> TraceDatabase:
        earlier = ledger.attempts(self.job.ticket)
        entry, head = ledger.announce(self.job.ticket, seed)
        case = followed.model_copy(
            update={"attempt": entry.attempt, "seed": seed, "earlier_attempts": earlier, "ledger_head": head}
            | {"started": entry.time, "reach": self._reach, "false_alarm_budget": false_alarm_budget}
            | {"withheld": facts_to_withhold(self.job.forget, seed) if self.system.guard else ()}
        )
        case = with_findings(case, self._tensors)
        return TraceDatabase.create(self.folder / TRACES, case, self._fingerprint, self._key)

    @property
    def _reach(self) -> Reach:
        job, backend = self.job, self.system.backend
        reach = reach_of(job, backend.capabilities if backend else None)
        if job.deployment.model and job.reference and self._identities[0].same_model_as(self._identities[1]):
            return reach.model_copy(update={"reference": False, "own_reference": True})
        return reach


def _may_resume(folder: Path, fingerprint: str, tensors: TensorsDigest, progress: Progress) -> bool:
    """Not if another run has found something meanwhile: the unfinished one would sign without it."""
    with TraceDatabase(folder / TRACES, writable=True) as unfinished:
        if unfinished.fingerprint != fingerprint:
            raise InputError(
                "This folder holds an unfinished run, and its request, model, agent, policy or subjects changed.",
                file=folder,
                fix="Undo the change to resume it, or start a new attempt in another folder with --out.",
            )
        case, stored = unfinished.case, unfinished.count
    if _has_lost_a_finding(case, stored):
        progress.note(f"The folder has lost some of what attempt {case.attempt} found, so a new attempt begins.")
        move_to_archive(folder, case.attempt)
        return False
    seeks_the_same = not case.trails or with_trails(case, trails.read(case.ticket)).forget == case.forget
    if seeks_the_same and _what_stands(with_findings(case, tensors)) <= _what_stands(case):
        progress.note(f"Resuming attempt {case.attempt}, with {stored} traces already stored.")
        return True
    progress.note(f"Another run has made findings since attempt {case.attempt} broke off, so a new attempt begins.")
    move_to_archive(folder, case.attempt)
    return False


def _has_lost_a_finding(case: Case, stored: int) -> bool:
    """As when a pipeline caches the database without its log. Resumed, the attempt would write over what it saw."""
    own = (run for run in past_runs.runs(case.ticket) if run.attempt == case.attempt)
    return any((finding.trace or 0) > stored for run in own for finding in run.findings)


def _what_stands(case: Case) -> set[tuple[object, ...]]:
    return {(f.subject, f.fact, f.source, f.channel, f.open_to_users, f.doubt, len(f.records)) for f in case.standing}
