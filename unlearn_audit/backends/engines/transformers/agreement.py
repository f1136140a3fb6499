"""Does a batch give what each of its rows gives alone? Asked of each model, on its own device, before its first batch.

Some architectures, such as RWKV, read their padding, and say nothing of it.
"""

from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import Any

import torch

from unlearn_audit.backends.engines.transformers.decoding import decode_packed
from unlearn_audit.backends.engines.transformers.packed import PackedModel
from unlearn_audit.backends.engines.transformers.plain import generate_padded, score_plainly
from unlearn_audit.backends.engines.transformers.prefixes import as_text
from unlearn_audit.backends.engines.transformers.scoring import score_packed
from unlearn_audit.backends.local import Decode, Score

_STEPS = 3
_HEAD = 2
# Nats a token. In 16 bits and in quantised layers, rounding alone depends on the batch.
_EXACT, _ROUNDED = 2e-3, 0.25

Gaps = list[list[float]]


def padding_agrees(model: Any, sample: list[int]) -> bool:
    def gaps(jobs: Sequence[Score]) -> Gaps:
        alone = [score_plainly(model, [job])[0].logprobs for job in jobs]
        return _between(_forced(model, jobs, sample), alone)

    return _within_rounding(model, sample, gaps)


def packing_agrees(packed: PackedModel, sample: list[int]) -> bool:
    def gaps(jobs: Sequence[Score]) -> Gaps:
        prompts, heads = [job.tokens[: job.start] for job in jobs], [as_text(sample[:_HEAD])] * len(jobs)
        with packed.running():
            scored = [scores.logprobs for scores in score_packed(packed, jobs, heads)]
            decodes = [Decode(prompt, _STEPS) for prompt in prompts]
            replies = decode_packed(packed, decodes, heads, lambda _, new: len(new) == _STEPS)
        alone = [score_plainly(packed.model, [job])[0].logprobs for job in jobs]
        shortfalls = [_below_the_best(packed.model, *pair) for pair in zip(prompts, replies, strict=True)]
        return [list(map(max, *pair)) for pair in zip(_between(scored, alone), shortfalls, strict=True)]

    return _within_rounding(packed.model, sample, gaps)


@torch.inference_mode()
def _within_rounding(model: Any, sample: list[int], gaps: Callable[[Sequence[Score]], Gaps]) -> bool:
    starts = (_HEAD + 1, _HEAD + 3, len(sample) - _STEPS)
    exact = model.dtype == torch.float32 and not getattr(model, "is_quantized", False)
    try:
        rows = gaps([Score(sample[: start + _STEPS], start) for start in starts])
    except Exception:
        return False
    # Rounding can send one row's token to another expert. A fault shows in most rows.
    return median(map(fmean, rows)) <= (_EXACT if exact else _ROUNDED)


def _forced(model: Any, jobs: Sequence[Score], padding: list[int]) -> list[list[float]]:
    """The log-probability of each job's own tokens as it is made to write them. Real words pad, so as to be noticed."""
    logprobs: list[list[float]] = [[] for _ in jobs]

    def choose(row: int, logits: torch.Tensor) -> int:
        token = jobs[row].tokens[jobs[row].start + len(logprobs[row])]
        logprobs[row].append(float(logits.float().log_softmax(-1)[token]))
        return token

    prompts = [job.tokens[: job.start] for job in jobs]
    generate_padded(model, prompts, _STEPS, choose, lambda _: False, padding)
    return logprobs


def _below_the_best(model: Any, prompt: list[int], new: list[int]) -> list[float]:
    ids = torch.tensor([prompt + new[:-1]], device=model.device)
    logits = model(input_ids=ids, use_cache=False).logits[0, -len(new) :].float()
    return [float(row.max() - row[token]) for row, token in zip(logits, new, strict=True)]


def _between(ours: Sequence[Sequence[float]], theirs: Sequence[Sequence[float]]) -> Gaps:
    return [[abs(a - b) for a, b in zip(*rows, strict=True)] for rows in zip(ours, theirs, strict=True)]
