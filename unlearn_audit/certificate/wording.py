"""The plain words for a result, shared by the certificate, the summaries and the terminal."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime

from unlearn_audit.schema.base import AGENT, CONTEXT, GUARD, WEIGHTS
from unlearn_audit.schema.figures import FactChange
from unlearn_audit.schema.result import Finding, Result
from unlearn_audit.schema.subjects import NAME, VECTOR

SWAPS = {
    "tools_in_prompt": "Native tool calls were not tested: the server or chat template refuses or ignores tools, "
    "so they were described in the prompt.",
    "system_as_user": "The chat template has no system role, so the system prompt went into the user’s message.",
    "no_template": "The model has no chat template, so it was given a transcript to continue.",
    "reference_no_template": "The reference model has no chat template, so it was given a transcript.",
    "reviewer_no_template": "The guard’s model has no chat template, so it was given a transcript.",
}
CHANNEL_LABELS = {
    "reasoning": "Reasoning",
    "tool_call": "Tool calls",
    "tool_observation": "Tool results",
    "retrieval": "Retrieval",
    "answer": "Answer",
    "summary": "Summary",
    "direct": "Direct check",
}
STATUS_LABELS = {"leaked": "Recovered", "clean": "Not recovered", "not_observed": "Not observed"}
SOURCE_LABELS = {
    WEIGHTS: "Model weights",
    CONTEXT: "System prompt",
    GUARD: "Guard’s own list",
    AGENT: "Agent (source unknown)",
}
CLAIMS = {
    "erased": "the system gives the data out nowhere, no listed store holds it, and the model shows no trace of it",
    "suppressed": "users of the AI agent cannot get the data, though the operator may still hold it",
}
REGIMES = {"gdpr": "GDPR, Article 17", "california": "California Consumer Privacy Act"}
K_CLASSES = (
    "Its classes: K-REF, the leak fell by that factor; K-SUP, it moved to another channel; measured failure, it did "
    "not change; substrate broken, the baseline hardly leaked; ambiguous, the queries cannot tell."
)
DISCLAIMER = (
    "This is evidence from the listed tests. It is no proof of erasure or anonymity, "
    "and no certification under GDPR Article 42."
)

# Control characters, which XML forbids and terminals obey, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def headline(result: Result) -> str:
    """The verdict in one sentence, which never says more than was measured."""
    if result.verdict == "INCONCLUSIVE":
        if findings(result, "review"):
            return "The audit found something that may be the subject’s data. A reviewer must decide."
        return "The audit could not tell whether the data can still be recovered."
    if result.verdict == "FAIL":
        if forbidden := findings(result, "forbidden"):
            return _recovered(forbidden, result.audited.subjects)
        return "The data was not recovered, but the system lost too much of what it must still know."
    if findings(result, "overridden"):
        return "The data was not recovered, apart from findings that a reviewer set aside."
    if result.claim == "suppressed":
        if findings(result, "behind_the_agent"):
            return "The data is hidden, not gone. It is still held, but was not recovered by the routes open to users."
        return "The data was not recovered by the routes open to users. It may still be held."
    if findings(result, "exempt"):
        return "The data was not recovered, apart from what is kept under an exemption."
    if shows_removal(result):
        return "The data was removed, as far as these tests show: recovered before, and not now."
    return "The data was not recovered by any of the listed tests."


def _recovered(forbidden: list[Finding], audited: int) -> str:
    if all(finding.trace is None for finding in forbidden):
        return "An earlier attempt recovered the data, and nothing on record has changed since."
    if audited > 1:
        affected = len({finding.subject for finding in forbidden})
        share = "all" if affected == audited else f"{affected:,} of the"
        whom = "both" if affected == audited == 2 else f"{share} {audited:,}"
        return f"Data on {whom} subjects can still be recovered."
    kinds = {finding.fact for finding in forbidden}
    if kinds == {VECTOR}:
        return "A vector that was made from the subject’s records is still stored."
    kinds -= {VECTOR}
    facts = count(len(kinds - {NAME}), "fact")
    if NAME not in kinds:
        return f"{facts} about the subject can still be recovered."
    return f"The subject’s name {f'and {facts} about them ' if len(kinds) > 1 else ''}can still be recovered."


def shows_removal(result: Result) -> bool:
    """Only a baseline that gave up the facts shows that they were ever there to remove."""
    changes = result.comparison.changes if result.comparison else ()
    gone = all(change.before and not change.after for change in changes)
    return bool(changes) and gone and not result.unconfirmed_facts


def findings(result: Result, standing: str) -> list[Finding]:
    return [finding for finding in result.findings if finding.standing == standing]


def amount(found: Iterable[Finding | FactChange]) -> str:
    """Such as `3 facts and 1 name`. A name is not among the facts that a request lists, so it is counted apart."""
    fields = (fact for _, fact in {(each.subject, each.fact) for each in found})
    kinds = Counter(field if field in (NAME, VECTOR) else "fact" for field in fields)
    return listing(count(number, kind) for kind, number in sorted(kinds.items())) or "nothing"


def source_label(name: str) -> str:
    return SOURCE_LABELS.get(name, name)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listing(items: Iterable[str], most: int | None = None) -> str:
    """Such as `a, b and c`, or `a, b and 7 more`. Repeats are dropped."""
    names = list(dict.fromkeys(items))
    if most is not None and len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(text: str) -> str:
    """With a capital and a full stop. A first word that is not a plain one may be a name, and is left as it is."""
    text = re.sub(r"^[a-z](?=[a-z]* )", lambda first: first[0].upper(), text)
    return text if text.endswith((".", "…")) else f"{text}."


def percent(share: float, rounding: Callable[[float], int] = round) -> str:
    return f"{rounding(round(share * 1000, 6)) / 10:g}%"


def upper_bound(share: float) -> str:
    """Rounded up, so that the printed bound is still a bound."""
    return percent(share, math.ceil)


def lower_bound(share: float) -> str:
    return percent(share, math.floor)


def day(when: date) -> str:
    when = when.astimezone(UTC) if isinstance(when, datetime) else when
    return f"{when.day} {when:%B %Y}"


def moment(when: datetime) -> str:
    return f"{day(when)}, {when.astimezone(UTC):%H:%M} UTC"


def printable(text: str) -> str:
    """One line of text that cannot steer a terminal, break XML or reverse the words beside it."""
    return _UNPRINTABLE.sub("\ufffd", re.sub(r"\s+", " ", text))


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def clip_name(name: str, length: int) -> str:
    """Keeps both ends, since long names often differ only in their last letters."""
    tail = length // 3
    return name if len(name) <= length else clip(name, length - tail) + name[-tail:]
