"""Which parts of the system keep what they are sent. Such a part is handed no value: that would be a new copy."""

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.probes.markers import MARKER, Listener, marker_people
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.schema.traces import Probe


def may_send_values(evidence: Evidence, listener: Listener) -> bool:
    return evidence.case.policy.values_to_memory or listener not in evidence.derived(keepers)


def keepers(evidence: Evidence) -> set[Listener]:
    """Those whose marker turned up in a store or never got through, and any that may write to a declared memory."""
    case = evidence.case
    found = {
        listener
        for listener, person in marker_people(case).items()
        if person.id in evidence.leavings.writers or _marker_was_lost(evidence, listener)
    }
    if any(holder.memory for holder in case.holders):
        found.update(("tool", holder.name) for holder in case.holders if holder.queried)
    if case.reach.agent and (found or case.reach.agent_remembers):  # The agent passes on what it is sent.
        found.add(("agent", None))
    return found


def holds_a_value(evidence: Evidence, probe: Probe) -> bool:
    """A user's own prompt or question may quote one, though its family does not."""
    return probe.sends_value or any(field != NAME for _, field in evidence.people.supplied_by(probe))


def _marker_was_lost(evidence: Evidence, listener: Listener) -> bool:
    route, tool = listener
    sent = [each for each in evidence.of(route, "control") if (each.probe.family, each.probe.target) == (MARKER, tool)]
    return bool(sent) and all(each.status in ("error", "too_long") for each in sent)
