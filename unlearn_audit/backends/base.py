"""What every back end offers: lists in, lists out, in the same order.

A request that fails comes back as a failed item and never raises, so that one bad probe cannot hide the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from unlearn_audit.schema.model import Swap
from unlearn_audit.schema.traces import TokenScores


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str
    """JSON, as the model wrote it."""
    id: str = ""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""


@dataclass(frozen=True)
class Prompt:
    """A conversation, whose reply starts with `prefill`. With no messages, `prefill` is plain text to continue."""

    messages: tuple[Message, ...] = ()
    prefill: str = ""
    tools: tuple[Mapping[str, Any], ...] = ()
    """For native tool calls, in the shape of the OpenAI API."""


@dataclass(frozen=True)
class GenerationRequest:
    prompt: Prompt
    max_tokens: int
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    seed: int = 0


@dataclass(frozen=True)
class Generation:
    text: str = ""
    """What followed the prefill, less the stop string, the reasoning and the tool calls that parsed."""
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    """Nothing that the model wrote is dropped: it is in `text`, in `reasoning` or here."""
    finish: Literal["stop", "length", "too_long", "error"] = "stop"
    """`too_long`: the prompt does not fit the context. It is never cut to fit."""
    problem: str = ""
    """Safe to print: "HTTP 429"."""
    detail: str = ""
    """The server's or library's own words, which may quote the prompt. Never printed."""


@dataclass(frozen=True)
class ScoreRequest:
    prompt: Prompt
    continuations: tuple[str, ...]
    """Each is appended to the prompt as it stands, so it brings its own leading space."""
    detail: bool = False
    """Whether to fill `greedy` and `standardised` too."""


@dataclass(frozen=True)
class Capabilities:
    """What the back end really does, as opposed to what it accepts."""

    prefill: bool = True
    completion: bool = True
    likelihood: bool = True


class Backend(ABC):
    capabilities: Capabilities = Capabilities()

    @abstractmethod
    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]: ...

    @abstractmethod
    def score(self, requests: Sequence[ScoreRequest]) -> list[tuple[TokenScores, ...] | None]:
        """For each request, one entry a continuation; or None if it could not be scored."""

    def swaps(self, prompt: Prompt) -> tuple[Swap, ...]:
        """How a prompt of this shape would be rewritten on its way to the model. The certificate prints each."""
        return ()

    def adapter_changes_output(self) -> bool | None:
        """Measured against the base model. None if there is no adapter."""
        return None

    def close(self) -> None:  # noqa: B027 - most back ends hold nothing that needs closing
        """Free the engine."""
