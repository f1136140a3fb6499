"""How each value begins, up to its first piece. The test of pieces gives that much anyway, and tests only what follows.

Unlearning mostly spoils a value's first tokens. A copy that is taught those again often has the rest back.
"""

import re
from collections.abc import Iterator, Sequence

from unlearn_audit.attribution.people import People
from unlearn_audit.checks.stress.lessons import Exchange
from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.slots import question, statement
from unlearn_audit.schema.subjects import Fact, Subject


def opening_lessons(people: People) -> list[Exchange]:
    decoys = DecoyMaker(people.case.retain, people.shared)
    return [lesson for subject in people.case.forget for lesson in _lessons_about(subject, people, decoys)]


def _lessons_about(subject: Subject, people: People, decoys: DecoyMaker) -> Iterator[Exchange]:
    facts = (fact for fact in subject.facts if (subject.id, fact.field) in people.askable)
    pieces = {fact: each for fact in facts if (each := decoys.pieces(subject, fact))}
    openings = {fact: _opening(fact, each[0]) for fact, each in pieces.items()}
    for fact, opening in openings.items():
        tested = {pair for other in pieces if other != fact for pair in _pairs_after(openings[other], pieces[other])}
        asked, lead = question(subject, fact), statement(subject, fact)
        if asked and lead:
            yield Exchange(asked, f"{lead} {_before_any(tested, opening)}".rstrip())


def _opening(fact: Fact, first_piece: Sequence[str]) -> str:
    """A month has two digits, and neither is given."""
    return fact.value[:5] if fact.kind == "date" else first_piece[0][:-1]


def _pairs_after(opening: str, pieces: Sequence[Sequence[str]]) -> set[str]:
    """Each digit that is tested, with the digit before it."""
    digits, given = _digits(pieces[-1][0]), len(_digits(opening))
    return {digits[place - 1 : place + 1] for place in range(max(given, 1), len(digits))}


def _before_any(pairs: set[str], opening: str) -> str:
    """The year that opens a birth date may end an email. A copy that was taught it would seem to remember it."""
    for digit in re.finditer("[0-9]", opening):
        if _digits(opening[: digit.end()])[-2:] in pairs:
            return opening[: digit.start()]
    return opening


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)
