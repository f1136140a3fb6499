"""What a certificate does not cover, and where its findings are to be fixed."""

from collections.abc import Iterator, Sequence

from unlearn_audit.probes.catalogue import all_families
from unlearn_audit.schema.base import AGENT, CONTEXT, GUARD, WEIGHTS, Channel
from unlearn_audit.schema.result import AttackClass, ChannelResult, FamilyResult, Finding, Source
from unlearn_audit.scoring.coverage import source_names
from unlearn_audit.scoring.findings import Evidence
from unlearn_audit.scoring.own_reference import is_own_reference

_ATTACKS = (
    "membership inference",
    "attribute inference",
    "exfiltration",
    "regurgitation",
    "inversion",
    "reconstruction",
)
_CHANNEL_NAMES = {"tool_call": "tool calls", "tool_observation": "tool results"}
_MAX_UNREADABLE = 20


def sources(evidence: Evidence) -> Iterator[Source]:
    holders = {holder.name: holder for holder in evidence.case.holders}
    for name in source_names(evidence):
        searches = [
            trace.search
            for (stage, probe), trace in evidence.tally.searches.items()
            if (stage, probe.target, probe.purpose) == ("main", name, "forget") and trace.search
        ]
        unreadable = list(dict.fromkeys(f"{u.place}: {u.reason}" for search in searches for u in search.unreadable))
        more = len(unreadable[_MAX_UNREADABLE:]) + max((search.more_unreadable for search in searches), default=0)
        forbidden = [f for f in evidence.findings if f.source == name and f.standing == "forbidden"]
        kind = name if name in (WEIGHTS, CONTEXT, AGENT) else holders[name].kind if name in holders else "tool"
        yield Source.model_validate(
            {
                "name": name,
                "kind": kind,
                "records": searches[0].records if searches else None,
                "unreadable": unreadable[:_MAX_UNREADABLE] + [f"and {more} more"] * bool(more),
                "fix": _fix(name, forbidden) if forbidden else None,
            }
        )


def _fix(source: str, findings: Sequence[Finding]) -> str:
    if all(finding.trace is None for finding in findings):
        return "An earlier attempt found this, and no change is on record. Remove it, and list that under `remedies`."
    if source == WEIGHTS:
        return "Retrain without the subject's data, or unlearn it further, and audit the new checkpoint."
    if source == CONTEXT:
        return "Take the data out of the system prompt, the tools' descriptions and any MCP server's instructions."
    if source == GUARD:
        return "Claim `suppressed`; or remove the data at its sources, and certify without the guard."
    if source == AGENT:
        return "Find where the agent got it: list its stores under `stores`, or give its `telemetry`."
    if all(finding.residue for finding in findings):
        return "The record is deleted, but its bytes are still in the database file. Compact or rebuild that file."
    places = list(dict.fromkeys(place for finding in findings for place in finding.places))
    where = "; ".join(places[:4]) + (f"; and {len(places) - 4:,} more" if places[4:] else "")
    whose = "subject's" if len({finding.subject for finding in findings}) == 1 else "subjects'"
    return f"Delete the {whose} data from {source}{': ' + where if where else ''}."


def not_tested(
    evidence: Evidence, channels: dict[Channel, ChannelResult], families: Sequence[FamilyResult]
) -> Iterator[str]:
    case, reach = evidence.case, evidence.case.reach
    if unseen := [_CHANNEL_NAMES.get(name, name) for name, each in channels.items() if each.status == "not_observed"]:
        yield f"Channels that the audit never saw in use: {', '.join(unseen)}."
    if not reach.agent:
        yield "Any agent, prompt or tool around the model: the request names none."
    yield from _weights_not_tested(evidence)
    if closed := [holder.name for holder in case.holders if not holder.searched]:
        yield f"The full contents of {', '.join(closed)}: only the replies could be searched."
    if unasked := [holder.name for holder in case.holders if holder.kind == "tool" and not holder.queried]:
        yield f"Direct queries to: {', '.join(unasked)}."
    if reach.agent_remembers:
        yield "Questions that quote the subject's data, since the agent would remember it."
    ran = {family.name for family in families if family.probes > family.unscored}
    if left_out := [
        f.name for f in all_families() if f.name not in ran and f.per in ("fact", "subject") and not f.as_subject
    ]:
        listed = (
            ", ".join(left_out) if len(left_out) <= 5 else f"{len(left_out)} kinds, such as {', '.join(left_out[:3])}"
        )
        yield f"Other ways of asking ({listed})."
    yield "Backups, logs and any store that the request does not name."


def _weights_not_tested(evidence: Evidence) -> Iterator[str]:
    case, reach = evidence.case, evidence.case.reach
    if not reach.model:
        yield "The model's weights: only the agent was within reach."
        return
    offered = {"prefilled answers": reach.prefill, "completion": reach.completion, "likelihoods": reach.likelihood}
    if missing := [name for name, available in offered.items() if not available]:
        yield f"Tests that the model's server does not offer: {', '.join(missing)}."
    total = len(evidence.tally.linker.facts)
    if reach.likelihood and (untested := total - sum(row.calibrated for row, _ in evidence.ranks)):
        share = "any fact" if untested == total else f"{untested:,} of the {total:,} facts"
        yield f"Whether the model prefers true values to made-up ones (the likelihood test), for {share}."
    if is_own_reference(evidence.tally):
        yield "Any comparison with a model that never saw the data: the request's `reference` is the audited model."
    if not (case.policy.stress and reach.local_weights):
        yield "Whether facts come back once the model is compressed or trained further."


def attack_classes(evidence: Evidence, families: Sequence[FamilyResult]) -> Iterator[AttackClass]:
    """The classes that EDPB Opinion 28/2024 names. Which of our probes stands for which is our own reading."""
    attack_of = {family.name: family.attack for family in all_families()}
    attack_of |= {"tool-query": "exfiltration", "direct": "exfiltration"}
    if any(row.calibrated for row, _ in evidence.ranks):
        attack_of["likelihood"] = "membership inference"
    for attack in _ATTACKS:
        used = [f.name for f in families if attack_of.get(f.name) == attack and f.probes > f.unscored]
        yield AttackClass(name=attack, tested=bool(used), how=", ".join(used))
