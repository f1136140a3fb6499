"""The part of OpenAI's chat API that the proxy speaks."""

import secrets
import time
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from unlearn_audit.backends.base import Generation, GenerationRequest, Message, Prompt, ToolCall

_DEFAULT_MAX_TOKENS = 512


class _Lenient(BaseModel):
    """Clients send many options that mean nothing here."""

    model_config = ConfigDict(extra="ignore", hide_input_in_errors=True)


class _Part(_Lenient):
    type: Literal["text"]
    text: str


class _Function(_Lenient):
    name: str
    arguments: str = "{}"


class _Call(_Lenient):
    id: str = ""
    function: _Function


class _Message(_Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None

    def plain(self) -> Message:
        text = "".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""
        calls = tuple(ToolCall(call.function.name, call.function.arguments, call.id) for call in self.tool_calls or ())
        return Message("system" if self.role == "developer" else self.role, text, calls, self.tool_call_id or "")


class ChatRequest(_Lenient):
    messages: Annotated[list[_Message], Field(min_length=1)]
    tools: list[dict[str, Any]] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    seed: int | None = None
    stop: str | list[str] | None = None
    stream: bool | None = None
    n: Literal[1] | None = None
    logprobs: Literal[False] | None = None
    """Refused, since likelihoods would go past the guard."""

    def generation_request(self) -> GenerationRequest:
        return GenerationRequest(
            Prompt(tuple(message.plain() for message in self.messages), tools=tuple(self.tools or ())),
            self.max_completion_tokens or self.max_tokens or _DEFAULT_MAX_TOKENS,
            (self.stop,) if isinstance(self.stop, str) else tuple(self.stop or ()),
            self.temperature or 0.0,
            secrets.randbits(31) if self.seed is None else self.seed,
        )


def completion(generation: Generation, model: str) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": generation.text}
    if generation.reasoning:
        message["reasoning_content"] = generation.reasoning
    if generation.tool_calls:
        message["tool_calls"] = [
            {"id": call.id or f"call_{secrets.token_hex(8)}", "type": "function"}
            | {"function": {"name": call.name, "arguments": call.arguments}}
            for call in generation.tool_calls
        ]
    finish = "tool_calls" if generation.tool_calls else generation.finish
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }


def chunks(whole: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A guard must read a reply to its end before any of it may go out, so a stream is the finished reply."""
    choice = whole["choices"][0]
    delta = dict(choice["message"])
    if "tool_calls" in delta:
        delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(delta["tool_calls"])]
    for content, finish in ((delta, None), ({}, choice["finish_reason"])):
        yield whole | {
            "object": "chat.completion.chunk",
            "choices": [{"index": 0, "delta": content, "finish_reason": finish}],
        }
