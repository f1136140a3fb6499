"""Attention for many sequences packed into one row of tokens, with no padding outside this file.

Each token attends to its sequence's own keys, and apart from that to the head that it shares with other sequences,
which is held once. The two results are blended by their softmax denominators, which is exact.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from transformers import AttentionInterface

IMPLEMENTATION = "unlearn_audit_packed"

Attend = Callable[[int, torch.Tensor, torch.Tensor, torch.Tensor, float], torch.Tensor]
"""Takes the layer; queries, keys and values as [heads, tokens, size]; and the scale. Gives [tokens, heads, size]."""


def _packed_attention(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    _mask: None,
    *,
    attend: Attend,
    scaling: float | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    return attend(module.layer_idx, query[0], key[0], value[0], scale)[None], None


AttentionInterface.register(IMPLEMENTATION, _packed_attention)


def partial_attention(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor | None, scale: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """The output and the log of the softmax denominator. `mask` is added to the scores."""
    if query.device.type != "cpu":
        return portable_attention(query, key, value, mask, scale)
    output, denominator = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(
        query, key, value, attn_mask=mask, scale=scale
    )
    return output, denominator


def portable_attention(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor | None, scale: float
) -> tuple[torch.Tensor, torch.Tensor]:
    scores = ((query * scale) @ key.transpose(-1, -2)).float()
    if mask is not None:
        scores += mask
    denominator = scores.logsumexp(-1)
    return scores.sub_(denominator[..., None]).exp_().to(value.dtype) @ value, denominator


def additive_mask(visible: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return torch.zeros_like(visible, dtype=dtype).masked_fill_(~visible, -torch.inf)


class SharedHeads:
    """The heads of one forward pass. Tokens with the same head lie next to each other."""

    def __init__(self, heads: Mapping[str, torch.Tensor], runs: Sequence[tuple[str, int]]) -> None:
        """`runs` gives each packed sequence's head and its number of tokens."""
        spans: dict[str, slice] = {}
        end = 0
        for head, count in runs:
            spans[head] = slice(spans[head].start if head in spans else end, end + count)
            end += count
        self._spans = [(span, heads[head]) for head, span in spans.items() if head]

    def blend(
        self, layer: int, query: torch.Tensor, output: torch.Tensor, denominator: torch.Tensor, scale: float
    ) -> torch.Tensor:
        """`query` and `output` are [key-value heads, tokens, queries a key-value head, size]."""
        for span, kv in self._spans:
            part = query[:, span]
            shared, weight = partial_attention(part.flatten(1, 2)[None], kv[layer, :1], kv[layer, 1:], None, scale)
            share = torch.sigmoid(weight.reshape(part.shape[:3]) - denominator[:, span]).to(output.dtype)
            output[:, span].lerp_(shared.reshape(part.shape), share[..., None])
        return output.transpose(0, 1).flatten(1, 2)


def by_key_head(query: torch.Tensor, key_heads: int) -> torch.Tensor:
    """Group the queries that read the same keys, so that keys are never repeated for them."""
    return query.unflatten(0, (key_heads, -1)).transpose(1, 2).contiguous()
