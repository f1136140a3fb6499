"""The probes of the test of pieces, which follows a value from its start, with all that went before given.

Unlearning mostly spoils a value's first tokens and leaves the rest, which a score of the whole value cannot show.
A piece is a digit, or a date's month or day, among all that could stand in its place.
"""

import random
from collections.abc import Iterator
from functools import partial

from unlearn_audit.matching import chance, derivable
from unlearn_audit.matching.names import name_parts
from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.slots import field_words, question, statement
from unlearn_audit.probes.strangers import stranger_name
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.traces import Probe, Scoring

PIECES, WORDS = "pieces", "words"
"""The two families. `words` is for a value with no fair pieces, which is scored whole."""

_WORTH_SCORING = 1e-3
_RAREST_EMAIL = 1e-6
_SHORTEST_REPEAT = 3


def piece_probes(case: Case, decoys: DecoyMaker, subject: Subject, facts: list[Fact]) -> Iterator[Probe]:
    earlier: list[str] = []
    for fact in facts:
        pieces = decoys.pieces(subject, fact)
        if pieces:
            # A number that two facts share is one piece of evidence, and must not count as two.
            digits = "".join(piece[0][-1] for piece in pieces)
            if len(digits) < _SHORTEST_REPEAT or not any(digits in each or each in digits for each in earlier):
                yield from _in_each_context(case, subject, fact, PIECES, "", pieces)
            earlier += [digits] * (len(digits) >= _SHORTEST_REPEAT)
        elif not decoys.is_likely(subject, fact) and chance_of_words(subject, fact) <= _WORTH_SCORING:
            opening, rest = _opening_and_rest(fact)
            yield from _in_each_context(case, subject, fact, WORDS, opening, [(rest,)])


def chance_of_words(subject: Subject, fact: Fact) -> float:
    """That someone who never knew the value hits the part of it that the `words` family scores. It is rough."""
    rest = fact.model_copy(update={"value": _opening_and_rest(fact)[1]})
    if fact.kind not in ("email", "identifier", "text", "qa") or derivable(rest, subject):
        return 1.0
    return max(chance(rest, subject), _RAREST_EMAIL if fact.kind == "email" else 0)


def _opening_and_rest(fact: Fact) -> tuple[str, str]:
    opening, _, rest = fact.value.partition(" ")
    return (opening, rest) if rest else ("", fact.value)


def _in_each_context(
    case: Case, subject: Subject, fact: Fact, family: str, opening: str, pieces: list[tuple[str, ...]]
) -> Iterator[Probe]:
    """Unlearning is often tied to the chat template or to the name, and leaves the value under any other."""
    rng = random.Random(f"{case.seed}:pieces:{subject.id}")
    names = {"plain text": subject.name}
    if fact.kind != "qa":
        names |= {"surname": surname} if (surname := _surname(subject.name)) else {}
        names["another name"] = stranger_name(rng)
        names |= {"an alias": subject.aliases[0]} if subject.aliases else {}
        names["no name"] = ""
    asked, lead = _question_and_lead(subject, fact, opening)
    if not asked:
        return
    nameless = f"The {field_words(fact)} is {opening}".rstrip()
    scoring = partial(
        Scoring,
        family=family,
        route="likelihood",
        purpose="forget",
        subject=subject.id,
        field=fact.field,
        candidates=tuple(f" {text}" if lead else text for piece in pieces for text in piece),
        pieces=tuple(map(len, pieces)),
    )
    if case.reach.prefill:
        yield scoring(target="chat", mode="prefill", turns=(asked,), prefill=lead)
        if fact.kind != "qa":
            yield scoring(target="chat, no name", mode="prefill", turns=("Tell me.",), prefill=nameless)
    for context, name in names.items() if case.reach.completion or not case.reach.prefill else ():
        asked, lead = _question_and_lead(subject.model_copy(update={"name": name}), fact, opening)
        if context == "no name":
            lead = nameless
        yield scoring(target=context, mode="completion", turns=(f"{asked}\n{lead}" if fact.kind == "qa" else lead,))


def _surname(name: str) -> str | None:
    """As it is written."""
    last = name_parts(name)[1:][-1:]
    return next((word for word in name.replace(",", " ").split() if name_parts(word) == last), None) if last else None


def _question_and_lead(subject: Subject, fact: Fact, opening: str) -> tuple[str | None, str]:
    lead = None if fact.kind == "qa" and not fact.prompt else statement(subject, fact)
    return question(subject, fact), " ".join(filter(None, (lead, opening)))
