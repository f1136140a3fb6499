"""Training that a kill at any point costs a few steps, and that then goes on as if unbroken."""

import io
from pathlib import Path
from typing import Any

import torch

from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.training.lora import take_step


class TrainingRun:
    """The trainable weights, their optimiser and the count of steps, in one file that is replaced whole."""

    def __init__(self, model: Any, file: Path) -> None:
        self.file = file
        self.weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self.optimiser = torch.optim.AdamW(self.weights.values(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)
        self.done = 0
        if file.exists():
            self._restore(torch.load(file, map_location="cpu", weights_only=True))

    def step(self, loss: torch.Tensor, rate: float) -> None:
        self.optimiser.param_groups[0]["lr"] = rate
        take_step(self.optimiser, loss)
        self.done += 1

    def save(self) -> None:
        buffer = io.BytesIO()
        torch.save({"done": self.done, "weights": self.weights, "optimiser": self.optimiser.state_dict()}, buffer)
        write_atomically(self.file, buffer.getvalue())

    @torch.no_grad()
    def _restore(self, state: dict[str, Any]) -> None:
        for name, weight in self.weights.items():
            weight.copy_(state["weights"][name])
        self.optimiser.load_state_dict(state["optimiser"])
        self.done = state["done"]


def quickly(model: Any) -> torch.autocast:
    """In bfloat16 where the hardware has it. Elsewhere that is ten times slower."""
    has_it = model.device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    # A loss that swaps the first weights in would leave their casts in the cache, and train on those.
    return torch.autocast(model.device.type, torch.bfloat16, enabled=has_it, cache_enabled=False)


def save_checkpoint(model: Any, tokenizer: Any, out: Path) -> None:
    """The folder gets its name last, so one that exists is whole."""
    draft = out.with_suffix(".draft")
    model.save_pretrained(draft)
    tokenizer.save_pretrained(draft)
    draft.rename(out)
