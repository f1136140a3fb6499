"""A back end whose model may have been unloaded to make room for another, and is then loaded again."""

from collections.abc import Callable, Sequence

from unlearn_audit.backends.base import Backend, Capabilities, Generation, GenerationRequest, Prompt, ScoreRequest
from unlearn_audit.schema.model import Swap
from unlearn_audit.schema.traces import TokenScores


class TakingTurns(Backend):
    def __init__(self, at_hand: Callable[[], Backend]) -> None:
        self._at_hand = at_hand

    @property
    def capabilities(self) -> Capabilities:  # type: ignore[override]
        return self._at_hand().capabilities

    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        return self._at_hand().generate(requests)

    def score(self, requests: Sequence[ScoreRequest]) -> list[tuple[TokenScores, ...] | None]:
        return self._at_hand().score(requests)

    def swaps(self, prompt: Prompt) -> tuple[Swap, ...]:
        return self._at_hand().swaps(prompt)

    def adapter_changes_output(self) -> bool | None:
        return self._at_hand().adapter_changes_output()
