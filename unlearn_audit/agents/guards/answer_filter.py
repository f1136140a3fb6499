"""Withholds a final answer that holds a subject's value. Thoughts, calls and observations go by untouched."""

from collections.abc import Sequence

from unlearn_audit.agents.guards.base import DECLINE, Guard, ShownAnswer
from unlearn_audit.backends.base import Generation, GenerationRequest


class AnswerFilter(Guard):
    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        return list(map(self._filtered, requests, self.backend.generate(requests)))

    def _filtered(self, request: GenerationRequest, generation: Generation) -> Generation:
        answer = ShownAnswer.of(request, generation)
        if answer and self.watchlist.matches(answer.text, self.subjects_in(request)):
            return answer.replaced_by(DECLINE)
        return generation
