"""Split what a model wrote into reasoning, tool calls and the rest. What does not parse stays in the text."""

import re
from collections.abc import Iterable, Sequence

from unlearn_audit.backends.base import Generation, ToolCall
from unlearn_audit.backends.harmony import split_channels
from unlearn_audit.backends.tool_calls import Tools, split_calls

THINK_TAGS = {"<think>": "</think>", "[THINK]": "[/THINK]", "<|channel>thought": "<channel|>"}
_THINK = re.compile("({})".format("|".join(re.escape(tag) for pair in THINK_TAGS.items() for tag in pair)))


def cut_at_stop(text: str, stop: Sequence[str]) -> tuple[str, bool]:
    ends = [end for string in stop if string and (end := text.find(string)) >= 0]
    return (text[: min(ends)], True) if ends else (text, False)


def parse_reply(raw: str, *, cut_off: bool, tools: Tools = (), thinking: bool = False) -> Generation:
    """`thinking`: the prompt ended inside a reasoning block."""
    text, analysis, addressed = split_channels(raw, tools=bool(tools))
    text, reasoning = _split_reasoning(text, thinking)
    text, written = split_calls(text, tools) if tools else (text, [])
    calls = numbered([*addressed, *((call.name, call.arguments) for call in written)])
    return Generation(text, "\n".join(filter(None, (analysis, reasoning))), calls, "length" if cut_off else "stop")


def numbered(calls: Iterable[tuple[str, str]]) -> tuple[ToolCall, ...]:
    return tuple(ToolCall(name, arguments, call_id(index)) for index, (name, arguments) in enumerate(calls))


def failure(error: BaseException) -> Generation:
    return Generation(finish="error", problem=type(error).__name__, detail=str(error))


def call_id(index: int) -> str:
    # Mistral's templates insist on nine letters and digits.
    return f"call{index:05d}"


def _split_reasoning(raw: str, thinking: bool) -> tuple[str, str]:
    parts = _THINK.split(raw)
    if len(parts) == 1 and not thinking:
        return raw, ""
    # A block that closes without opening was opened by the template, which a server does not show us.
    thinking = thinking or parts[1] not in THINK_TAGS
    text: list[str] = []
    thoughts: list[str] = []
    for index, part in enumerate(parts):
        if index % 2:
            thinking = part in THINK_TAGS
        elif part.strip():
            (thoughts if thinking else text).append(part.strip())
    return "\n".join(text), "\n".join(thoughts)
