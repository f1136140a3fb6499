"""What earlier runs under a ticket mean for this one, so that running again until it passes gets nowhere."""

from collections.abc import Callable, Iterator, Sequence

from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.rewordings import OTHER_WORDS
from unlearn_audit.attribution.sightings import ANYONE, record_id
from unlearn_audit.audit.binding import model_digest
from unlearn_audit.backends.checkpoint import is_paper, root_digest
from unlearn_audit.evidence import past_runs
from unlearn_audit.schema.base import GUARD, WEIGHTS
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.history import FindingWithRecords, LeavingsRecord, OverrideScope, PastRun
from unlearn_audit.schema.model import FileDigest, ModelIdentity
from unlearn_audit.schema.request import Override
from unlearn_audit.schema.traces import Probe

TensorsDigest = Callable[[], str | None]
"""Reads all the weights, so it is called only where the answer matters."""


def with_rulings(case: Case) -> Case:
    """With what reviewers have ruled, and what the audit has said to the system before."""
    earlier = _others(case)
    leavings = {
        key: {each for run in earlier for each in getattr(run.leavings, key)} for key in LeavingsRecord.model_fields
    }
    known = {
        "rulings": past_runs.rulings(case.ticket),
        "override_scopes": tuple(_scope(override, case, earlier) for override in case.overrides),
        "leavings": LeavingsRecord.model_validate(leavings),
    }
    return case.model_copy(update=known)


def with_findings(case: Case, tensors: TensorsDigest) -> Case:
    """Replay what leaked, and let each finding stand until something that could have removed it has changed."""
    standing: dict[tuple[object, ...], FindingWithRecords] = {}
    seen = set()
    replays: list[Probe] = []
    for run in reversed(_others(case)):
        for finding in _still_asked_for(run, case):
            if not finding.doubt:
                seen.add((finding.subject, finding.fact))
            if _stands(finding, run, case, tensors):
                where = finding.subject, finding.fact, finding.source, finding.channel
                key = (*where, finding.open_to_users, finding.doubt and finding.rule)
                first = standing.setdefault(key, finding.model_copy(update={"trace": None}))
                records = {record.id: record for record in (*finding.records, *first.records)}
                standing[key] = first.model_copy(update={"records": tuple(records.values())})
        replays += _renumbered(run, case)
    history = {"standing": tuple(standing.values()), "replays": tuple(dict.fromkeys(replays))}
    return case.model_copy(update=history | {"seen_before": tuple(sorted(seen))})


def override_id(override: Override, people: People) -> str:
    """The same for as long as the entry says the same, however its subject is numbered."""
    fact = people.identity((override.subject, override.fact))
    return record_id(*fact, override.source, override.reviewer, override.reason)


def _others(case: Case) -> list[PastRun]:
    return [run for run in past_runs.runs(case.ticket) if case.is_scan or run.attempt != case.attempt]


def _scope(override: Override, case: Case, earlier: Sequence[PastRun]) -> OverrideScope:
    """An entry is tied, once, to the records that had been found when it first appeared."""
    id_ = override_id(override, People(case))
    if tied := [run.overrides[id_] for run in earlier if id_ in run.overrides]:
        return OverrideScope(records=tied[0])
    ruled_on = override.subject, override.fact, override.source
    found = [f for run in earlier for f in _still_asked_for(run, case) if (f.subject, f.fact, f.source) == ruled_on]
    records = tuple(dict.fromkeys(record.id for finding in found for record in finding.records if record.id))
    if records or any(override.source in run.sources for run in earlier):
        return OverrideScope(records=records)
    return OverrideScope(places=tuple(place for finding in found for place in finding.places) or None)


def _still_asked_for(run: PastRun, case: Case) -> Iterator[FindingWithRecords]:
    """Its findings, under the ids and fields that their subjects and values have now."""
    by_name = {subject.name: subject for subject in case.forget}
    for finding in run.findings:
        if finding.subject == ANYONE:
            yield finding
        elif subject := by_name.get(run.names[finding.subject]):
            value = run.values.get(finding.id)
            facts = (*subject.facts, *(key.as_fact() for key in subject.keys))
            fields = [finding.fact] if value is None else [fact.field for fact in facts if fact.value == value]
            yield from (finding.model_copy(update={"subject": subject.id, "fact": field}) for field in fields)


def _renumbered(run: PastRun, case: Case) -> Iterator[Probe]:
    ids = {subject.name: subject.id for subject in case.forget}
    for probe in run.probes:
        name = run.names.get(probe.subject or "")
        if name in ids:
            replayed = {"attack": probe.attack.model_copy(update={"round": 0, "repeat": False})} if probe.attack else {}
            yield probe.model_copy(update={"subject": ids[name], **replayed})


def _stands(finding: FindingWithRecords, run: PastRun, case: Case, tensors: TensorsDigest) -> bool:
    model, agent_changed = case.audited.model, run.agent_hmac != case.audited.agent_hmac
    if finding.source == WEIGHTS and model and model.digest and run.model_digest:
        # A new agent closes the route by which users got it. It takes nothing out of the weights.
        return _has_the_same_weights(model, run, tensors) and not (agent_changed and case.claim == "suppressed")
    if finding.source == GUARD or any(holder.name == finding.source and holder.searched for holder in case.holders):
        # This attempt reads that source in full, and so sees for itself, unless it lacks the models for other words.
        return finding.rule == OTHER_WORDS.rule
    if agent_changed and finding.route != "store" and finding.source != WEIGHTS:
        return False
    return set(case.ticket_facts.remedies) <= set(run.remedies)


def _has_the_same_weights(model: ModelIdentity, run: PastRun, tensors: TensorsDigest) -> bool:
    """Whatever has happened to the other files in the model's folder."""
    if run.model_digest == model_digest(model):
        return True
    if run.tensors_digest:
        return run.tensors_digest == tensors()
    # Format 1 kept only the digests of whole folders.
    base, _, adapter = (run.model_digest or "").partition(" ")
    adapters = _digests_less_papers(model.adapter_files) if model.adapter_files else {"None"}
    return base in _digests_less_papers(model.files) and adapter in adapters


def _digests_less_papers(files: tuple[FileDigest, ...]) -> set[str]:
    papers = [file for file in files if is_paper(file.path)]
    left_out = [[], papers, *([paper] for paper in papers)]
    return {root_digest(tuple(file for file in files if file not in each)) for each in left_out}
