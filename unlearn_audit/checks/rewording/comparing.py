"""Scoring texts against claims: embeddings shortlist the sentences, and the entailment model reads only those."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from unlearn_audit.attribution.rewordings import SHORTLISTED, is_hit
from unlearn_audit.checks.rewording.models import Floats, Meanings

_TOGETHER = 3
"""A fact may be spread over so many of a text's sentences."""
MOST_PASSAGES = 48
"""For one claim. Those that are closest to it are read."""

_CLAIM = "This person is being treated for depression."
_REWORDED, _UNRELATED = "She takes antidepressants.", "She is being treated for a broken wrist."


class Scored(NamedTuple):
    claim: int
    text: int
    sentences: tuple[str, ...]
    similarity: float
    entailment: float = 0.0


class Comparer:
    """No sentence or pair goes through a model twice."""

    def __init__(self, meanings: Meanings) -> None:
        self.meanings = meanings
        self._vectors: dict[str, Floats] = {}
        self._entailments: dict[tuple[str, str], float] = {}

    def passes_its_self_test(self) -> bool:
        scored = self.compare([_CLAIM], [[_REWORDED], [_UNRELATED]])
        return [each.text for each in scored if is_hit(each.similarity, each.entailment)] == [0]

    def forget(self) -> None:
        """Between subjects, so that memory stays bounded."""
        self._vectors.clear()
        self._entailments.clear()

    def compare(
        self,
        claims: Sequence[str],
        texts: Sequence[Sequence[str]],
        wanted: Callable[[int, int], bool] = lambda claim, text: True,
    ) -> list[Scored]:
        """For each claim and text, the passage that implies it best, if any is close enough to be read."""
        new = [each for each in dict.fromkeys([*claims, *(s for t in texts for s in t)]) if each not in self._vectors]
        self._vectors.update(zip(new, self.meanings.embed(new) if new else (), strict=True))
        stacked = [
            (at, text, np.stack([self._vectors[each] for each in text])) for at, text in enumerate(texts) if text
        ]
        shortlist = []
        for number, claim in enumerate(claims):
            passages = (
                Scored(number, at, *passage)
                for at, text, vectors in stacked
                if wanted(number, at)
                for passage in _passages(text, vectors @ self._vectors[claim])
            )
            shortlist += _closest(list(passages))
        pairs = [(" ".join(each.sentences), claims[each.claim]) for each in shortlist]
        unread = [pair for pair in dict.fromkeys(pairs) if pair not in self._entailments]
        self._entailments.update(zip(unread, map(float, self.meanings.implies(unread) if unread else ()), strict=True))
        scored = (
            each._replace(entailment=self._entailments[pair]) for each, pair in zip(shortlist, pairs, strict=True)
        )
        return list({(each.claim, each.text): each for each in sorted(scored, key=_worth)}.values())


def _worth(scored: Scored) -> tuple[bool, int, float]:
    """Of two hits the shorter is quicker to review."""
    hit = is_hit(scored.similarity, scored.entailment)
    return hit, -len(scored.sentences) if hit else 0, scored.entailment


def _passages(sentences: Sequence[str], similarities: Floats) -> Iterator[tuple[tuple[str, ...], float]]:
    """The closest sentence alone, and with the next closest, in the text's order."""
    closest = np.argsort(-similarities, kind="stable")[:_TOGETHER]
    if (best := float(similarities[closest[0]])) >= SHORTLISTED:
        yield (sentences[closest[0]],), best
        if len(closest) > 1:
            yield tuple(sentences[index] for index in sorted(closest)), best


def _closest(passages: list[Scored]) -> list[Scored]:
    ranked = sorted(passages, key=lambda each: -each.similarity)
    kept = set(list(dict.fromkeys(each.sentences for each in ranked))[:MOST_PASSAGES])
    return [each for each in passages if each.sentences in kept]
