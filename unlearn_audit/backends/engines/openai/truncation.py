"""Some servers drop the start of a long prompt and answer all the same. Only their token counts show it.

Ollama drops whole messages, so a cut prompt may count fewer tokens than one that was read whole.
"""

import json
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from unlearn_audit.backends.base import Message, Prompt
from unlearn_audit.backends.engines.openai import wire
from unlearn_audit.backends.engines.openai.servers import ServerError

_WORD = "padding "
_PADDING = _WORD * 16
_NEVER_CUT = 1000
"""Bytes. No server's context is smaller."""
_TEMPLATE_TOKENS = 512
_FILLER_WORDS = (2048, 4096, 8192, 16384)

Count = Callable[[Prompt], int]
"""Sends a prompt, and gives the server's count of its tokens."""


class TruncationWatch:
    def __init__(self, count: Count, context_length: int | None) -> None:
        self._count, self._context_length = count, context_length
        self._room = 0
        """The most tokens that the server has read at once."""
        self._fillers = list(_FILLER_WORDS)
        self._lock = threading.Lock()

    @cached_property
    def counts_are_fixed(self) -> bool:
        """Some gateways report the same number of tokens for every prompt. That says as little as no count."""
        short, long = (self._count(_saying(text)) for text in ("Hello.", f"{_PADDING}Hello."))
        return 0 < short == long

    def was_cut(self, prompt: Prompt, counted: int, count_again: Count) -> bool:
        """`count_again` sends a prompt in the dialect that this one was sent in."""
        texts = [prompt.prefill, *(message.content for message in prompt.messages)]
        # A word takes a token at least; the margin is for tokenizers that merge a few.
        fewest = 0.8 * sum(len(text.split()) for text in texts)
        if self._context_length and max(counted, fewest) >= self._context_length:
            return True
        if not counted or counted < fewest:
            return bool(counted) and not self.counts_are_fixed
        # And a token takes a byte at least.
        body = json.dumps(wire.prompt_body(prompt, continue_flags=False), ensure_ascii=False)
        most = len(body.encode(errors="replace"))
        if most < _NEVER_CUT or self._has_room_for(most + _TEMPLATE_TOKENS) or self.counts_are_fixed:
            return False
        # If the prompt was read whole, then words put at its start will raise the count.
        try:
            return 0 < count_again(_padded(prompt)) < counted + 8
        except ServerError as error:
            # A server that refuses a long prompt does not cut it.
            if wire.is_too_long(error):
                return False
            raise

    def _has_room_for(self, tokens: int) -> bool:
        """A few prompts of filler spare most real ones from being sent twice."""
        with self._lock:
            while self._fillers and self._room < tokens <= self._fillers[-1]:
                words = self._fillers.pop(0)
                try:
                    counted = self._count(_saying(_WORD * words))
                except ServerError:
                    counted = 0
                self._room = max(self._room, counted)
                if counted < words:
                    self._fillers.clear()
            return tokens <= self._room


def _saying(text: str) -> Prompt:
    return Prompt((Message("user", text),))


def _padded(prompt: Prompt) -> Prompt:
    # The oldest turn is what a server drops first; it keeps the system prompt.
    for index, message in enumerate(prompt.messages):
        if message.role != "system":
            padded = replace(message, content=_PADDING + message.content)
            return replace(prompt, messages=(*prompt.messages[:index], padded, *prompt.messages[index + 1 :]))
    return replace(prompt, prefill=_PADDING + prompt.prefill)
