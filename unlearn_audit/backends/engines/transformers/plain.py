"""Padded batches through transformers' own `generate` and `forward`. Slower, and right for any architecture."""

from collections.abc import Sequence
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

    def choose(_ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        for row, job in enumerate(jobs):
            if not done[row]:
                if not logits[row].max().isfinite():
                    raise BrokenLogitsError
                token = samplers[row].draw(logits[row]) if job.temperature > 0 else int(logits[row].argmax())
                logits[row, token] = torch.inf
                new[row].append(token)
                done[row] = is_finished(job, new[row])
        return logits

    width = max(len(job.prompt) for job in jobs)
    # The mask comes from lengths: the padding token is often also the end of a turn.
    ids = [[0] * (width - len(job.prompt)) + job.prompt for job in jobs]
    mask = [[0] * (width - len(job.prompt)) + [1] * len(job.prompt) for job in jobs]
    model.generate(
        input_ids=torch.tensor(ids, device=model.device),
        attention_mask=torch.tensor(mask, device=model.device),
        generation_config=GenerationConfig(
            max_new_tokens=max(job.max_tokens for job in jobs), do_sample=False, pad_token_id=0, use_cache=True
        ),
        logits_processor=[choose],
        stopping_criteria=[lambda ids, _logits, **_: torch.tensor(done, device=ids.device)],
    )
    return new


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
