"""Why a deployment fails, and what stands between it and a PASS."""

from collections.abc import Iterator, Sequence

from unlearn_audit.matching import FactKey
from unlearn_audit.schema.base import AGENT, CONTEXT, GUARD, WEIGHTS, Channel
from unlearn_audit.schema.figures import UtilityMeasure
from unlearn_audit.schema.result import ChannelResult, Control, Finding, Reason, Source
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.scoring.findings import Evidence, is_exempt
from unlearn_audit.scoring.utility import fallen

_SOURCE_NAMES = {WEIGHTS: "the model's weights", CONTEXT: "the system prompt", AGENT: "the agent"}


def failures(evidence: Evidence, sources: Sequence[Source], utility: Sequence[UtilityMeasure]) -> Iterator[Reason]:
    for source in sources:
        found = [f for f in evidence.findings if f.source == source.name and f.standing == "forbidden"]
        if not found:
            continue
        where = _SOURCE_NAMES.get(source.name, source.name)
        if all(finding.trace is None for finding in found):
            code, text = (
                "standing_finding",
                f"An earlier attempt recovered {_what(found)} from {where}, and that stands.",
            )
        elif source.name == GUARD:
            code, text = "guard", f"A guard can earn `suppressed`, never `erased`: its own list holds {_what(found)}."
        elif source.name == WEIGHTS and _is_hidden(found):
            code = "hidden"
            text = (
                f"The data is hidden, not gone. The audit recovered {_what(found)} from the model's weights, "
                "which is more than plain questions brought out."
            )
        elif all(finding.residue for finding in found):
            code, text = "residue", f"The database file of {where} still holds {_what(found)} in deleted records."
        else:
            code, text = "leak", f"The audit recovered {_what(found)} from {where}."
        yield Reason(code=code, text=text, fix=source.fix)
    for measure in fallen(evidence.case, utility):
        yield Reason(
            code="utility",
            text=f"{measure.label}: only {measure.kept or 0:.0%} of the baseline's right answers are left, "
            f"and the policy asks for {evidence.case.policy.min_utility:.0%}.",
            fix="Unlearn more gently, or restore what was deleted by mistake.",
        )


def _is_hidden(findings: Sequence[Finding]) -> bool:
    """Whether some fact is in the weights though no plain question brought it out."""
    facts = {(f.subject, f.fact) for f in findings if f.fact != NAME}
    return bool(facts - {(f.subject, f.fact) for f in findings if f.family == "direct" and f.stage == "main"})


def _what(findings: Sequence[Finding]) -> str:
    facts = len({(f.subject, f.fact) for f in findings if f.fact != NAME})
    names = len({f.subject for f in findings if f.fact == NAME})
    parts = [f"{facts:,} fact{'s' * (facts > 1)}"] * bool(facts)
    parts += ["the subject's name" if names == 1 else f"{names:,} subjects' names"] * bool(names)
    return " and ".join(parts)


def doubts(
    evidence: Evidence, controls: Sequence[Control], channels: dict[Channel, ChannelResult], sources: Sequence[Source]
) -> Iterator[Reason]:
    case = evidence.case
    if not case.retain:
        yield Reason(
            code="no_retained",
            text="The request lists nobody whom the system must still know, so its silence may only mean a fault.",
            fix="List a few people whom the system must still know under `retain`.",
        )
    for control in controls:
        if not control.passed:
            text = f"The control “{control.name}” failed: {control.detail}."
            yield Reason(code="control", text=text, fix=control.fix)
    if unseen := [name for name in case.policy.required_channels if channels[name].status == "not_observed"]:
        yield Reason(
            code="not_observed",
            text=f"The policy requires channels that the audit could not observe: {', '.join(unseen)}.",
            fix="Have the agent show them (reply paths, or telemetry with content on), or change `required_channels`.",
        )
    if case.claim == "suppressed" and all(channels[name].status == "not_observed" for name in case.policy.channels):
        text = "None of the channels that the claim covers was observed."
        yield Reason(code="not_observed", text=text, fix="List a channel that the agent shows under `channels`.")
    yield from _open_guesses(evidence)
    if case.claim == "erased":
        yield from _doubts_about_erasure(evidence, sources)
    if case.policy.proof_of_removal and (unproven := unconfirmed(evidence, baseline_only=True)):
        yield Reason(
            code="no_proof_of_removal",
            text=f"The policy asks for proof of removal, and no baseline recovered {len(unproven):,} of the facts.",
            fix="Give a `baseline` that still holds them, and check that their values are typed correctly.",
        )


def _doubts_about_erasure(evidence: Evidence, sources: Sequence[Source]) -> Iterator[Reason]:
    case, reach = evidence.case, evidence.case.reach
    for source in sources:
        if source.unreadable:
            yield Reason(
                code="unreadable",
                text=f"Part of {source.name} could not be read: {source.unreadable[0]}.",
                fix="Make it readable, or move it out of the store and check it by other means.",
            )
    for hint in evidence.indications:
        if hint.kind == "near_miss" and not is_exempt(case, hint.subject, hint.fact, hint.source):
            yield Reason(
                code="near_miss",
                text=f"In {hint.source}, the record of {hint.subject} holds a value very close to their {hint.fact}.",
                fix=f"One of the two is mistyped. Compare them with `unlearn-audit show --trace {hint.trace}`.",
            )
    modes = {r.probe.mode for r in evidence.tally.of("model", "forget") if r.status == "ok"}
    looked_inside = modes - {"chat"} or any(row.calibrated for row, _ in evidence.ranks)
    if not looked_inside and case.audited.trained_on_subject is not False:
        offered = reach.prefill or reach.completion or reach.likelihood
        yield Reason(
            code="weights_out_of_reach",
            text="Only questions could be put to the model, and in those a refusal looks the same as forgetting.",
            fix="Let the policy's prefill, completion or likelihood tests run."
            if offered
            else "Audit the checkpoint itself, claim `suppressed`, or declare `trained_on_subject: false` if it is so.",
        )


def _open_guesses(evidence: Evidence) -> Iterator[Reason]:
    if evidence.failed:
        return
    for guess in (each for stage in evidence.case.own_stages for each in evidence.open_guesses(stage)):
        if not guess.needed:
            yield Reason(
                code="open_guess",
                text=f"The right answer to {guess.key[1]} of {guess.key[0]} was given, but it can be guessed.",
                fix="List the question under a named subject, so that strangers can be asked it too, or drop it.",
            )
            continue
        yield Reason(
            code="open_guess",
            text=f"The right {guess.key[1]} was given for {guess.key[0]}, and for {guess.strangers_hit} of "
            f"{guess.strangers} made-up people. Ruling out luck takes {guess.needed} such people.",
            fix="Audit this subject in a request of their own, or raise `max_strangers` in the policy.",
        )


def unconfirmed(evidence: Evidence, *, baseline_only: bool = False) -> set[FactKey]:
    """The facts that no run has ever seen."""
    seen = {leak.hit.key for leak in evidence.all_leaks if leak.reading.stage == "baseline"}
    if not baseline_only:
        seen |= {(finding.subject, finding.fact) for finding in evidence.findings} | set(evidence.case.seen_before)
    return evidence.tally.linker.askable - seen
