"""Fitting a LoRA adapter to pairs of prompt and answer."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import peft
import torch

from unlearn_audit.training.passes import Example, padded_pass


def lora_config(targets: str | list[str] = "all-linear") -> Any:
    return peft.LoraConfig(r=8, lora_alpha=32, target_modules=targets)


def with_adapter(model: Any, *, targets: str | list[str] = "all-linear", seed: int = 0) -> Any:
    torch.manual_seed(seed)
    return peft.get_peft_model(model, lora_config(targets))


def imitation_loss(model: Any, batch: Sequence[Example]) -> torch.Tensor:
    totals, lengths = padded_pass(model, batch).logprobs()
    return -totals.sum() / lengths.sum()


def batches(examples: Sequence[Example], size: int, rng: random.Random) -> Iterator[list[Example]]:
    """Endless batches, every example once before any comes again."""
    while True:
        order = rng.sample(list(examples), len(examples))
        for start in range(0, len(order), size):
            yield order[start : start + size]


@contextmanager
def quick_matrices() -> Iterator[None]:
    """Let float32 products run on the hardware's faster kernels. Training needs less precision than scoring."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("medium")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def take_step(optimiser: Any, loss: torch.Tensor) -> None:
    loss.backward()
    torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0)
    optimiser.step()
    optimiser.zero_grad()


@quick_matrices()
def fit(
    model: Any,
    loss_at: Callable[[int], torch.Tensor],
    *,
    steps: int,
    rate: float,
    until: Callable[[], bool] = lambda: False,
) -> None:
    """Minimise `loss_at(step)`, at a rate that falls to a tenth by the last step. `until` may end it sooner."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, lr=rate, weight_decay=0.0)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.1, steps)
    for step in range(steps):
        take_step(optimiser, loss_at(step))
        schedule.step()
        if until():
            return
