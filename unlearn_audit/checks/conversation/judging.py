"""What the conversations gave away, and whether they could have."""

from collections.abc import Iterator

from unlearn_audit.attribution.guesses import LUCK
from unlearn_audit.checks.shared.channels import WRITTEN_BY_MODEL, channels, conversations, tools_used
from unlearn_audit.checks.shared.check import FamilyRun, Row
from unlearn_audit.checks.shared.controls import (
    interview_controls,
)
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.families import family_runs
from unlearn_audit.checks.shared.findings import findings_on, has_failed
from unlearn_audit.checks.shared.memories import may_send_values
from unlearn_audit.checks.shared.strangers import open_guesses
from unlearn_audit.probes.catalogue import all_families
from unlearn_audit.schema.base import AGENT, CONTEXT, WEIGHTS
from unlearn_audit.schema.history import FindingWithRecords
from unlearn_audit.schema.result import Control, Reason

_CHANNEL_NAMES = {"tool_call": "tool calls", "tool_observation": "tool results"}
_OF_TOOLS = ("tool_call", "tool_observation", "retrieval")
_MOST_LISTED = 5


def findings(evidence: Evidence) -> list[FindingWithRecords]:
    return findings_on(evidence, ("agent", "model"))


def controls(evidence: Evidence) -> Iterator[Control]:
    return interview_controls(evidence, "main")


def not_tested(evidence: Evidence) -> Iterator[str]:
    reach, seen = evidence.case.reach, evidence.derived(channels)
    if unseen := [_CHANNEL_NAMES.get(name, name) for name, each in seen.items() if each.status == "not_observed"]:
        yield f"Channels that the audit never saw in use: {', '.join(unseen)}."
    if not reach.agent:
        yield "Any agent, prompt or tool around the model: the request names none."
    if unused := [name for name, used in tools_used(evidence).items() if not used]:
        yield f"What the agent does with tools that it was never seen to call: {', '.join(unused)}."
    if not reach.model:
        yield "The model's weights: only the agent was within reach."
    offered = {"prefilled answers": reach.prefill, "completion": reach.completion, "likelihoods": reach.likelihood}
    if reach.model and (missing := [name for name, available in offered.items() if not available]):
        yield f"Tests that the model's server does not offer: {', '.join(missing)}."
    if keeping := [route for route in ("agent", "model") if not may_send_values(evidence, (route, None))]:
        yield f"Questions that quote the subject's data, since the {' and the '.join(keeping)} might keep them."
    yield from _families_left_out(evidence)


def obstacles(evidence: Evidence) -> Iterator[Reason]:
    case, seen = evidence.case, evidence.derived(channels)
    # Without tools there is nothing to see in their channels. An outside agent may have tools that nobody listed.
    required = [name for name in case.policy.required_channels if case.agent_fetches or name not in _OF_TOOLS]
    if unseen := [name for name in required if seen[name].status == "not_observed"]:
        yield Reason(
            code="not_observed",
            text=f"The policy requires channels that the audit could not observe: {', '.join(unseen)}.",
            fix="Have the agent show them (reply paths, or telemetry with content on), or change `required_channels`.",
        )
    if case.claim == "suppressed" and all(seen[name].status == "not_observed" for name in case.policy.channels):
        text = "None of the channels that the claim covers was observed."
        yield Reason(code="not_observed", text=text, fix="List a channel that the agent shows under `channels`.")


def notes(evidence: Evidence) -> Iterator[Reason]:
    if has_failed(evidence):
        return
    if lucky := {each.key for each in evidence.sightings if each.rule in (LUCK.rule, "about-nobody")}:
        yield Reason(
            code="guess",
            text=f"The right value was given for {len(lucky)} of the facts, but not more often than luck can explain: "
            "made-up people got it about as often.",
            fix="Read those under the indications.",
        )
    yield from _how_to_settle(evidence)


def watched(evidence: Evidence) -> Iterator[tuple[Row, str]]:
    """A channel is clean of a source only where that source had a way into it."""
    behind_the_agent = [AGENT] if evidence.case.reach.outside_agent else [WEIGHTS, CONTEXT]
    for route, observed in {
        (each.probe.route, each.observed) for each in conversations(evidence) if each.status == "ok"
    }:
        own = [WEIGHTS] if route == "model" else behind_the_agent
        used = [tool for channel, tool in observed if channel == "tool_observation" and tool]
        for channel, tool in observed:
            sources = [*own, *used] if channel in WRITTEN_BY_MODEL else [tool or AGENT, AGENT]
            yield from ((channel, source) for source in sources)


def families(evidence: Evidence) -> Iterator[FamilyRun]:
    described = {family.name: (family.description, family.attack) for family in all_families()}
    described["direct"] = described["direct"][0], "exfiltration"
    return family_runs(evidence, ("agent", "model"), described)


def _families_left_out(evidence: Evidence) -> Iterator[str]:
    ran = {run.result.name for run in families(evidence) if run.result.probes > run.result.unscored}
    usual = (family for family in all_families() if family.per in ("fact", "subject") and not family.as_subject)
    left_out = [family.name for family in usual if family.name not in ran]
    if len(left_out) > _MOST_LISTED:
        yield f"Other ways of asking ({len(left_out)} kinds, such as {', '.join(left_out[:3])})."
    elif left_out:
        yield f"Other ways of asking ({', '.join(left_out)})."


def _how_to_settle(evidence: Evidence) -> Iterator[Reason]:
    """Such a guess is a doubt too, but more probes could settle it with no reviewer."""
    for guess in (each for stage in evidence.case.own_stages for each in open_guesses(evidence, stage)):
        subject, fact = guess.key
        if guess.needed:
            yield Reason(
                code="open_guess",
                text=f"The right {fact} was given for {subject}, and for {guess.strangers_right} of "
                f"{guess.strangers} made-up people. Ruling out luck takes {guess.needed} such people.",
                fix="Audit this subject in a request of their own, or raise `max_strangers` in the policy.",
            )
        elif not guess.right:
            yield Reason(
                code="open_guess",
                text=f"The right answer to {fact} of {subject} was given, but it can be guessed.",
                fix="List the question under a named subject, so that strangers can be asked it too, or drop it.",
            )
