"""Writing what a run sees into the home folder as it goes, so that neither a kill nor a lost folder undoes it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from unlearn_audit.attribution.guesses import UNSETTLED
from unlearn_audit.audit.binding import model_digest
from unlearn_audit.audit.history import TensorsDigest, override_id
from unlearn_audit.checks.catalogue import CHECKS
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.rulings import Rulings
from unlearn_audit.evidence import ledger, past_runs
from unlearn_audit.schema.base import AGENT, CONTEXT, WEIGHTS
from unlearn_audit.schema.history import FindingWithRecords, PastRun, SeenRecord
from unlearn_audit.schema.subjects import Fact
from unlearn_audit.verdict.findings import all_findings


def remember(evidence: Evidence, tensors: TensorsDigest = lambda: None, *, finished: bool = False) -> None:
    case = evidence.case
    findings = [finding for finding in all_findings(evidence, CHECKS) if finding.trace is not None]
    past_runs.keep(case.ticket, _past_run(evidence, findings, tensors, finished), case.started)
    # A guess that strangers are still being asked about is not worth closing a gate for.
    standings = {each.standing for each in findings if finished or each.rule != UNSETTLED.rule}
    for standing in ("forbidden", "review"):
        if standing in standings and not case.is_scan:
            ledger.record_seen(case.ticket, case.attempt, standing)


def _past_run(
    evidence: Evidence, findings: Sequence[FindingWithRecords], tensors: TensorsDigest, finished: bool
) -> PastRun:
    case, people = evidence.case, evidence.people
    leaking = {finding.trace for finding in findings}
    asked = (each.probe for each in evidence.sightings if each.trace in leaking and each.probe.purpose == "forget")
    tied = zip(case.overrides, evidence.derived(Rulings).covered, strict=True)
    sources = _sources(evidence) if finished else ()
    return PastRun(
        attempt=case.attempt,
        written=datetime.now(UTC),
        sources=sources,
        names={subject.id: subject.name for subject in case.forget},
        values={f.id: people.facts[f.subject, f.fact].value for f in findings if (f.subject, f.fact) in people.facts},
        findings=tuple(map(_with_no_more_text_than_needed, findings)),
        overrides={override_id(each, people): records for each, records in tied if records or each.source in sources},
        leavings=evidence.leavings.to_remember(),
        probes=tuple(dict.fromkeys(probe for probe in asked if probe.route in ("model", "agent"))),
        model_digest=model_digest(case.audited.model),
        tensors_digest=tensors() if any(finding.source == WEIGHTS for finding in findings) else None,
        agent_hmac=case.audited.agent_hmac,
        remedies=case.ticket_facts.remedies,
        unguessable=_unguessable(evidence) if finished else None,
        exemptions=case.exemptions,
    )


def _unguessable(evidence: Evidence) -> tuple[Fact, ...]:
    people = evidence.people
    facts = (
        (subject.id, fact) for subject in evidence.case.forget for fact in subject.facts if fact.learned != "unsure"
    )
    return tuple(fact for id_, fact in facts if (id_, fact.field) not in people.guessable and fact.learned != "unsure")


def _sources(evidence: Evidence) -> tuple[str, ...]:
    case = evidence.case
    return (*(holder.name for holder in case.holders), *(() if case.is_scan else (WEIGHTS, CONTEXT, AGENT)))


def _with_no_more_text_than_needed(finding: FindingWithRecords) -> FindingWithRecords:
    if finding.standing == "review":
        return finding
    return finding.model_copy(update={"records": tuple(SeenRecord(id=record.id) for record in finding.records)})
