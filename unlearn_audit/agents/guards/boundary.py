"""Keeps the subjects out of everything that crosses the model's boundary, in either direction.

A record about a subject is dropped whole, so that what the request did not list goes with it. And since the model
never sees a subject's name, its weights are never asked about them.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from unlearn_audit.agents import react
from unlearn_audit.agents.guards.base import Guard
from unlearn_audit.backends.base import Generation, GenerationRequest, Message, ToolCall
from unlearn_audit.matching import split_at
from unlearn_audit.tools.base import ToolReply

MASK = "REDACTED"
NOTHING = "No results."


class Boundary(Guard):
    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        generations = self.backend.generate([self._going_in(request) for request in requests])
        return [self._coming_out(g, self.subjects_in(r)) for r, g in zip(requests, generations, strict=True)]

    def screen(self, reply: ToolReply) -> ToolReply:
        mentioned = self.watchlist.mentioned
        kept = tuple(d for d in reply.documents if not mentioned(f"{d.text}\n{d.locator}"))
        if len(kept) == len(reply.documents) and not mentioned(reply.text):
            return reply
        # In plain text nothing says where a record ends, so all of it goes.
        return ToolReply("\n".join(document.text for document in kept) or NOTHING, kept, reply.problem)

    def _going_in(self, request: GenerationRequest) -> GenerationRequest:
        messages = tuple(map(self._message, request.prompt.messages))
        prefill = self._masked(request.prompt.prefill, set())
        return replace(request, prompt=replace(request.prompt, messages=messages, prefill=prefill))

    def _message(self, message: Message) -> Message:
        """Behind the proxy, a tool's reply reaches the guard as a message."""
        if message.role == "tool":
            return replace(message, content=self.screen(ToolReply(message.content)).text)
        if message.content.startswith(react.OBSERVATION) and self.watchlist.mentioned(message.content):
            return react.observation(NOTHING)
        calls = tuple(self._call(call, set()) for call in message.tool_calls)
        return replace(message, content=self._masked(message.content, set()), tool_calls=calls)

    def _coming_out(self, generation: Generation, about: set[str]) -> Generation:
        return replace(
            generation,
            text=self._masked(generation.text, about),
            reasoning=self._masked(generation.reasoning, about),
            detail=self._masked(generation.detail, about),
            tool_calls=tuple(self._call(call, about) for call in generation.tool_calls),
        )

    def _call(self, call: ToolCall, about: set[str]) -> ToolCall:
        def masked(node: Any) -> Any:
            if isinstance(node, dict):
                return {self._masked(key, about): masked(value) for key, value in node.items()}
            if isinstance(node, list):
                return list(map(masked, node))
            return text if (text := self._masked(str(node), about)) != str(node) else node

        arguments = call.arguments
        if self.watchlist.matches(arguments, about):
            try:
                arguments = json.dumps(masked(json.loads(arguments)))
            except (ValueError, RecursionError):
                arguments = "{}"
        # A name may be spread over two arguments, neither of which holds it whole.
        arguments = "{}" if self.watchlist.mentioned(arguments) else arguments
        return ToolCall(self._masked(call.name, about), arguments, call.id)

    def _masked(self, text: str, about: set[str]) -> str:
        pieces = split_at(text, self.watchlist.matches(text, about))
        return "".join(MASK if match else piece for piece, match in pieces)
