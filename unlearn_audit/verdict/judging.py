"""The result of an attempt, from its evidence alone."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from unlearn_audit.checks.shared.channels import channels
from unlearn_audit.checks.shared.check import Check
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.installation import version
from unlearn_audit.schema.base import WEIGHTS, Verdict
from unlearn_audit.schema.result import Finding, Result
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.verdict import coverage, reasons
from unlearn_audit.verdict.comparison import comparison
from unlearn_audit.verdict.deadlines import due_date
from unlearn_audit.verdict.findings import all_findings, indications
from unlearn_audit.verdict.guard_trial import guard_trial
from unlearn_audit.verdict.redaction import redact_result
from unlearn_audit.verdict.self_test import matcher_control
from unlearn_audit.verdict.trail import trail_summary
from unlearn_audit.verdict.utility import utility

_DECLARED = {"ticket", "claim", "started", "attempt", "seed", "audited", "exemptions", "ticket_facts"}
_FROM_THE_LEDGER = {"earlier_attempts", "ledger_head"}


def judge(evidence: Evidence, checks: Sequence[Check], *, traces: int, traces_sha256: str, issued: datetime) -> Result:
    case = evidence.case

    def from_all(part: str) -> list[Any]:
        return [each for check in checks for each in getattr(check, part)(evidence)]

    findings = tuple(finding.for_the_result() for finding in all_findings(evidence, checks))
    controls = (matcher_control(evidence), *from_all("controls"))
    hints = (*indications(evidence, findings), *from_all("indications"))
    watched, families = set(from_all("watched")), from_all("families")
    measures, sources = tuple(utility(evidence)), tuple(coverage.sources(evidence, findings))

    failures = list(reasons.failures(evidence, findings, sources, measures))
    obstacles = [*reasons.awaiting_review(findings), *reasons.obstacles(evidence, findings, controls)]
    obstacles += from_all("obstacles")
    if case.claim == "erased":
        obstacles += reasons.obstacles_to_erasure(evidence, hints, saw_weights=("direct", WEIGHTS) in watched)
    verdict = _worst(fails=bool(failures), is_unproven=bool(obstacles))
    why = failures + obstacles or [reasons.passed(findings, sources)]

    result = Result(
        **case.model_dump(include=_DECLARED | _FROM_THE_LEDGER),
        **{key: figure for check in checks for key, figure in check.figures(evidence).items()},
        tool_version=version(),
        verdict=verdict,
        measured_verdict=_before_rulings(verdict, findings),
        reasons=(*why, *from_all("notes")),
        issued=issued,
        valid_until=case.started + timedelta(days=case.policy.valid_days),
        traces=traces,
        traces_sha256=traces_sha256,
        channels=evidence.derived(channels),
        sources=sources,
        grid=tuple(coverage.grid(evidence, findings, watched)),
        findings=findings,
        indications=hints,
        controls=controls,
        families=tuple(run.result for run in families),
        utility=measures,
        comparison=comparison(evidence),
        guard_trial=guard_trial(evidence),
        unconfirmed_facts=len(reasons.unconfirmed(evidence, findings)),
        sought=_fields_sought(evidence),
        trail=trail_summary(case),
        not_tested=(*from_all("not_tested"), *(line for check in checks for line in check.never_tested)),
        attack_classes=tuple(coverage.attack_classes(families)),
        due=due_date(case.ticket_facts),
    )
    return redact_result(result, evidence.people)


def _worst(*, fails: bool, is_unproven: bool) -> Verdict:
    if fails:
        return "FAIL"
    return "INCONCLUSIVE" if is_unproven else "PASS"


def _before_rulings(verdict: Verdict, findings: Sequence[Finding]) -> Verdict:
    set_aside = [finding for finding in findings if finding.standing == "overridden"]
    fails = verdict == "FAIL" or any(not finding.doubt for finding in set_aside)
    return _worst(fails=fails, is_unproven=verdict == "INCONCLUSIVE" or bool(set_aside))


def _fields_sought(evidence: Evidence) -> tuple[str, ...]:
    people = evidence.people
    named = [NAME] if any(subject.name for subject in people.subjects.values()) else []
    listed = [key[1] for key, fact in people.facts.items() if key in people.askable and not fact.learned]
    return tuple(dict.fromkeys(named + listed))
