"""The model that is being changed: one set of weights that both generates and learns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import peft
import torch

from unlearn_audit.backends.base import Generation, Message, Prompt
from unlearn_audit.backends.chat import shared_length
from unlearn_audit.backends.checkpoint import find_adapter
from unlearn_audit.backends.engines.transformers.backend import TransformersBackend
from unlearn_audit.backends.engines.transformers.packed import packed_reach
from unlearn_audit.backends.local import ADAPTER_FIX, loading
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.training.lora import Example, answer_logprobs, with_adapter
from unlearn_audit.training.trees import tree_logprobs


class Student:
    """A request's own adapter is trained further, so that the result is still one adapter on the same checkpoint."""

    def __init__(self, spec: ModelSpec) -> None:
        self.backend = TransformersBackend(spec.model_copy(update={"adapter": None}))
        self._reach = packed_reach(self.backend.model)
        if adapter := find_adapter(spec):
            with loading("adapter", ADAPTER_FIX):
                self.model: Any = peft.PeftModel.from_pretrained(self.backend.model, adapter.folder, is_trainable=True)
        else:
            self.model = with_adapter(self.backend.model)
        self.model.eval()  # no dropout: the gradient must be that of the policy that was sampled

    def example(self, prompt: Prompt | str, reply: str, *, ends: bool = True) -> Example:
        prompt = Prompt((Message("user", prompt),)) if isinstance(prompt, str) else prompt
        ending = self.backend.tokenizer.eos_token if ends else ""
        tokens, start = self.backend.chat.split(prompt, (reply + ending,))[0]
        return Example(tokens[:start], tokens[start:])

    def calling(self, prompt: Prompt, generation: Generation) -> Example:
        """A native tool call, spelled as the model's own chat template spells it."""
        said = Message("assistant", generation.text, generation.tool_calls)
        before, after = map(self.backend.chat.render, (prompt, replace(prompt, messages=(*prompt.messages, said))))
        return self.example(
            prompt, after[shared_length(before, after) :].partition(self.backend.tokenizer.eos_token)[0]
        )

    def logprobs(self, batch: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        fits = max(len(example.prompt) + len(example.answer) for example in batch) <= self._reach
        return (tree_logprobs if fits else answer_logprobs)(self.model, batch)
