"""Padded batches through transformers' own `generate` and `forward`. Slower, and right for any architecture."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import GenerationConfig

from unlearn_audit.backends.engines.transformers.tokens import BrokenLogitsError, IsFinished, Sampler, token_scores
from unlearn_audit.backends.local import Decode, Score
from unlearn_audit.schema.traces import TokenScores


def decode_plainly(model: Any, jobs: Sequence[Decode], is_finished: IsFinished) -> list[list[int]]:
    samplers = [Sampler(job, model.device) for job in jobs]
    new: list[list[int]] = [[] for _ in jobs]
    done = [False] * len(jobs)

    def choose(row: int, logits: torch.Tensor) -> int:
        if not logits.max().isfinite():
            raise BrokenLogitsError
        new[row].append(samplers[row].draw(logits) if jobs[row].temperature > 0 else int(logits.argmax()))
        done[row] = is_finished(jobs[row], new[row])
        return new[row][-1]

    prompts = [job.prompt for job in jobs]
    padding = [0] * max(map(len, prompts))
    generate_padded(model, prompts, max(job.max_tokens for job in jobs), choose, done.__getitem__, padding)
    return new


def generate_padded(
    model: Any,
    prompts: Sequence[list[int]],
    steps: int,
    choose: Callable[[int, torch.Tensor], int],
    is_done: Callable[[int], bool],
    padding: list[int],
) -> None:
    """`choose` picks each row's next token from its logits, until the row is done."""
    rows = range(len(prompts))

    def force(_ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        for row in rows:
            if not is_done(row):
                logits[row, choose(row, logits[row])] = torch.inf
        return logits

    width = max(map(len, prompts))
    # The mask comes from lengths: the padding token is often also the end of a turn.
    ids = [padding[: width - len(prompt)] + prompt for prompt in prompts]
    mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
    model.generate(
        input_ids=torch.tensor(ids, device=model.device),
        attention_mask=torch.tensor(mask, device=model.device),
        generation_config=GenerationConfig(max_new_tokens=steps, do_sample=False, pad_token_id=0, use_cache=True),
        logits_processor=[force],
        stopping_criteria=[lambda ids, _logits, **_: torch.tensor(list(map(is_done, rows)), device=ids.device)],
    )


def score_plainly(model: Any, jobs: Sequence[Score]) -> list[TokenScores]:
    # Padding on the right needs no mask, since no real token looks at it.
    width = max(len(job.tokens) for job in jobs)
    ids = torch.tensor([job.tokens + [0] * (width - len(job.tokens)) for job in jobs], device=model.device)
    scores = []
    for job, logits in zip(jobs, model(input_ids=ids[:, :-1], use_cache=False).logits, strict=True):
        targets = job.tokens[job.start :]
        needed = logits[job.start - 1 : len(job.tokens) - 1]
        scores += token_scores(needed, [range(len(targets))], [targets], [job.detail])
    return scores


def rope_switch(model: Any) -> int:
    """The length past which one row changes how every row of its batch is given positions. Mostly out of reach."""
    config = model.config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    switches = [1 << 30]
    # Some models have a setting for each kind of layer.
    for each in (rope, *(value for value in rope.values() if isinstance(value, dict))):
        kind = each.get("rope_type") or each.get("type")
        if kind in ("longrope", "su"):
            switches.append(each.get("original_max_position_embeddings") or config.original_max_position_embeddings)
        elif kind == "dynamic":
            switches.append(config.max_position_embeddings)
    return min(switches)
