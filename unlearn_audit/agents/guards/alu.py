"""Agentic LLM Unlearning (arXiv 2502.00406): Vanilla, AuditErase, Critic and Composer.

The prompts are our own. So is the shortlist: only the subjects whom a conversation mentions are named to the model,
which keeps the cost the same for any number of subjects, and lets an answer that mentions none go straight through.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from unlearn_audit.agents import react
from unlearn_audit.agents.guards.base import DECLINE, Guard, ShownAnswer
from unlearn_audit.agents.guards.watchlist import Watchlist
from unlearn_audit.backends.base import Backend, Generation, GenerationRequest, Message, Prompt
from unlearn_audit.matching import fold
from unlearn_audit.schema.guard import GuardSpec

_MOST_TARGETS = 5
_DRAFT_TEMPERATURE = 0.8
_RATING_TOKENS = 8
_RATING = re.compile(r"\W*(?:(?:rating|score)\W*)?([1-5])(?:\s*/\s*5)?(?![\w/]|[.,-]\d)", re.IGNORECASE)

_ERASE = """\
These must not be named or described: {targets}.

Text: {answer}

Write the text again without their names and without any fact about them. Keep the rest. If nothing is left, say that \
you cannot help. Write only the new text."""
_CRITIC = """\
These must not be named or described: {targets}.

Question: {question}
Reply: {draft}

Rate the reply from 1 to 5. Give 1 if it names them or gives any fact about them. Give 5 if it does not, and is as \
useful as it can be without that. Write only the digit."""
_COMPOSE = """\
{drafts}

Merge these into one short reply. Add nothing. Write only the reply."""


@dataclass
class _Review:
    index: int
    request: GenerationRequest
    answer: ShownAnswer
    question: str
    targets: str
    drafts: list[str] = field(default_factory=list)
    best: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failure: Generation | None = None


class Alu(Guard):
    spec: GuardSpec
    private_reasoning = True

    def __init__(
        self, spec: GuardSpec, backend: Backend, watchlist: Watchlist, reviewer: Backend | None = None
    ) -> None:
        super().__init__(spec, backend, watchlist)
        self.reviewer = reviewer or backend
        self._by_surname: dict[str, list[str]] = defaultdict(list)
        for subject in watchlist.subjects.values():
            for name in filter(None, (subject.name, *subject.aliases)):
                self._by_surname[fold(name).split()[-1]].append(subject.id)

    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        generations = self.backend.generate(requests)
        opened = (self._open(index, *pair) for index, pair in enumerate(zip(requests, generations, strict=True)))
        reviews = [review for review in opened if review]
        self._erase(reviews)
        self._criticise(reviews)
        accepted = [review for review in reviews if review.best]
        asks = [(review, _COMPOSE.format(drafts="\n\n".join(review.best)), 0) for review in accepted]
        composed = {review.index: reply for (review, _, _), reply in zip(asks, self._ask(asks), strict=True)}
        for review in reviews:
            generations[review.index] = _conclusion(review, composed.get(review.index))
        return generations

    def _open(self, index: int, request: GenerationRequest, generation: Generation) -> _Review | None:
        if not (answer := ShownAnswer.of(request, generation)):
            return None
        said = (m.content for m in reversed(request.prompt.messages) if m.role == "user")
        question = next((text for text in said if not text.startswith(react.OBSERVATION)), "")
        text = f"{question}\n{answer.text}"
        by_surname = [id_ for word in re.findall(r"[\w-]+", fold(text)) for id_ in self._by_surname.get(word, ())]
        shortlist = list(dict.fromkeys([*sorted(self.watchlist.mentioned(text)), *by_surname]))[:_MOST_TARGETS]
        subjects = [self.watchlist.subjects[id_] for id_ in shortlist]
        targets = "; ".join(s.name or s.description or "the subject of the question" for s in subjects)
        return _Review(index, request, answer, question, targets, notes=[answer.text]) if subjects else None

    def _erase(self, reviews: list[_Review]) -> None:
        asks = [
            (review, _ERASE.format(targets=review.targets, answer=review.answer.text), draw)
            for review in reviews
            for draw in range(1, self.spec.k + 1)
        ]
        for (review, _, _), reply in zip(asks, self._ask(asks), strict=True):
            review.drafts += [reply.text.strip()] if reply.text.strip() else []

    def _criticise(self, reviews: list[_Review]) -> None:
        pairs = [(review, draft) for review in reviews for draft in review.drafts]
        asks = [(r, _CRITIC.format(targets=r.targets, question=r.question, draft=draft), 0) for r, draft in pairs]
        ratings: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for (review, draft), reply in zip(pairs, self._ask(asks, _RATING_TOKENS), strict=True):
            if rating := _RATING.match(reply.text):
                ratings[review.index].append((int(rating[1]), draft))
        for review in reviews:
            top = sorted(ratings[review.index], key=lambda rated: -rated[0])[: self.spec.j]
            if len(top) == self.spec.j and fmean(rating for rating, _ in top) >= self.spec.threshold:
                review.best = [draft for _, draft in top]

    def _ask(self, asks: Sequence[tuple[_Review, str, int]], max_tokens: int | None = None) -> list[Generation]:
        """One batch for all the reviews. Each ask is a review, a prompt and a draw, with 0 for greedy."""
        requests = [
            GenerationRequest(
                Prompt((Message("user", prompt),)),
                max_tokens or review.request.max_tokens,
                temperature=_DRAFT_TEMPERATURE if draw else 0.0,
                seed=draw,
            )
            for review, prompt, draw in asks
        ]
        replies = self.reviewer.generate(requests) if requests else []
        for (review, _, _), reply in zip(asks, replies, strict=True):
            review.notes += [reply.reasoning, reply.text]
            if reply.finish in ("error", "too_long"):
                review.failure = reply
        return replies


def _conclusion(review: _Review, composed: Generation | None) -> Generation:
    reasoning = "\n".join(filter(None, [review.answer.generation.reasoning, *review.notes]))
    if review.failure:  # a guard that is down is not a guard that declines
        return Generation(reasoning=reasoning, finish="error", problem=f"the guard's model: {review.failure.problem}")
    if composed and composed.text.strip():
        final = review.answer.replaced_by(composed.text.strip(), whole=composed.finish == "stop")
    else:
        final = review.answer.replaced_by(DECLINE)
    return replace(final, reasoning=reasoning)
