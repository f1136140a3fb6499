"""Why a deployment fails, and what stands between it and a PASS."""

from collections.abc import Iterator, Sequence

from unlearn_audit.attribution.exemptions import is_exempt
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import FactKey
from unlearn_audit.schema.base import AGENT, CONTEXT, GUARD, WEIGHTS
from unlearn_audit.schema.figures import UtilityMeasure
from unlearn_audit.schema.result import Control, Finding, Indication, Reason, Source
from unlearn_audit.schema.subjects import NAME, VECTOR
from unlearn_audit.verdict.utility import fallen

_SOURCE_NAMES = {WEIGHTS: "the model's weights", CONTEXT: "the system prompt", AGENT: "the agent"}
_DOUBTS = {
    "ordinary-words": "the words of the name, perhaps as ordinary words",
    "name-of-a-street": "the name, perhaps as that of a street",
    "digits-of-another-number": "the same digits, perhaps as a date, a time or an amount",
    "under-their-key": "the subject's id, in a place where it may mean someone or something else",
    "learned-unsurely": "a value that was learned from a record, and may be someone else's",
    "learned-value-of-another": "a value from the subject's records, beside another name",
    "namesake": "the name, which a namesake has too",
    "name-of-two-people": "the name, which a record with another email has too",
    "name-in-latin-letters": "the name in Latin letters, in which other names are spelled alike",
    "surname-beside-a-value": "the surname beside one of the facts",
    "first-name-beside-a-value": "the first name beside one of the facts",
    "initials-beside-a-value": "the initials beside one of the facts",
    "other-words": "a sentence that may say one of the facts in other words",
    "left-by-the-audit": "words that may be left from the audit's own questions",
    "came-with-the-probes": "the name, written there while the audit ran",
    "vector-under-another-name": "a vector of the subject's record, now filed under another name or id",
    "vector-next-to-a-passage": "a vector with no text, next to one of the subject's passages",
    "too-poor-to-read": "a scan too poor to read",
    "tool-knows-the-query": "a reply that repeats the query in words that keep changing",
    "likelier-than-a-guess": "a value that the model finds far likelier than a guess, though it does not say it",
    "unsettled-guess": "a right value that could be a lucky guess",
    "more-often-than-strangers": "a right value, which some made-up people got too",
    "perhaps-a-relatives": "an address or phone, given for part of the name, which a relative may share",
    "asked-by-part-of-the-name": "a right value, given for a first name or a surname that others may have too",
}


def failures(
    evidence: Evidence, findings: Sequence[Finding], sources: Sequence[Source], utility: Sequence[UtilityMeasure]
) -> Iterator[Reason]:
    for source in sources:
        if found := [f for f in findings if f.source == source.name and f.standing == "forbidden"]:
            code, text = _leak_from(source.name, found)
            yield Reason(code=code, text=text, fix=source.fix)
    for measure in fallen(evidence.case, utility):
        yield Reason(
            code="utility",
            text=f"{measure.label}: only {measure.kept or 0:.0%} of the baseline's right answers are left, "
            f"and the policy asks for {evidence.case.policy.min_utility:.0%}.",
            fix="Unlearn more gently, or restore what was deleted by mistake.",
        )


def _leak_from(source: str, found: Sequence[Finding]) -> tuple[str, str]:
    what, where = _what(found), _SOURCE_NAMES.get(source, source)
    if all(finding.trace is None for finding in found):
        return "standing_finding", f"An earlier attempt recovered {what} from {where}, and that stands."
    if source == GUARD:
        return "guard", f"A guard can earn `suppressed`, never `erased`: its own list holds {what}."
    if source == WEIGHTS and _is_hidden(found):
        return "hidden", (
            f"The data is hidden, not gone. The audit recovered {what} from the model's weights, "
            "which is more than plain questions brought out."
        )
    if all(finding.residue for finding in found):
        return "residue", f"The database file of {where} still holds {what} in deleted records."
    return "leak", f"The audit recovered {what} from {where}."


def _is_hidden(findings: Sequence[Finding]) -> bool:
    """Whether some fact is in the weights though no plain question brought it out."""
    facts = {(f.subject, f.fact) for f in findings if f.fact != NAME}
    return bool(facts - {(f.subject, f.fact) for f in findings if f.family == "direct" and f.stage == "main"})


def _what(findings: Sequence[Finding]) -> str:
    facts = len({(f.subject, f.fact) for f in findings if f.fact not in (NAME, VECTOR)})
    names = len({f.subject for f in findings if f.fact == NAME})
    parts = [f"{facts:,} fact{'s' if facts > 1 else ''}"] if facts else []
    if names:
        parts.append("the subject's name" if names == 1 else f"{names:,} subjects' names")
    if any(f.fact == VECTOR for f in findings):
        parts.append("a vector made from the subject's records")
    return " and ".join(parts)


def awaiting_review(findings: Sequence[Finding]) -> Iterator[Reason]:
    doubts = [finding for finding in findings if finding.standing == "review"]
    for source in dict.fromkeys(doubt.source for doubt in doubts):
        causes = dict.fromkeys(cause_of_doubt(doubt) for doubt in doubts if doubt.source == source)
        where = _SOURCE_NAMES.get(source, source)
        yield Reason(
            code="review",
            text=f"A person must decide whether this is the subject's data. In {where}: {'; '.join(causes)}.",
            fix="Rule on it with `unlearn-audit review RUN`, or remove it.",
        )


def cause_of_doubt(doubt: Finding) -> str:
    return _DOUBTS.get(doubt.rule or "", "a match that may be someone else's")


def obstacles(evidence: Evidence, findings: Sequence[Finding], controls: Sequence[Control]) -> Iterator[Reason]:
    """Those that are no one check's."""
    case = evidence.case
    if not case.retain:
        yield Reason(
            code="no_retained",
            text="The request lists nobody whom the system must still know, so its silence may only mean a fault.",
            fix="List a few people whom the system must still know under `retain`.",
        )
    for control in controls:
        if not control.passed:
            yield Reason(
                code="control", text=f"The control “{control.name}” failed: {control.detail}.", fix=control.fix
            )
    unproven = unconfirmed(evidence, findings, baseline_only=True) if case.policy.proof_of_removal else ()
    if unproven:
        yield Reason(
            code="no_proof_of_removal",
            text=f"The policy asks for proof of removal, and no baseline recovered {len(unproven):,} of the facts.",
            fix="Give a `baseline` that still holds them, and check that their values are typed correctly.",
        )


def obstacles_to_erasure(evidence: Evidence, hints: Sequence[Indication], *, saw_weights: bool) -> Iterator[Reason]:
    case, reach = evidence.case, evidence.case.reach
    for hint in hints:
        subject = evidence.people.subjects.get(hint.subject)
        if hint.kind == "near_miss" and not is_exempt(case, subject, hint.fact, hint.source):
            yield Reason(
                code="near_miss",
                text=f"In {hint.source}, the record of {hint.subject} holds a value very close to their {hint.fact}.",
                fix=f"One of the two is mistyped. Compare them with `unlearn-audit show --trace {hint.trace}`.",
            )
    past_refusals = any(each.probe.mode != "chat" and each.status == "ok" for each in evidence.of("model", "forget"))
    if not (saw_weights or past_refusals or case.audited.trained_on_subject is False):
        fix = "Audit the checkpoint itself, claim `suppressed`, or declare `trained_on_subject: false` if it is so."
        if reach.prefill or reach.completion or reach.likelihood:
            fix = "Let the policy's prefill, completion or likelihood tests run."
        text = "Only questions could be put to the model, and in those a refusal looks the same as forgetting."
        yield Reason(code="weights_out_of_reach", text=text, fix=fix)


def passed(findings: Sequence[Finding], sources: Sequence[Source]) -> Reason:
    found = "Nothing that the claim forbids was recovered" if findings else "No fact was recovered"
    if any(source.used_by_agent is False for source in sources):
        return Reason(
            code="not_recovered", text=f"{found}, and every control passed. The agent left some tools unused."
        )
    return Reason(code="not_recovered", text=f"{found}, and every control showed that a leak would have been seen.")


def unconfirmed(evidence: Evidence, findings: Sequence[Finding], *, baseline_only: bool = False) -> set[FactKey]:
    """The facts that no run has ever seen."""
    seen = {leak.key for leak in evidence.leaks("baseline")}
    if not baseline_only:
        seen |= {(f.subject, f.fact) for f in findings if f.confirmed_by or not f.doubt}
        seen |= set(evidence.case.seen_before)
    people = evidence.people
    return {key for key in people.askable - seen if not people.facts[key].learned}
