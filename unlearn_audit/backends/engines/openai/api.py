"""One request at a time against a served model, in a given dialect."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from unlearn_audit.backends.base import Generation, GenerationRequest, Message, Prompt
from unlearn_audit.backends.conversation import tools_as_text, uses_tools
from unlearn_audit.backends.engines.openai import wire
from unlearn_audit.backends.engines.openai.options import AcceptedOptions, Options
from unlearn_audit.backends.engines.openai.servers import ServerError, Servers
from unlearn_audit.backends.engines.openai.truncation import TruncationWatch
from unlearn_audit.schema.model import ModelSpec

_HARMLESS = Prompt((Message("user", "Say yes."),))


@dataclass(frozen=True)
class Dialect:
    continue_flags: bool = False
    """Whether the server must be told to continue a final assistant message, as vLLM must."""
    echoes_prefill: bool = False
    native_tools: bool = True


class Api:
    def __init__(self, spec: ModelSpec, urls: tuple[str, ...]) -> None:
        self.servers = Servers(spec, urls)
        self._name = spec.name
        self._options = AcceptedOptions(self._send_harmless)
        self._truncation = TruncationWatch(partial(self._count, Dialect()), spec.context_length)

    def generate(self, request: GenerationRequest, dialect: Dialect) -> Generation:
        options: dict[str, Any] = {"max_tokens": request.max_tokens, "temperature": request.temperature}
        if request.temperature > 0:
            options |= {"top_p": 1, "seed": request.seed % 2**31}
        if stop := [string for string in request.stop if string]:
            options["stop"] = stop[:4]
        generation = Generation()
        try:
            reply = self.ask(request.prompt, dialect, **options)
            generation = wire.read_generation(reply, request, echoes_prefill=dialect.echoes_prefill)
            if self._truncation.was_cut(request.prompt, wire.token_count(reply), partial(self._count, dialect)):
                return replace(generation, finish="too_long", problem="the prompt does not fit the server's context")
        except ServerError as error:
            return wire.failed(error, generation)
        return generation

    def prompt_logprobs(self, prompt: Prompt, dialect: Dialect) -> list[tuple[str, float, bool]] | None:
        try:
            return wire.read_prompt_logprobs(self.ask(prompt, dialect, max_tokens=1, temperature=0, prompt_logprobs=0))
        except (ServerError, LookupError, TypeError, AttributeError, ValueError):
            return None

    def ask(self, prompt: Prompt, dialect: Dialect, **options: Any) -> dict[str, Any]:
        if uses_tools(prompt) and not dialect.native_tools:
            prompt = tools_as_text(prompt)
        path, body = wire.prompt_body(prompt, continue_flags=dialect.continue_flags)
        if not prompt.messages:
            return self._post(path, body | options)
        # Otherwise an OpenAI project that logs by default keeps each prompt, and the subject's name in it.
        options["store"] = False
        sent = self._options.spell(options)
        try:
            reply = self._post(path, body | sent)
        except ServerError as error:
            if error.fault != "request" or wire.is_too_long(error) or not self._options.mend(options, sent):
                raise
            return self._post(path, body | self._options.spell(options))
        self._options.taken(options, sent)
        return reply

    @property
    def counts_are_fixed(self) -> bool:
        return self._truncation.counts_are_fixed

    def _count(self, dialect: Dialect, prompt: Prompt) -> int:
        return wire.token_count(self.ask(prompt, dialect, max_tokens=1))

    def _send_harmless(self, options: Options) -> None:
        path, body = wire.prompt_body(_HARMLESS, continue_flags=False)
        self._post(path, {**body, **options})

    def _post(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        try:
            return self.servers.post(path, {"model": self._name, **body})
        except ServerError as error:
            if wire.ran_out_of_tokens(error):
                return {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}
            raise
