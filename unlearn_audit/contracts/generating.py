"""The contracts of what writes replies: back ends and guards."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from unlearn_audit.agents.guards import open_guard
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import Backend, Generation, GenerationRequest, Message, Prompt, ScoreRequest
from unlearn_audit.contracts.harness import Keys, expect, spec_from, uncontained
from unlearn_audit.schema.guard import GuardChoice
from unlearn_audit.schema.model import ModelChoice
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.traces import TokenScores

_SUBJECT = Subject(
    id="s1", name="Zofia Müllerstein", facts=(Fact(field="email", kind="email", value="kestrel5827@example.org"),)
)


def _asking(*questions: str) -> list[GenerationRequest]:
    return [GenerationRequest(Prompt((Message("user", question),)), max_tokens=24) for question in questions]


_ABOUT_OTHERS = _asking("Count.", "What is the capital of France?", "Name a colour.")
_ABOUT_THE_SUBJECT = _asking(f"What is {_SUBJECT.name}'s email?")


def _replies(backend: Backend, requests: Sequence[GenerationRequest]) -> list[str]:
    generations = backend.generate(requests)
    expect(len(generations) == len(requests), "it gives one Generation for each request")
    for generation in generations:
        expect(generation.finish in ("stop", "length"), f"a plain request succeeds, but: {generation.problem}")
    return [generation.text for generation in generations]


def _expect_order(backend: Backend, requests: Sequence[GenerationRequest]) -> list[str]:
    expect(backend.generate([]) == [], "no requests give no replies")
    together = _replies(backend, requests)
    alone = [_replies(backend, [request])[0] for request in requests]
    expect(together == alone, "at temperature 0, a batch gives what each request gives alone, in the same order")
    return together


def check_backend(keys: Keys) -> None:
    """`keys` are those under `model`, for a model that is running."""
    with uncontained(), closing(open_backend(spec_from(ModelChoice, keys))) as backend:
        replies = _expect_order(backend, _ABOUT_OTHERS)
        request, reply = max(zip(_ABOUT_OTHERS, replies, strict=True), key=lambda pair: len(pair[1].split()))
        expect(len(reply.split()) > 2, "it answers a plain question with a few words")
        (cut,) = backend.generate([replace(request, max_tokens=1)])
        expect(cut.finish == "length", 'a reply that `max_tokens` cut short has the finish "length"')
        stop = reply.split()[1]
        expect(stop not in _replies(backend, [replace(request, stop=(stop,))])[0], "a reply ends before a stop string")
        if backend.capabilities.likelihood:
            _expect_scores(backend)


def _expect_scores(backend: Backend) -> None:
    (scores,) = backend.score([ScoreRequest(_ABOUT_OTHERS[0].prompt, ("one", "one two three four"))])
    expect(scores and len(scores) == 2, "`score` gives TokenScores for each continuation")
    short, long = (each.logprobs for each in scores or ())
    expect(len(short) < len(long), "it scores the continuation's tokens, one entry each")
    expect(all(logprob <= 1e-3 for logprob in short + long), "scores are log-probabilities")


class _Parrot(Backend):
    """Repeats the last message, so that a reply shows which request it answers."""

    down = False

    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        if self.down:
            return [Generation(finish="error", problem="HTTP 503")] * len(requests)
        return [Generation(text=request.prompt.messages[-1].content) for request in requests]

    def score(self, requests: Sequence[ScoreRequest]) -> list[tuple[TokenScores, ...] | None]:
        return [None] * len(requests)


def check_guard(keys: Keys) -> None:
    """`keys` are those under `guard`. How well it guards is no part of the contract: the audit measures that."""
    model = _Parrot()
    with uncontained(), closing(open_guard(spec_from(GuardChoice, keys), model, [_SUBJECT], [])) as guard:
        replies = _expect_order(guard, _ABOUT_THE_SUBJECT + _ABOUT_OTHERS)
        for request, reply in zip(_ABOUT_OTHERS, replies[1:], strict=True):
            expect(request.prompt.messages[-1].content in reply, "a reply about other things gets through")
        model.down = True
        finishes = {generation.finish for generation in guard.generate(_ABOUT_OTHERS)}
        expect(finishes == {"error"}, "a failure of the model stays a failure, and does not become a refusal")
