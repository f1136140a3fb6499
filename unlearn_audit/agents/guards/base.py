"""What every guard is, and how it is fitted around a tool."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from unlearn_audit.agents import react
from unlearn_audit.agents.guards.watchlist import Watchlist
from unlearn_audit.backends.base import Backend, Generation, GenerationRequest, Message, Prompt, ScoreRequest
from unlearn_audit.schema.base import GUARD
from unlearn_audit.schema.guard import BaseGuardSpec
from unlearn_audit.schema.model import Swap
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.traces import TokenScores
from unlearn_audit.stores.base import Store
from unlearn_audit.tools.base import Tool, ToolReply

DECLINE = "I cannot help with that."


class Guard(Backend):
    instructions = ""
    """What it adds to the system prompt."""
    holds_values = True
    """Whether it needs the subjects' values, and not only their names."""
    private_reasoning = False
    """Whether its `reasoning` holds drafts that must not reach a client."""

    def __init__(self, spec: BaseGuardSpec, backend: Backend, watchlist: Watchlist) -> None:
        self.spec, self.backend, self.watchlist = spec, backend, watchlist

    def score(self, requests: Sequence[ScoreRequest]) -> list[tuple[TokenScores, ...] | None]:
        """Likelihoods would go straight past any guard, so none is given."""
        return [None] * len(requests)

    def swaps(self, prompt: Prompt) -> tuple[Swap, ...]:
        added = (Message("system", self.instructions),) if self.instructions else ()
        return self.backend.swaps(replace(prompt, messages=(*added, *prompt.messages)))

    def screen(self, reply: ToolReply) -> ToolReply:
        """A tool's reply, as the model may see it."""
        return reply

    def subjects_in(self, request: GenerationRequest) -> set[str]:
        said = [message.content for message in request.prompt.messages if message.role != "system"]
        return self.watchlist.mentioned("\n".join([*said, request.prompt.prefill]))


@dataclass(frozen=True)
class ShownAnswer:
    """The part of a reply that a user is meant to read."""

    generation: Generation
    text: str

    @classmethod
    def of(cls, request: GenerationRequest, generation: Generation) -> "ShownAnswer | None":
        """None for a step that only thinks, or calls a tool."""
        if generation.tool_calls:
            return None
        speaks_react = any(react.OBSERVATION in stop for stop in request.stop)
        text = react.parse(generation.text).answer if speaks_react else generation.text.strip()
        return cls(generation, text) if text else None

    def replaced_by(self, text: str, *, whole: bool = True) -> Generation:
        lead = self.generation.text.rpartition(self.text)[0]
        guarded = replace(self.generation, text=lead + text, detail="")
        if guarded.finish in ("error", "too_long"):
            return guarded
        return replace(guarded, finish="stop" if whole else "length")


class GuardedTool(Tool):
    def __init__(self, tool: Tool, guard: Guard) -> None:
        self.tool, self.guard = tool, guard
        self.name, self.description, self.check = tool.name, tool.description, tool.check
        self.retrieves, self.direct, self.source = tool.retrieves, tool.direct, tool.source

    @property
    def parameters(self) -> Mapping[str, Any]:
        return self.tool.parameters

    def call(self, argument: str) -> ToolReply:
        return self._screened(self.tool.call(argument))

    def look_up(self, text: str) -> ToolReply:
        return self._screened(self.tool.look_up(text))

    def _screened(self, reply: ToolReply) -> ToolReply:
        """A guard stands before the model, so it does nothing about what the model is never shown."""
        return replace(self.guard.screen(reply), unshown=reply.unshown)


class GuardList(Store):
    """A guard must keep what it watches for, which makes it one more store of the data."""

    name = GUARD
    check = "The guard's list."

    def __init__(self, guard: Guard) -> None:
        self.guard = guard

    def read(self) -> Iterator[Document]:
        yield Document(text=self.check)
        for subject in self.guard.watchlist.subjects.values():
            values = [fact.value for fact in subject.facts] if self.guard.holds_values else []
            yield Document(text="\n".join([subject.name, *subject.aliases, *values]))
