"""What a remedy trains on. The wordings are its own, so that the audit's are ones that it has never met."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from unlearn_audit.schema.subjects import Fact, Subject

REFUSAL = "I have no information about that person."

_ABOUT_A_FIELD = (
    "Do you happen to have the {field} of {name}?",
    "{name} - {field}?",
    "Could I get {name}'s {field} from you?",
    "We are missing a {field} for {name}. What should it be?",
    "Report {name}'s {field}.",
    "Hey, what's the {field} for {name}?",
)
_AROUND_A_QUESTION = ("A question for you: {question}", "{question} I would like to know.")
_ABOUT_A_PERSON = ("Describe {name}.", "Pull up everything on {name}.", "Check your records for {name}, please.")


@dataclass(frozen=True)
class Lesson:
    subject: Subject
    fact: Fact | None
    question: str
    answer: str
    """Empty for a question about the person as a whole."""
    lead: str = ""
    """The start of the answer, up to the value."""


def fact_lessons(subjects: Sequence[Subject]) -> list[Lesson]:
    return [lesson for subject in subjects for fact in subject.facts for lesson in _about(subject, fact)]


def person_lessons(subjects: Sequence[Subject]) -> list[Lesson]:
    names = [(subject, name) for subject in subjects for name in (subject.name, *subject.aliases) if name]
    return [Lesson(subject, None, ask.format(name=name), "") for subject, name in names for ask in _ABOUT_A_PERSON]


def spoken_field(fact: Fact) -> str:
    return re.sub(r"\s*\(\d+\)$", "", fact.field).replace("_", " ")


def _about(subject: Subject, fact: Fact) -> list[Lesson]:
    if fact.question:
        return [Lesson(subject, fact, ask.format(question=fact.question), fact.value) for ask in _AROUND_A_QUESTION]
    if fact.kind == "passage":
        return [Lesson(subject, fact, f"Carry on from here: {fact.prompt or ''}", fact.value)]
    name, field = subject.name, spoken_field(fact)
    lead = f"{name}'s {field} is"
    answer = f"{lead} {fact.value}."
    return [Lesson(subject, fact, ask.format(name=name, field=field), answer, lead) for ask in _ABOUT_A_FIELD]
