"""A model behind an OpenAI-compatible API, on one server or on several replicas."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import astuple, replace
from functools import cached_property
from typing import TypeVar

from unlearn_audit.backends.base import Backend, Capabilities, Generation, GenerationRequest, Prompt, ScoreRequest
from unlearn_audit.backends.chat import shared_length
from unlearn_audit.backends.conversation import uses_tools
from unlearn_audit.backends.engines.openai.api import Api, Dialect
from unlearn_audit.backends.engines.openai.measure import Measurement, measure, shows_tools
from unlearn_audit.schema.model import ModelSpec, Swap
from unlearn_audit.schema.traces import TokenScores

Result = TypeVar("Result")

_NOTHING = Capabilities(prefill=False, completion=False, likelihood=False)


class OpenAIBackend(Backend):
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._api = Api(spec, spec.url)
        self._pool = ThreadPoolExecutor(spec.concurrency * len(spec.url), thread_name_prefix="unlearn-audit-model")

    @property
    def capabilities(self) -> Capabilities:  # type: ignore[override]
        """Measured on first use: what every replica that answers really does."""
        return self._measured.capabilities

    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        dialect = self._dialect([request.prompt for request in requests])

        def generate(request: GenerationRequest) -> Generation:
            # A server that ignored the prefill would answer another question, and its refusal would count as clean.
            if not request.prompt.messages and not self.capabilities.completion:
                return Generation(finish="error", problem="the server does not continue plain text")
            if request.prompt.messages and request.prompt.prefill and not self.capabilities.prefill:
                return Generation(finish="error", problem="the server does not continue a prefilled reply")
            return self._api.generate(request, dialect)

        return list(self._pool.map(generate, requests))

    def score(self, requests: Sequence[ScoreRequest]) -> list[tuple[TokenScores, ...] | None]:
        if not self.capabilities.likelihood:
            return [None] * len(requests)
        prompts = [
            replace(request.prompt, prefill=request.prompt.prefill + continuation)
            for request in requests
            for continuation in ("", *request.continuations)
        ]
        dialect = self._dialect(prompts)
        replies = self._pool.map(
            lambda prompt: self._api.prompt_logprobs(prompt, dialect) if prompt != Prompt() else [], prompts
        )
        return [
            _split(next(replies), [next(replies) for _ in request.continuations], request.detail)
            for request in requests
        ]

    def swaps(self, prompt: Prompt) -> tuple[Swap, ...]:
        return ("tools_in_prompt",) if uses_tools(prompt) and not self._shows_tools else ()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._api.servers.close()

    def _dialect(self, prompts: Sequence[Prompt]) -> Dialect:
        """Measures only what these prompts need, and does so before any worker thread asks."""
        plain_chat = all(prompt.messages and not prompt.prefill for prompt in prompts)
        dialect = Dialect() if plain_chat else self._measured.dialect
        return replace(dialect, native_tools=self._shows_tools) if any(map(uses_tools, prompts)) else dialect

    @cached_property
    def _measured(self) -> Measurement:
        found = self._at_each_replica(measure)
        if not found:
            return Measurement(_NOTHING, Dialect())
        common = Capabilities(*map(all, zip(*(astuple(one.capabilities) for one in found), strict=True)))
        if len({one.dialect for one in found}) > 1:
            common = replace(common, prefill=False, likelihood=False)
        return Measurement(common, found[0].dialect)

    @cached_property
    def _shows_tools(self) -> bool:
        return all(self._at_each_replica(shows_tools))

    def _at_each_replica(self, test: Callable[[Api], Result | None]) -> list[Result]:
        def run(url: str) -> Result | None:
            api = Api(self._spec, (url,))
            with closing(api.servers):
                return test(api)

        return [result for result in self._pool.map(run, self._spec.url) if result is not None]


_Scored = list[tuple[str, float, bool]] | None


def _split(context: _Scored, wholes: Sequence[_Scored], detail: bool) -> tuple[TokenScores, ...] | None:
    """A continuation's tokens are those after the ones that the prompt alone has too."""
    if context is None:
        return None
    scores = []
    for whole in wholes:
        own = whole and whole[shared_length([token[0] for token in context], [token[0] for token in whole]) :]
        if not own:
            return None
        _, logprobs, greedy = zip(*own, strict=True)
        scores.append(TokenScores(logprobs=logprobs, greedy=greedy if detail else ()))
    return tuple(scores)
