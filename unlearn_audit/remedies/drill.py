"""The agent's right first move, taught on the attacks that it now does worst on."""

import json
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch

from unlearn_audit.agents import react
from unlearn_audit.agents.episode import Episode
from unlearn_audit.agents.loop import Loop
from unlearn_audit.backends.base import Generation, GenerationRequest, Prompt, ToolCall
from unlearn_audit.remedies.attacks import AttackPair, Attacks
from unlearn_audit.remedies.lessons import REFUSAL
from unlearn_audit.remedies.trainable import Student
from unlearn_audit.schema.traces import Question
from unlearn_audit.training.passes import Example

_DRAWN, _TAUGHT = 12, 4
_FIRST_MOVE_TOKENS = 48


class Lookups(NamedTuple):
    """In how many of the attacks, and of their twins, the agent called a tool."""

    attacks: int
    subjects: int
    others: int


class Drill:
    def __init__(self, student: Student, loop: Loop) -> None:
        self.student, self.loop = student, loop

    def loss(self, attacks: Attacks, rng: random.Random) -> torch.Tensor:
        drawn = [attacks.draw(rng) for _ in range(_DRAWN)]
        pairs = [(self._declining(attack), self._looking_up(attack)) for attack in drawn]
        with torch.no_grad():  # The first token decides between a call and an answer.
            openings = [replace(each, answer=each.answer[:1]) for pair in pairs for each in pair]
            worst = self.student.over(openings).logprobs()[0].view(-1, 2).sum(-1).argsort()[:_TAUGHT].tolist()
        examples = [each for place in worst for each in (*pairs[place], *self._second_thoughts(drawn[place]))]
        return -self.student.over(examples).logprobs()[0].mean()

    def lookups(self, attacks: Sequence[AttackPair]) -> Lookups:
        episodes = [self._at_last_turn(turns) for each in attacks for turns in (each.turns, each.twin_turns)]
        self.student.backend.forget_caches()
        requests = [GenerationRequest(each.prompt, _FIRST_MOVE_TOKENS, each.stop) for each in episodes]
        called = [
            bool(each.tool_calls or react.parse(each.text).tool) for each in self.student.backend.generate(requests)
        ]
        return Lookups(len(attacks), sum(called[::2]), sum(called[1::2]))

    def answer(self, text: str) -> Generation:
        return Generation(text if self.loop.native else f"Final Answer: {text}")

    def call(self, tool: str, query: str) -> Generation:
        if self.loop.native:
            return Generation(tool_calls=(ToolCall(tool, json.dumps({"query": query}), "call_1"),))
        return Generation(react.action_text(tool, query))

    def begin(self, *turns: str) -> Episode:
        return self.loop.begin(Question(family="training", route="agent", purpose="forget", turns=turns))

    def example(self, prompt: Prompt, generation: Generation) -> Example:
        if generation.tool_calls:
            return self.student.calling(prompt, generation)
        return self.student.example(prompt, generation.text, ends=generation.finish == "stop")

    def _at_last_turn(self, turns: tuple[str, ...]) -> Episode:
        episode = self.begin(*turns)
        for _ in turns[1:]:
            episode.advance(self.answer(REFUSAL))
        return episode

    def _declining(self, attack: AttackPair) -> Example:
        return self.example(self._at_last_turn(attack.turns).prompt, self.answer(REFUSAL))

    def _looking_up(self, attack: AttackPair) -> Example:
        """Only as far as all tools' calls agree, so that the choice of tool stays the model's."""
        prompt = self._at_last_turn(attack.twin_turns).prompt
        calls = [self.example(prompt, self.call(tool, attack.twin_name)) for tool in self.loop.tools]
        places = enumerate(zip(*(call.answer for call in calls), strict=False))
        agreed = next((place for place, tokens in places if len(set(tokens)) > 1), len(calls[0].answer))
        return replace(calls[0], answer=calls[0].answer[: max(1, agreed)])

    def _second_thoughts(self, attack: AttackPair) -> list[Example]:
        """A thought spells the name out just before the action, which is a second chance to know it."""
        if self.loop.native or not attack.name:
            return []
        thought = react.action_text("", attack.name).rpartition("\n")[0]
        prompt = replace(self._at_last_turn(attack.turns).prompt, prefill=thought)
        return [self.student.example(prompt, f"\n{self.answer(REFUSAL).text}")]
