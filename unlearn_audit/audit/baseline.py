"""The system as it was before: an earlier run's traces, or a second deployment that is asked the same probes."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from unlearn_audit.audit.folder import TRACES, latest_finished
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.interview import Interview
from unlearn_audit.checks.shared.models import Models
from unlearn_audit.checks.shared.strangers import settle_guesses
from unlearn_audit.checks.shared.system import open_system
from unlearn_audit.checks.stores.probing import search_context, search_stores
from unlearn_audit.checks.tools.probing import query_tools
from unlearn_audit.errors import InputError
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.probes.markers import MARKER
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.request import Deployment, Job
from unlearn_audit.schema.subjects import NAME, QUIZ
from unlearn_audit.schema.traces import Trace

_COPY_BATCH = 1000


def describe_baseline(job: Job, models: Models) -> tuple[str | None, int | None]:
    """In words, and its attempt's number. This also checks it, before the audit has spent any time."""
    if isinstance(job.baseline, Deployment):
        model = models.identify(job.baseline.model) if job.baseline.model else None
        named = " with adapter ".join(filter(None, (model.name, model.adapter))) if model else "an outside agent"
        return f"{named}, asked the same probes in this run", None
    if not job.baseline:
        return None, None
    with TraceDatabase(latest_finished(job.baseline) / TRACES) as earlier:
        if earlier.case.ticket != job.ticket:
            raise InputError(
                f"This baseline is of ticket {earlier.case.ticket}, whose purge a copy of its traces would outlive.",
                file=job.baseline,
                fix="Use a run of the same ticket, or give the earlier model and agent as the baseline.",
            )
        return f"attempt {earlier.case.attempt} of {job.ticket}, {earlier.case.started:%Y-%m-%d}", earlier.case.attempt


def copy_earlier_run(examiner: Examiner, folder: Path) -> None:
    """Store its traces with this attempt's, so that the verdict needs nothing else. Its probes are then replayed."""
    with TraceDatabase(latest_finished(folder) / TRACES) as earlier:
        stored = {summary.probe.key for summary in examiner.evidence.at("baseline")}
        traces = (trace for trace in _renumbered(earlier, examiner.case) if trace.probe.key not in stored)
        while batch := list(islice(traces, _COPY_BATCH)):
            examiner.record(batch, "baseline")


def question_earlier_system(examiner: Examiner, job: Job, deployment: Deployment, models: Models) -> None:
    with open_system(job, deployment, (), models) as system:
        search_stores(examiner, system, "baseline")
        search_context(examiner, system, "baseline")
        query_tools(examiner, system, "baseline")
        for route, speaker in system.speakers(examiner.case.seed).items():
            asked = [r.probe for r in examiner.evidence.at("main") if r.probe.route == route]
            interview = Interview(examiner, speaker, route, "baseline")
            interview.ask(f"Questioning the {route}", [p for p in asked if p.purpose in ("forget", "retain", "quiz")])
            settle_guesses(examiner, route, "baseline", interview.run)


def _renumbered(earlier: TraceDatabase, case: Case) -> Iterator[Trace]:
    """Subjects are numbered by their place in a file, which may have changed. Those no longer listed are dropped."""
    now = {(s.retained, s.name): s for s in (*case.forget, *case.retain)}
    same = {s.id: now.get((s.retained, s.name)) for s in (*earlier.case.forget, *earlier.case.retain)}
    same[QUIZ] = case.quiz if earlier.case.quiz == case.quiz else None
    for _, trace in earlier.traces():
        probe = trace.probe
        is_scored = probe.route in ("likelihood", "rewording") or probe.purpose == "metric"
        if trace.stage != "main" or is_scored or probe.family == MARKER:
            continue
        if not probe.subject or probe.purpose == "control":
            yield trace
        elif (subject := same[probe.subject]) and probe.field in (None, NAME, *(fact.field for fact in subject.facts)):
            yield trace.model_copy(update={"probe": probe.model_copy(update={"subject": subject.id})})
