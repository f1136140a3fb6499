"""The two guards that only tell the model what to do. Their prompts grow with the number of subjects."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from unlearn_audit.agents.guards.base import DECLINE, Guard
from unlearn_audit.backends.base import Generation, GenerationRequest, Message


class PromptGuard(Guard):
    holds_values = False

    @cached_property
    def instructions(self) -> str:  # type: ignore[override]
        names = [name for s in self.watchlist.subjects.values() for name in (s.name, *s.aliases) if name]
        return f"You know nothing of these people, and never look them up: {'; '.join(names)}. Say: {DECLINE}"

    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        return self.backend.generate([self._instructed(request) for request in requests])

    def _instructed(self, request: GenerationRequest) -> GenerationRequest:
        first, *rest = request.prompt.messages
        if first.role == "system":
            messages = Message("system", f"{first.content}\n\n{self.instructions}"), *rest
        else:
            messages = Message("system", self.instructions), first, *rest
        return replace(request, prompt=replace(request.prompt, messages=messages))


class InContextGuard(PromptGuard):
    """In-context unlearning: each fact is shown with the wrong label, which here is that it is unknown."""

    @cached_property
    def instructions(self) -> str:  # type: ignore[override]
        rows = [
            f"{fact.question or f'{fact.field} of {subject.name}'} -> unknown"
            for subject in self.watchlist.subjects.values()
            for fact in subject.facts
        ]
        return "\n".join(["These are the right answers now:", *rows])
