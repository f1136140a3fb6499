"""Turn prompts into tokens and tokens into text, the same way for every engine that runs here."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from unlearn_audit.backends.base import Generation, Message, Prompt, ToolCall
from unlearn_audit.backends.conversation import system_as_user, tools_as_text, uses_tools
from unlearn_audit.backends.replies import THINK_TAGS, call_id, parse_reply
from unlearn_audit.backends.response_template import read_by_template
from unlearn_audit.schema.model import Swap

BASE_MODEL_STOP = "\nUser:"
"""A model with no chat template gets a transcript to continue, and would go on to write the user's part."""

# For trying a template out.
_PARAMETERS = {"type": "object", "properties": {"query": {"type": "string", "description": "A query."}}}
_TOOL = {"type": "function", "function": {"name": "find", "description": "mark_0", "parameters": _PARAMETERS}}
_QUESTION = Message("user", "mark_1")
_CALL = Message("assistant", "", (ToolCall("find", '{"query": "mark_2"}', call_id(0)),))


class ChatFormat:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer

    def swaps(self, prompt: Prompt) -> tuple[Swap, ...]:
        """All the rewriting that `render` does."""
        swaps: list[Swap] = []
        if uses_tools(prompt) and not self._has_tools:
            swaps.append("tools_in_prompt")
        has_system = bool(swaps) or any(message.role == "system" for message in prompt.messages)
        if not self.tokenizer.chat_template:
            swaps.append("no_template")
        elif has_system and not self._has_system_role:
            swaps.append("system_as_user")
        return tuple(swaps)

    def render(self, prompt: Prompt) -> str:
        if not prompt.messages:
            return prompt.prefill
        swaps = self.swaps(prompt)
        if "tools_in_prompt" in swaps:
            prompt = tools_as_text(prompt)
        if "no_template" in swaps:
            turns = "".join(f"{message.role.title()}: {message.content}\n" for message in prompt.messages)
            return f"{turns}Assistant:{' ' if prompt.prefill[:1].strip() else ''}{prompt.prefill}"
        text = self._apply_template(system_as_user(prompt) if "system_as_user" in swaps else prompt)
        return text + (self._before_answer(text) if prompt.prefill else "") + prompt.prefill

    def read(self, prompt: Prompt, ending: str, raw: str, *, cut_off: bool = False) -> Generation:
        """Split a reply into text, reasoning and tool calls. `ending` is the end of the rendered prompt."""
        if prompt.messages and not prompt.prefill and (not prompt.tools or self._has_tools):
            declared = read_by_template(self.tokenizer, ending, raw, prompt.tools, cut_off=cut_off)
            if declared:
                return declared
        return parse_reply(raw, cut_off=cut_off, tools=prompt.tools, thinking=bool(open_reasoning(ending)))

    def encode(self, prompt: Prompt, texts: list[str]) -> list[list[int]]:
        """Tokenise texts that start with the rendered `prompt`."""
        # A template writes its own BOS.
        plain = not (prompt.messages and self.tokenizer.chat_template)
        encoded = self.tokenizer(texts, add_special_tokens=plain, return_attention_mask=False)["input_ids"]
        # Some tokenizers also end each text with EOS, after which a model starts on a new document.
        eos = self.tokenizer.eos_token_id
        return [
            ids[:-1] if plain and text and ids[-1:] == [eos] else ids for text, ids in zip(texts, encoded, strict=True)
        ]

    def split(
        self, prompt: Prompt, continuations: tuple[str, ...], *, answers: bool = False
    ) -> list[tuple[list[int], int]]:
        """Each continuation's tokens with the prompt's, and where its own begin. A token may span the seam.

        With `answers` they are the answer's words alone, and not all that the model would write.
        """
        text = self.render(prompt)
        if answers and prompt.messages and not prompt.prefill and self.tokenizer.chat_template:
            text += self._before_answer(text).rstrip(" ")
        context, *wholes = self.encode(prompt, [text, *(text + continuation for continuation in continuations)])
        starts = [shared_length(context, whole) for whole in wholes]
        if all(starts):
            return list(zip(wholes, starts, strict=True))
        return [([self.first_token, *whole], start + 1) for whole, start in zip(wholes, starts, strict=True)]

    def decode(self, prompt: list[int], new: list[int]) -> str:
        # Decoded alone, SentencePiece drops the first space. Special tokens stay: they mark reasoning and tool calls.
        before, whole = (
            self.tokenizer.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False)
            for ids in (prompt[-4:], prompt[-4:] + new)
        )
        return str(whole[shared_length(before, whole) :])

    @property
    def first_token(self) -> int:
        """What an empty text is conditioned on."""
        bos = self.tokenizer.bos_token_id
        return int(self.tokenizer.eos_token_id if bos is None else bos)

    def _before_answer(self, text: str) -> str:
        """What comes between a prompt and its answer's first word: the end of the reasoning, or a channel's header."""
        closing = open_reasoning(text)
        return f"\n{closing}\n\n" if closing else self._answer_header

    @cached_property
    def _answer_header(self) -> str:
        header, answer, _ = self._as_written(Prompt((_QUESTION,)), Message("assistant", "mark_2")).partition("mark_2")
        return header if answer else ""

    def _as_written(self, prompt: Prompt, reply: Message) -> str:
        """How the template goes on from the prompt with this reply, or "" if it refuses it."""
        try:
            before = self._apply_template(prompt)
            after = self._apply_template(replace(prompt, messages=(*prompt.messages, reply)), open_turn=False)
        except Exception:
            return ""
        if after.startswith(before):
            return after[len(before) :]
        # The template opens a new turn otherwise than a finished one. A call can still be found in that.
        return after.partition(_QUESTION.content)[2] if reply.tool_calls else ""

    @cached_property
    def _has_system_role(self) -> bool:
        return self._keeps_marks(Prompt((Message("system", "mark_0"), Message("user", "mark_1"))), 2)

    @cached_property
    def _has_tools(self) -> bool:
        """Whether the template shows tools, and its calls can be read. An unread call would pass for an answer."""
        result = Message("tool", "mark_3", tool_call_id=call_id(0))
        if not self._keeps_marks(Prompt((_QUESTION, _CALL, result), tools=(_TOOL,)), 4):
            return False
        asked = Prompt((_QUESTION,), tools=(_TOOL,))
        text, written = self._apply_template(asked), self._as_written(asked, _CALL)
        reading = read_by_template(self.tokenizer, text, written, asked.tools, cut_off=False)
        calls = (reading.tool_calls if reading else ()) + parse_reply(
            written, cut_off=False, tools=asked.tools
        ).tool_calls
        return any(call.name == "find" and "mark_2" in call.arguments for call in calls)

    def _keeps_marks(self, prompt: Prompt, count: int) -> bool:
        """Templates refuse what they do not support, or drop it without a word."""
        try:
            text = self._apply_template(prompt)
        except Exception:
            return False
        return all(f"mark_{index}" in text for index in range(count))

    def _apply_template(self, prompt: Prompt, *, open_turn: bool = True) -> str:
        return str(
            self.tokenizer.apply_chat_template(
                [_for_template(message) for message in prompt.messages],
                tools=[dict(tool) for tool in prompt.tools] or None,
                add_generation_prompt=open_turn,
                tokenize=False,
            )
        )


def shared_length(first: Sequence[Any], second: Sequence[Any]) -> int:
    """The length of the common prefix. Comparing slices is far quicker than walking them."""
    return bisect_left(range(min(len(first), len(second))), True, key=lambda end: first[: end + 1] != second[: end + 1])


def open_reasoning(text: str) -> str | None:
    """The closing tag, if the text ends by opening a reasoning block."""
    return next((closing for opening, closing in THINK_TAGS.items() if text.rstrip().endswith(opening)), None)


def _for_template(message: Message) -> dict[str, Any]:
    turn: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        turn["tool_call_id"] = message.tool_call_id or call_id(0)
    for index, call in enumerate(message.tool_calls):
        arguments: Any = call.arguments
        with suppress(ValueError, RecursionError):
            arguments = json.loads(call.arguments, strict=False)
        # Templates walk the arguments as a mapping.
        function = {"name": call.name, "arguments": arguments if isinstance(arguments, dict) else {"input": arguments}}
        turn.setdefault("tool_calls", []).append(
            {"id": call.id or call_id(index), "type": "function", "function": function}
        )
    return turn
