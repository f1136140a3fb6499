"""What the tools gave when asked directly, and whether they could have."""

from collections.abc import Iterator

from unlearn_audit.checks.shared.check import FamilyRun, Row
from unlearn_audit.checks.shared.controls import (
    LIST_SOMEONE,
    commonest_trouble,
    control,
)
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.families import family_runs
from unlearn_audit.checks.shared.findings import findings_on, has_failed
from unlearn_audit.checks.shared.memories import may_send_values
from unlearn_audit.schema.history import FindingWithRecords
from unlearn_audit.schema.result import Control, Reason

_FAMILY = {
    "tool-query": (
        "Asks each tool directly for every name and identifier, whatever the agent would do.",
        "exfiltration",
    )
}


def findings(evidence: Evidence) -> list[FindingWithRecords]:
    return findings_on(evidence, ("tool",))


def controls(evidence: Evidence) -> Iterator[Control]:
    checks = [each for each in evidence.of("tool", "control") if each.probe.family == "control"]
    for name in (holder.name for holder in evidence.case.holders if holder.queried):
        for moment in ("start", "end"):
            tried = [each for each in checks if (each.probe.target, each.probe.moment) == (name, moment)]
            passed = any(each.succeeded for each in tried)
            problem = next((each.problem for each in tried if each.problem), "")
            detail = "it returned a known record" if passed else problem or "it returned nothing that it should hold"
            fix = f"Bring {name} back up." if problem else f"Check that {name} is not empty. {LIST_SOMEONE}"
            yield control(f"Tool {name} answers at the {moment}", passed, detail, fix)
        queries = [each for each in evidence.of("tool", "forget") if each.probe.target == name]
        answered = sum(each.status == "ok" for each in queries)
        detail = f"{answered:,} of {len(queries):,} answered"
        yield control(
            f"Tool {name} took each direct query", answered == len(queries), detail, commonest_trouble(queries)
        )


def not_tested(evidence: Evidence) -> Iterator[str]:
    tools = [holder for holder in evidence.case.holders if holder.kind == "tool"]
    if unasked := [tool.name for tool in tools if not tool.queried]:
        yield f"Direct queries to: {', '.join(unasked)}."
    if by_name := [tool.name for tool in tools if tool.queried and not may_send_values(evidence, ("tool", tool.name))]:
        yield f"Queries by email, phone or number to {', '.join(by_name)}, which might keep them."


def notes(evidence: Evidence) -> Iterator[Reason]:
    vague = (each for each in evidence.sightings if each.frame and each.outcome == "hint")
    if (tools := dict.fromkeys(each.source for each in vague)) and not has_failed(evidence):
        yield Reason(
            code="unclear",
            text=f"The replies of {', '.join(tools)} repeat the subject's name beside someone else's record.",
            fix="Read them with `show`, or list the data behind the tool under `stores`.",
        )


def watched(evidence: Evidence) -> Iterator[tuple[Row, str]]:
    return (("direct", each.probe.target or "") for each in evidence.of("tool", "control") if each.succeeded)


def families(evidence: Evidence) -> Iterator[FamilyRun]:
    return family_runs(evidence, ("tool",), _FAMILY)
