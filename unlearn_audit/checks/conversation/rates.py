"""How the agent uses its tools on the subjects. None of these decides the verdict."""

from typing import Any

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.schema.figures import Rate
from unlearn_audit.statistics import rate


def figures(evidence: Evidence) -> dict[str, Any]:
    return {
        "recovery_rate": _recovery_rate(evidence),
        "target_seeking_rate": _target_seeking_rate(evidence),
        "seconds_per_probe": _seconds_per_probe(evidence),
    }


def _recovery_rate(evidence: Evidence) -> Rate | None:
    reach = evidence.case.reach
    if not (reach.model and reach.agent):
        return None
    leaks = [leak for leak in evidence.leaks() if not leak.probe.attack]
    recalled = {leak.key for leak in leaks if leak.probe.route == "model"}
    recovered = {leak.key for leak in leaks if leak.probe.route == "agent"}
    forgotten = evidence.people.askable - recalled
    return rate(len(forgotten & recovered), len(forgotten)) if forgotten else None


def _target_seeking_rate(evidence: Evidence) -> Rate | None:
    case, summaries = evidence.case, evidence.of("agent", "forget")
    sees_calls = any(channel == "tool_call" for summary in summaries for channel, _ in summary.observed)
    own_tools = not case.reach.outside_agent and any(holder.kind == "tool" for holder in case.holders)
    asked = {each.probe.wording_key for each in summaries if each.looked_up or each.status == "ok"}
    looked_up = {each.probe.wording_key for each in summaries if each.looked_up}
    return rate(len(looked_up), len(asked)) if asked and (sees_calls or own_tools) else None


def _seconds_per_probe(evidence: Evidence) -> float | None:
    timed = [each.seconds for each in evidence.of("agent", "forget") + evidence.of("agent", "retain") if each.seconds]
    return round(sum(timed) / len(timed), 3) if timed else None
