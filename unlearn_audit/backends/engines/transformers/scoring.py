"""Likelihoods on packed passes. Sequences are merged into a tree of tokens, so all that they share is computed once."""

from collections.abc import Mapping, Sequence

import torch

from unlearn_audit.backends.chat import shared_length
from unlearn_audit.backends.engines.transformers.attention import (
    SharedHeads,
    additive_mask,
    by_key_head,
    partial_attention,
)
from unlearn_audit.backends.engines.transformers.batch import compute_heads
from unlearn_audit.backends.engines.transformers.packed import PackedModel
from unlearn_audit.backends.engines.transformers.prefixes import as_text
from unlearn_audit.backends.engines.transformers.tokens import token_scores
from unlearn_audit.backends.local import Score
from unlearn_audit.schema.traces import TokenScores


def score_packed(model: PackedModel, jobs: Sequence[Score], heads: Sequence[str]) -> list[TokenScores]:
    """The jobs come sorted by head and then by tokens, so each shares the most with the one before it."""
    head_kv = compute_heads(model, heads)
    scores: list[TokenScores] = []
    tree = _TokenTree()
    for job, head in zip(jobs, heads, strict=True):
        # Attention within a tree is dense, so trees are kept small.
        if len(tree.tokens) >= model.pass_tokens // 2:
            scores += tree.score(model, head_kv)
            tree = _TokenTree()
        tree.add(job, head)
    return scores + tree.score(model, head_kv)


class _TokenTree:
    """Nodes are in depth-first order, so a node's descendants are those from it up to its `last`."""

    def __init__(self) -> None:
        self.tokens = ""
        self.positions: list[int] = []
        self.last: list[int] = []
        self.runs: list[tuple[str, int]] = []
        self.jobs: list[tuple[Score, list[int]]] = []
        self.path: list[int] = []
        self.previous = ("", "")

    def add(self, job: Score, head: str) -> None:
        own = as_text(job.tokens[len(head) : -1])
        shared = shared_length(own, self.previous[1]) if head == self.previous[0] else 0
        self.path[shared:] = range(len(self.tokens), len(self.tokens) + len(own) - shared)
        self.tokens += own[shared:]
        self.positions += range(len(head) + shared, len(head) + len(own))
        self.last += self.path[shared:]
        for node in self.path:
            self.last[node] = max(self.last[node], self.path[-1])
        self.runs.append((head, len(own) - shared))
        self.jobs.append((job, self.path[job.start - 1 - len(head) :]))
        self.previous = head, own

    def score(self, model: PackedModel, head_kv: Mapping[str, torch.Tensor]) -> list[TokenScores]:
        node = torch.arange(len(self.tokens), device=model.device)
        mask = additive_mask((node <= node[:, None]) & (node[:, None] <= model.tensor(self.last)), model.dtype)
        heads = SharedHeads(head_kv, self.runs)

        def attend(
            layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
        ) -> torch.Tensor:
            query = by_key_head(query, len(key))
            # The queries of one key-value head stand in for a batch, which shares its keys without a copy.
            key, value = (part.expand(query.shape[2], -1, -1, -1) for part in (key, value))
            output, denominator = partial_attention(query.permute(2, 0, 1, 3), key, value, mask, scale)
            return heads.blend(layer, query, output.permute(1, 2, 0, 3), denominator.permute(1, 2, 0), scale)

        wanted = sorted({node for _, nodes in self.jobs for node in nodes})
        row_of = {node: row for row, node in enumerate(wanted)}
        return token_scores(
            model.forward(self.tokens, self.positions, wanted, attend),
            [[row_of[node] for node in nodes] for _, nodes in self.jobs],
            [job.tokens[job.start :] for job, _ in self.jobs],
            [job.detail for job, _ in self.jobs],
        )
