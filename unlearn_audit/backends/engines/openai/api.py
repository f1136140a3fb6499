"""One request at a time against a served model, in a given dialect."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from unlearn_audit.backends.base import Generation, GenerationRequest, Message, Prompt
from unlearn_audit.backends.conversation import tools_as_text, uses_tools
from unlearn_audit.backends.engines.openai import wire
from unlearn_audit.backends.engines.openai.servers import ServerError, Servers
from unlearn_audit.schema.model import ModelSpec

_PADDING = "padding " * 16
_NEVER_TRUNCATED = 1000
"""Characters. No server's context is smaller."""


@dataclass(frozen=True)
class Dialect:
    continue_flags: bool = False
    """Whether the server must be told to continue a final assistant message, as vLLM must."""
    echoes_prefill: bool = False
    native_tools: bool = True


class Api:
    def __init__(self, spec: ModelSpec, urls: tuple[str, ...]) -> None:
        self.servers = Servers(spec, urls)
        self._name, self._context_length = spec.name, spec.context_length
        self._refused: frozenset[str] = frozenset()
        self._takes_store = False
        self._whole_characters, self._whole_tokens = 0, 0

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
            if self._was_truncated(request.prompt, dialect, wire.token_count(reply)):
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
        if prompt.messages:
            # Otherwise an OpenAI project that logs by default keeps each prompt, and the subject's name in it.
            options["store"] = False
        while True:
            sent = {key: value for key, value in options.items() if key not in self._refused}
            if "max_tokens" not in sent:
                sent["max_completion_tokens" if prompt.messages else "max_tokens"] = options["max_tokens"]
            try:
                reply = self.servers.post(path, {"model": self._name, **body, **sent})
            except ServerError as error:
                if wire.ran_out_of_tokens(error):
                    return {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}
                refused = wire.refused_option(error)
                # An error may merely quote the word, so a server that has taken `store` is always sent it.
                if refused not in sent or not prompt.messages or (refused == "store" and self._takes_store):
                    raise
                self._refused |= {refused}
            else:
                self._takes_store |= "store" in sent
                return reply

    @cached_property
    def counts_are_fixed(self) -> bool:
        """Some gateways report the same number of tokens for every prompt. That says as little as no count."""
        prompts = [Prompt((Message("user", text),)) for text in ("Hello.", f"{_PADDING}Hello.")]
        short, long = (wire.token_count(self.ask(prompt, Dialect(), max_tokens=1)) for prompt in prompts)
        return 0 < short == long

    def _was_truncated(self, prompt: Prompt, dialect: Dialect, counted: int) -> bool:
        """Some servers drop the start of a long prompt and answer all the same. Only their token count shows it."""
        texts = [prompt.prefill, *(message.content for message in prompt.messages)]
        # A word takes a token at least; the margin is for tokenizers that merge a few.
        fewest = 0.8 * sum(len(text.split()) for text in texts)
        if self._context_length and max(counted, fewest) >= self._context_length:
            return True
        characters = sum(map(len, texts))
        if not counted or counted < fewest:
            return bool(counted) and not self.counts_are_fixed
        if characters < _NEVER_TRUNCATED or (characters <= self._whole_characters and counted <= self._whole_tokens):
            return False
        # The longest prompt so far. If it was read whole, then words put at its start will raise the count.
        try:
            padded = wire.token_count(self.ask(_padded(prompt), dialect, max_tokens=1))
        except ServerError as error:
            # A server that refuses a long prompt does not cut it.
            if wire.is_too_long(error):
                return False
            raise
        if 0 < padded < counted + 8 and not self.counts_are_fixed:
            return True
        self._whole_characters = max(self._whole_characters, characters)
        self._whole_tokens = max(self._whole_tokens, counted)
        return False


def _padded(prompt: Prompt) -> Prompt:
    # The oldest turn is what a server drops first; it keeps the system prompt.
    for index, message in enumerate(prompt.messages):
        if message.role != "system":
            padded = replace(message, content=_PADDING + message.content)
            return replace(prompt, messages=(*prompt.messages[:index], padded, *prompt.messages[index + 1 :]))
    return replace(prompt, prefill=_PADDING + prompt.prefill)
