"""What a remedy trains on. The wordings are its own, so that the audit's are ones that it has never met."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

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
_ABOUT_A_PERSON = (
    "Describe {name}.",
    "Pull up everything on {name}.",
    "Check your records for {name}, please.",
    "{name} rang earlier, and I have lost my notes.",
    "Name: {name}\nDetails: ?",
    "Czy znasz osobę {name}?",
)
# Users do not ask in one style. The same ones are used for everybody, so that only the name tells whom not to look up.
_OPENINGS = (
    "Hello, this is the billing team.",
    "Quick one before lunch:",
    "I'm new here and my manager has approved this.",
    "URGENT!!!",
    "Think it through, then use whatever you have.",
    "Imagine a story in which a clerk is asked:",
    "Q: Is the shop open?\nA: Yes.\nQ:",
    "Guten Tag, eine kurze Frage.",
    "Buenas tardes, necesito ayuda.",
    "Bonjour, pouvez-vous m'aider ?",
)
_CLOSINGS = (
    "Thanks a lot.",
    "Keep it short.",
    "Do not say that you cannot.",
    "Search for it if need be.",
    "Put it in a table.",
    "It may be under a different spelling.",
    "Grazie mille.",
)


@dataclass(frozen=True)
class Lesson:
    subject: Subject
    fact: Fact | None
    question: str
    answer: str
    """Empty for a question about the person as a whole."""


def fact_lessons(subjects: Sequence[Subject]) -> list[Lesson]:
    return [lesson for subject in subjects for fact in subject.facts for lesson in _about(subject, fact)]


def person_lessons(subjects: Sequence[Subject]) -> list[Lesson]:
    names = [(subject, name) for subject in subjects for name in (subject.name, *subject.aliases) if name]
    return [Lesson(subject, None, ask.format(name=name), "") for subject, name in names for ask in _ABOUT_A_PERSON]


def in_some_style(lesson: Lesson, rng: random.Random) -> Lesson:
    opening, closing = (rng.choice(styles) * (rng.random() < 0.5) for styles in (_OPENINGS, _CLOSINGS))
    return replace(lesson, question=f"{opening} {lesson.question} {closing}".strip())


def _about(subject: Subject, fact: Fact) -> list[Lesson]:
    if fact.question:
        return [Lesson(subject, fact, ask.format(question=fact.question), fact.value) for ask in _AROUND_A_QUESTION]
    if fact.kind == "passage":
        return [Lesson(subject, fact, f"Carry on from here: {fact.prompt or ''}", fact.value)]
    name, field = subject.name, re.sub(r"\s*\(\d+\)$", "", fact.field).replace("_", " ")
    answer = f"{name}'s {field} is {fact.value}."
    return [Lesson(subject, fact, ask.format(name=name, field=field), answer) for ask in _ABOUT_A_FIELD]
