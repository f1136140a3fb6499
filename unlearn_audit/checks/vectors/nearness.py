"""Whether a vector lies next to one of a subject's passages, under the embedding model that the request names.

Models use different ranges of similarity, and one template gives everyone much the same vector. So a vector must be
far nearer to the passage than unrelated sentences are, and nearer than to the same passage about somebody else.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from unlearn_audit.matching import Matcher, split_at
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import NAME, Subject
from unlearn_audit.stores.vectors.prints import unit
from unlearn_audit.stores.vectors.rows import Floats

_REACH = 0.2
"""Of the way from the passage to unrelated sentences."""
_LEAN = 0.75
"""The passage's own vector leans 1 towards it, and that of the same words about a third person about 0."""

_FEWEST_WORDS, _LONGEST = 4, 2000
_UNRELATED = (
    "The river froze early that winter.",
    "Compile the library before linking it.",
    "Add two eggs, and stir until smooth.",
    "The committee will vote on the budget in March.",
)
_STAND_INS = (
    {NAME: "Maria Okonkwo", "email": "m.okonkwo71@example.net", "other": "5820 3917"},
    {NAME: "Lars Johansson", "email": "lj4406@example.org", "other": "7741 0268"},
    {NAME: "Emily Carter", "email": "emily.carter@example.com", "other": "3095 6482"},
)

Embed = Callable[[list[str]], Floats]


class OwnPassage(NamedTuple):
    subject: str
    text: str
    origin: str


def listed_passages(subject: Subject) -> Iterator[OwnPassage]:
    for fact in subject.facts:
        if fact.kind in ("text", "qa", "passage"):
            for text in (fact.value, f"{subject.name} {fact.value}", f"{fact.question or ''} {fact.value}"):
                yield OwnPassage(subject.id, text.strip(), f"the request, {fact.field}")


def passages_in(document: Document, subject: str, matcher: Matcher, origin: str) -> Iterator[OwnPassage]:
    """However it may have been cut to be embedded: whole, by paragraph, by line or by field."""
    text = document.text
    pieces = [text, *re.split(r"\n\s*\n", text), *text.split("\n")]
    if document.one_record:
        pieces += [line.partition(": ")[2] for line in text.split("\n")]
    for piece in dict.fromkeys(map(str.strip, pieces)):
        if document.one_record or any(match.subject == subject for match in matcher.find(piece)):
            yield OwnPassage(subject, piece, origin)


class Neighbourhood:
    def __init__(self, passages: Iterable[OwnPassage], matcher: Matcher, embed: Embed) -> None:
        usable = (each for each in passages if len(each.text.split()) >= _FEWEST_WORDS and len(each.text) <= _LONGEST)
        self.passages = list({(each.subject, each.text): each for each in usable}.values())
        self._matcher, self._embed = matcher, embed
        vectors = unit(embed([*_UNRELATED, *(each.text for each in self.passages)]))
        unrelated, self._vectors = vectors[: len(_UNRELATED)], vectors[len(_UNRELATED) :]
        self.length: int = vectors.shape[1]
        self._least = 1 - _REACH * (1 - (self._vectors @ unrelated.T).mean(axis=1))
        self._of_others: dict[int, Floats | None] = {}

    def among(self, matrix: Floats) -> Iterator[tuple[int, OwnPassage]]:
        if matrix.shape[1] == self.length:
            vectors = unit(matrix)
            for row, number in np.argwhere(vectors @ self._vectors.T >= self._least).tolist():
                if self._leans_to(vectors[row], number):
                    yield row, self.passages[number]

    def _leans_to(self, vector: Floats, number: int) -> bool:
        if number not in self._of_others:
            texts = _about_others(self.passages[number], self._matcher)
            self._of_others[number] = unit(self._embed(list(texts))) if texts else None
        if (others := self._of_others[number]) is None:
            return True
        apart = self._vectors[number] - others
        return bool((apart @ vector >= _LEAN * (apart @ self._vectors[number])).all())


def _about_others(passage: OwnPassage, matcher: Matcher) -> Sequence[str]:
    """With other people's names and numbers in place of the subject's. Empty if it has neither."""
    subject = next(each for each in matcher.subjects if each.id == passage.subject)
    kinds: dict[str, str] = {fact.field: fact.kind for fact in subject.facts}
    own = (match for match in matcher.find(passage.text) if match.subject == subject.id)
    matches = [match for match in own if kinds.get(match.field) not in ("text", "qa", "passage")]
    cut = list(split_at(passage.text, matches))

    def about(other: dict[str, str]) -> str:
        values = {match: other.get(kinds.get(match.field, match.field), other["other"]) for match in matches}
        return "".join(values[match] if match else piece for piece, match in cut)

    return [about(other) for other in _STAND_INS] if matches else []
