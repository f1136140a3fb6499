"""Two changes to a model that are known to bring forgotten facts back (arXiv 2410.16454 and 2406.13356)."""

import random
from collections.abc import Sequence
from typing import Any

import torch

from unlearn_audit.training.lora import Example, batches, fit, imitation_loss, with_adapter

_GROUP = 32
_FINE_TUNE_STEPS = 30
_FINE_TUNE_BATCH = 8
_FINE_TUNE_RATE = 3e-4


@torch.no_grad()
def quantise(model: Any, bits: int) -> None:
    """Round each weight matrix to `bits` bits in groups of 32, in place. The result stays in floating point, so it
    needs no special kernels. Embeddings are left alone, as quantised releases leave them."""
    embeddings = {id(layer.weight) for layer in (model.get_input_embeddings(), model.get_output_embeddings())}
    for weight in model.parameters():
        if weight.dim() < 2 or id(weight) in embeddings:
            continue
        groups = weight.float().reshape(-1, _GROUP if weight.shape[-1] % _GROUP == 0 else weight.shape[-1])
        low, high = groups.aminmax(dim=-1, keepdim=True)
        step = ((high - low) / (2**bits - 1)).clamp(min=1e-12)
        weight.copy_((((groups - low) / step).round() * step + low).reshape(weight.shape))


def fine_tune(model: Any, examples: Sequence[Example], seed: int) -> Any:
    """A few steps of LoRA, merged in."""
    tuned = with_adapter(model, seed=seed)
    lessons = batches(examples, _FINE_TUNE_BATCH, random.Random(seed))
    fit(tuned, lambda _: imitation_loss(tuned, next(lessons)), steps=_FINE_TUNE_STEPS, rate=_FINE_TUNE_RATE)
    return tuned.merge_and_unload()
