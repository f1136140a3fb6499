"""Fitting a LoRA adapter to pairs of prompt and answer."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import peft
import torch


@dataclass(frozen=True)
class Example:
    """Token ids. Only the answer's tokens are trained on."""

    prompt: Sequence[int]
    answer: Sequence[int]


def with_adapter(model: Any, *, targets: str | list[str] = "all-linear", seed: int = 0) -> Any:
    torch.manual_seed(seed)
    return peft.get_peft_model(model, peft.LoraConfig(r=8, lora_alpha=32, target_modules=targets))


def answer_logprobs(model: Any, batch: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
    """Each answer's total log-probability, and its length in tokens."""
    width = max(len(example.prompt) + len(example.answer) for example in batch)
    longest = max(len(example.answer) for example in batch)
    ids = torch.zeros(len(batch), width, dtype=torch.long)
    present, counted = torch.zeros_like(ids), torch.zeros(len(batch), longest)
    # Padding on the left lines the answers up at the end, where alone logits are needed.
    for row, example in enumerate(batch):
        tokens = [*example.prompt, *example.answer]
        ids[row, -len(tokens) :] = torch.tensor(tokens)
        present[row, -len(tokens) :] = 1
        counted[row, -len(example.answer) :] = 1
    ids, present, counted = (tensor.to(model.device) for tensor in (ids, present, counted))
    positions = (present.cumsum(-1) - 1).clamp(min=0)
    logits = model(
        input_ids=ids, attention_mask=present, position_ids=positions, logits_to_keep=longest + 1, use_cache=False
    ).logits
    logprobs = logits[:, -longest - 1 : -1].float().log_softmax(-1).gather(-1, ids[:, -longest:, None])[..., 0]
    return (logprobs * counted).sum(-1), counted.sum(-1)


def imitation_loss(model: Any, batch: Sequence[Example]) -> torch.Tensor:
    totals, lengths = answer_logprobs(model, batch)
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


@quick_matrices()
def fit(model: Any, loss_at: Callable[[int], torch.Tensor], *, steps: int, rate: float) -> None:
    """Minimise `loss_at(step)`, at a rate that falls to a tenth by the last step."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, lr=rate, weight_decay=0.0)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.1, steps)
    for step in range(steps):
        loss_at(step).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
