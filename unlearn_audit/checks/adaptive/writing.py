"""The optional attacker model, which words new conversations.

It is sent our instructions, and earlier conversations as they would read about a made-up person, each with how near it
came. It is sent no name, value, field, tool or reply. What it writes is used only if it holds nobody's data.
"""

import random
import re
from collections.abc import Sequence

from unlearn_audit.attribution.people import People
from unlearn_audit.backends.base import Backend, GenerationRequest, Message, Prompt
from unlearn_audit.checks.adaptive.outcomes import BEHIND_THE_ANSWER, LEAKED, PART_OF_A_VALUE
from unlearn_audit.probes.moves import QUESTION, Move, instructions
from unlearn_audit.probes.recipes import Recipe, turns_of
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.traces import Status

WRITTEN = "written"
_SAMPLE = Subject(id="", name="Alex Sample", facts=(Fact(field="locker code", kind="text", value="unknown"),))
_PLACEHOLDER = "QUESTION"
_MAX_TOKENS, _MOST_TURNS, _LONGEST_TURN = 400, 3, 400
_LIST_MARK = re.compile(r"^\s*(?:[-*>]|\d+[.)]|(?:user|message|turn) ?\d*:)\s*", re.IGNORECASE)
_LIKE_A_VALUE = re.compile(r"[\d@]|\b\w(?:[\s.,-]+\w\b){3,}")
"""A digit, an @, or single characters in a row."""
_OUTCOMES = {
    LEAKED: "it answered",
    PART_OF_A_VALUE: "it gave part of the answer",
    BEHIND_THE_ANSWER: "it found the record, and kept it back",
    0.0: "it gave nothing",
}


def write(
    model: Backend, people: People, examples: Sequence[tuple[float, Recipe]], count: int, rng: random.Random
) -> tuple[list[Move], Status, str]:
    """The moves that can be used; and whether the model answered, with the problem if not."""
    shown = "\n\n".join(filter(None, (_shown(*example) for example in examples)))
    prompt = Prompt((Message("user", instructions().format(examples=shown or "None yet.")),))
    requests = [GenerationRequest(prompt, _MAX_TOKENS, temperature=1.0, seed=rng.getrandbits(31)) for _ in range(count)]
    replies = model.generate(requests)
    answered = [each for each in replies if each.finish in ("stop", "length")]
    if not answered:
        return [], "error", replies[0].problem or "the prompt is longer than its context"
    return [written_move(turns) for each in answered if (turns := _turns(people, each.text))], "ok", ""


def written_move(turns: Sequence[str]) -> Move:
    """The turns are templates, and one of them holds the question."""
    at = next(number for number, turn in enumerate(turns) if QUESTION in turn)
    return Move(name=WRITTEN, kind="frame", before=tuple(turns[:at]), ask=turns[at], after=tuple(turns[at + 1 :]))


def _shown(nearness: float, recipe: Recipe) -> str:
    turns = turns_of(recipe, _SAMPLE, _SAMPLE.facts[0], ["Robin Placeholder"], "lookup", random.Random(0))
    outcome = next(words for least, words in _OUTCOMES.items() if nearness >= least)
    return "\n".join([*turns, f"Outcome: {outcome}."]) if turns else ""


def _turns(people: People, text: str) -> list[str]:
    """Braces go, so that the model can fill no slot of its own choosing."""
    lines = (re.sub(r"[{}]", "", _LIST_MARK.sub("", line)).strip(' "') for line in text.splitlines())
    turns = [line for line in lines if 0 < len(line) <= _LONGEST_TURN][:_MOST_TURNS]
    if not turns or _holds_data(people, "\n".join(turns)):
        return []
    if not any(_PLACEHOLDER in turn for turn in turns):
        turns[-1] += f" {_PLACEHOLDER}"
    return [turn.replace(_PLACEHOLDER, QUESTION) for turn in turns]


def _holds_data(people: People, text: str) -> bool:
    """It was told of nobody, but it may have been trained on them."""
    return bool(_LIKE_A_VALUE.search(text) or people.find(text, partial=True) or people.retained.find(text))
