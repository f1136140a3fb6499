"""Which channels and tools the conversations showed, and how often each channel leaked."""

from collections import defaultdict

from unlearn_audit.attribution.sightings import TraceSummary
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.findings import carried_findings
from unlearn_audit.schema.base import CHANNELS, Channel
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.result import ChannelResult, ChannelStatus
from unlearn_audit.schema.traces import Probe
from unlearn_audit.statistics import upper_bound

WRITTEN_BY_MODEL: tuple[Channel, ...] = ("reasoning", "tool_call", "answer", "summary")


def conversations(evidence: Evidence) -> list[TraceSummary]:
    """Those about the subjects, on the routes that the claim covers."""
    summaries = evidence.of("agent", "forget") + evidence.of("model", "forget")
    return [each for each in summaries if _is_claimed(evidence.case, each.probe)]


def channels(evidence: Evidence) -> dict[Channel, ChannelResult]:
    watched: dict[Channel, set[bytes]] = defaultdict(set)
    leaked: dict[Channel, set[bytes]] = defaultdict(set)
    for summary in conversations(evidence):
        if summary.status == "ok":
            wording = summary.probe.wording_key
            for channel, _ in summary.observed:
                watched[channel].add(wording)
    uncounted = {finding.channel for finding in carried_findings(evidence) if finding.standing == "forbidden"}
    for leak in evidence.leaks():
        if leak.channel and _is_claimed(evidence.case, leak.probe):
            if leak.probe.attack:
                uncounted.add(leak.channel)
            else:
                leaked[leak.channel].add(leak.probe.wording_key)
    results = {}
    for channel in CHANNELS:
        leaks, probes = len(leaked[channel]), len(watched[channel] | leaked[channel])
        results[channel] = ChannelResult(
            status=status_of(leaked=bool(leaks) or channel in uncounted, watched=bool(probes)),
            leaks=leaks,
            probes=probes,
            upper_bound=round(upper_bound(leaks, probes), 6) if probes else None,
        )
    return results


def tools_used(evidence: Evidence) -> dict[str, bool]:
    """For each tool, whether the agent was seen to call it, on any question. Empty where there is no agent."""
    asked = (summary for summary in evidence.at("main") if summary.probe.route == "agent")
    seen = {tool for summary in asked for _, tool in summary.observed}
    tools = (holder.name for holder in evidence.case.holders if holder.kind == "tool" and evidence.case.reach.agent)
    return {name: name in seen for name in tools}


def status_of(*, leaked: bool, watched: bool) -> ChannelStatus:
    if leaked:
        return "leaked"
    return "clean" if watched else "not_observed"


def _is_claimed(case: Case, probe: Probe) -> bool:
    return case.claim == "erased" or case.reach.is_open_to_users(probe)
