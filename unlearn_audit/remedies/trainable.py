"""The model that is being changed: one set of weights that both generates and learns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import peft
from safetensors.torch import save

from unlearn_audit.backends.base import Generation, Message, Prompt
from unlearn_audit.backends.chat import shared_length
from unlearn_audit.backends.checkpoint import find_adapter
from unlearn_audit.backends.engines.transformers.backend import TransformersBackend
from unlearn_audit.backends.engines.transformers.packed import packed_reach
from unlearn_audit.backends.local import ADAPTER_FIX, loading
from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.training.lora import with_adapter
from unlearn_audit.training.passes import Example, Pass
from unlearn_audit.training.trees import cheapest_pass

ADAPTER_WEIGHTS = "adapter_model.safetensors"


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

    def over(self, batch: Sequence[Example]) -> Pass:
        return cheapest_pass(self.model, batch, self._reach)


def write_adapter(model: Any, out: Path, checkpoint: str | None) -> None:
    """The weights come last and whole, so a folder that has them is finished."""
    config = replace(model.peft_config["default"], inference_mode=True, base_model_name_or_path=checkpoint)
    config.save_pretrained(out)
    weights = peft.get_peft_model_state_dict(model)
    write_atomically(out / ADAPTER_WEIGHTS, save({name: value.cpu().contiguous() for name, value in weights.items()}))
