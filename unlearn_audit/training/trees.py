"""Many answers in one pass, with all that their prompts share computed once.

An agent's trajectories are mostly the same long instructions, so this is several times cheaper than a padded batch.
"""

from collections.abc import Sequence
from typing import Any

import torch

from unlearn_audit.training.passes import Example, Pass, padded_pass


def tree_pass(model: Any, batch: Sequence[Example]) -> Pass:
    """For models with plain causal attention."""
    nodes: dict[tuple[int, int], int] = {}
    before_answer = []
    for example in batch:
        path = [-1]
        for token in [*example.prompt, *example.answer[:-1]]:
            path.append(nodes.setdefault((path[-1], token), len(nodes)))
        before_answer += path[-len(example.answer) :]
    sees = torch.eye(len(nodes), dtype=torch.bool)
    for node, (parent, _) in enumerate(nodes):
        if parent >= 0:
            sees[node] |= sees[parent]
    wanted = {node: row for row, node in enumerate(dict.fromkeys(before_answer))}
    mask = torch.zeros(sees.shape, dtype=model.dtype).masked_fill(~sees, torch.finfo(model.dtype).min)
    inputs = {
        "input_ids": torch.tensor([[token for _, token in nodes]], device=model.device),
        "position_ids": (sees.sum(-1) - 1)[None].to(model.device),
        "attention_mask": mask[None, None].to(model.device),
        "logits_to_keep": torch.tensor(list(wanted), device=model.device),
    }
    rows = [0] * len(before_answer)
    return Pass(model, batch, inputs, (rows, [wanted[node] for node in before_answer]), (rows, before_answer))


def cheapest_pass(model: Any, batch: Sequence[Example], reach: int) -> Pass:
    """`reach` is the longest sequence for which the model's attention is plain and causal: see `packed_reach`."""
    fits = max(len(example.prompt) + len(example.answer) for example in batch) <= reach
    return (tree_pass if fits else padded_pass)(model, batch)
