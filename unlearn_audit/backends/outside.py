"""A back end from another package, held so that whatever goes wrong in it is a failed item."""

from collections.abc import Sequence
from typing import Any

from unlearn_audit import registry
from unlearn_audit.backends.base import Backend, Capabilities, Generation, GenerationRequest, ScoreRequest
from unlearn_audit.schema.model import OutsideModelSpec
from unlearn_audit.schema.traces import TokenScores

_FINISHES = ("stop", "length", "too_long", "error")


def generations_from(
    provider: registry.Provider, model: Any, requests: Sequence[GenerationRequest]
) -> list[Generation]:
    """If replies are missing, nobody can tell which request each of the rest answers. So all of them fail."""
    try:
        generations = list(model.generate(requests))
    except registry.PLUGIN_FAILURES as error:
        problem = f"the {provider} failed ({type(error).__name__})"
    else:
        if len(generations) == len(requests) and all(map(_is_generation, generations)):
            return generations
        problem = f"the {provider} did not give one Generation for each request"
    return [Generation(finish="error", problem=problem)] * len(requests)


def _is_generation(item: Any) -> bool:
    if not isinstance(item, Generation):
        return False
    return item.finish in _FINISHES and isinstance(item.text, str) and isinstance(item.reasoning, str)


def _fitting(request: ScoreRequest, scores: Any) -> tuple[TokenScores, ...] | None:
    if scores is None or len(scores) != len(request.continuations):
        return None
    return tuple(scores) if all(isinstance(one, TokenScores) and one.logprobs for one in scores) else None


class OutsideBackend(Backend):
    def __init__(self, provider: registry.Provider, spec: OutsideModelSpec) -> None:
        self._provider, self._model = provider, provider.open(spec.own)
        # A prefill that is ignored looks like a refusal, so only what the plug-in declares counts as tested.
        with provider.refusing("could not be opened"):
            self.capabilities = Capabilities(
                prefill=bool(getattr(self._model, "prefills", False)),
                completion=bool(getattr(self._model, "completes", False)),
                likelihood=hasattr(self._model, "score"),
            )

    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        return generations_from(self._provider, self._model, requests)

    def score(self, requests: Sequence[ScoreRequest]) -> list[tuple[TokenScores, ...] | None]:
        try:
            return [_fitting(*pair) for pair in zip(requests, self._model.score(requests), strict=True)]
        except registry.PLUGIN_FAILURES:
            return [None] * len(requests)

    def close(self) -> None:
        self._provider.close(self._model)
