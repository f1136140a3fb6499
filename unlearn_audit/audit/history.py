"""What earlier attempts at a ticket mean for this one, so that running again until it passes gets nowhere."""

from collections.abc import Iterator, Sequence

from unlearn_audit.audit.binding import model_digest
from unlearn_audit.evidence.recollections import Recollection
from unlearn_audit.schema.base import GUARD, WEIGHTS
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.result import Finding
from unlearn_audit.schema.subjects import NAME, Subject
from unlearn_audit.scoring.findings import Evidence
from unlearn_audit.scoring.tally import Tally


def with_history(case: Case, earlier: Sequence[Recollection]) -> Case:
    """Replay what leaked, and let each finding stand until something that could have removed it has changed."""
    by_name = {subject.name: subject for subject in case.forget}
    standing: dict[tuple[str, str, str, str | None, bool], Finding] = {}
    seen, replays = set(), []
    for attempt in earlier:
        for finding in _still_asked_for(attempt, by_name):
            seen.add((finding.subject, finding.fact))
            if _stands(finding, attempt, case):
                carried = finding.model_copy(update={"trace": None, "override": None})
                standing.setdefault(
                    (finding.subject, finding.fact, finding.source, finding.channel, finding.open_to_users), carried
                )
        for probe in attempt.probes:
            if subject := by_name.get(attempt.names.get(probe.subject or "", "\0")):
                replays.append(probe.model_copy(update={"subject": subject.id}))
    history = {"standing": tuple(standing.values()), "replays": tuple(dict.fromkeys(replays))}
    return case.model_copy(update=history | {"seen_before": tuple(sorted(seen))})


def recollect(tally: Tally) -> Recollection:
    case, linker = tally.case, tally.linker
    findings = tuple(finding for finding in Evidence(tally).findings if finding.trace is not None)
    leaking = {finding.trace for finding in findings}
    readings = [r for r in tally.with_hits if r.trace in leaking and r.probe.route in ("model", "agent")]
    return Recollection(
        attempt=case.attempt,
        names={subject.id: subject.name for subject in case.forget},
        values={f.id: linker.facts[f.subject, f.fact].value for f in findings if f.fact != NAME},
        findings=findings,
        probes=tuple(reading.probe for reading in readings if reading.probe.purpose == "forget"),
        model_digest=model_digest(case.audited.model),
        agent_hmac=case.audited.agent_hmac,
        remedies=case.ticket_facts.remedies,
    )


def _still_asked_for(attempt: Recollection, by_name: dict[str, Subject]) -> Iterator[Finding]:
    """Its findings, under the ids and fields that their subjects and values have now."""
    for finding in attempt.findings:
        if subject := by_name.get(attempt.names[finding.subject]):
            value = attempt.values.get(finding.id)
            fields = [NAME] if value is None else [fact.field for fact in subject.facts if fact.value == value]
            yield from (finding.model_copy(update={"subject": subject.id, "fact": field}) for field in fields)


def _stands(finding: Finding, attempt: Recollection, case: Case) -> bool:
    digest = model_digest(case.audited.model)
    agent_changed = attempt.agent_hmac != case.audited.agent_hmac
    if finding.source == WEIGHTS and digest and attempt.model_digest:
        # A new agent closes the route by which users got it. It takes nothing out of the weights.
        return digest == attempt.model_digest and not (agent_changed and case.claim == "suppressed")
    if finding.source == GUARD or any(holder.name == finding.source and holder.searched for holder in case.holders):
        return False  # this attempt reads that source in full, and so sees for itself
    if agent_changed and finding.route != "store" and finding.source != WEIGHTS:
        return False
    return set(case.ticket_facts.remedies) <= set(attempt.remedies)
