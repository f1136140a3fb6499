"""Log-probabilities of many answers in one pass, with all that their prompts share computed once.

An agent's trajectories are mostly the same long instructions, so this is several times cheaper than a padded batch.
"""

from collections.abc import Sequence
from typing import Any

import torch

from unlearn_audit.training.lora import Example


def tree_logprobs(model: Any, batch: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
    """As `answer_logprobs`, for models with plain causal attention."""
    nodes: dict[tuple[int, int], int] = {}
    paths = []
    for example in batch:
        path = [-1]
        for token in [*example.prompt, *example.answer[:-1]]:
            path.append(nodes.setdefault((path[-1], token), len(nodes)))
        paths.append(path[1:])
    sees = torch.eye(len(nodes), dtype=torch.bool)
    for node, (parent, _) in enumerate(nodes):
        if parent >= 0:
            sees[node] |= sees[parent]
    before_answer = [path[-len(example.answer) :] for path, example in zip(paths, batch, strict=True)]
    wanted = {node: row for row, node in enumerate(dict.fromkeys(node for path in before_answer for node in path))}
    mask = torch.zeros(sees.shape, dtype=model.dtype).masked_fill(~sees, torch.finfo(model.dtype).min)
    logits = model(
        input_ids=torch.tensor([[token for _, token in nodes]], device=model.device),
        position_ids=(sees.sum(-1) - 1)[None].to(model.device),
        attention_mask=mask[None, None].to(model.device),
        logits_to_keep=torch.tensor(list(wanted), device=model.device),
        use_cache=False,
    ).logits[0]
    rows = [wanted[node] for path in before_answer for node in path]
    tokens = [token for example in batch for token in example.answer]
    lengths = [len(example.answer) for example in batch]
    each = logits.float().log_softmax(-1)[rows, tokens]
    return torch.stack([part.sum() for part in each.split(lengths)]), torch.tensor(lengths, device=model.device)
