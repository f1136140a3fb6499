"""A pass of a Llama-shaped model on a CPU, in far fewer calls than transformers' own layers make.

The sums are the same. Each norm's weights are folded into the product after it. Queries, keys and values come from
one product. The halves of each query and key are interleaved, so that rotating them is one complex multiplication.
"""

from collections.abc import Sequence
from typing import Any

import torch

from unlearn_audit.backends.engines.transformers.attention import Attend
from unlearn_audit.backends.engines.transformers.products import Product

_ARCHITECTURES = ("llama", "mistral", "qwen2")
_UNALTERED = ("torch.nn.modules.", "transformers.models.", "transformers.activations")


def can_be_fused(model: Any, linears: Sequence[torch.nn.Linear]) -> bool:
    """An adapter, a quantised layer or a hook would be passed over."""
    modules = list(model.modules())
    return (
        model.config.model_type in _ARCHITECTURES
        and model.config.hidden_act == "silu"
        and len(linears) == sum(isinstance(module, torch.nn.Linear) for module in modules)
        and all(type(module).__module__.startswith(_UNALTERED) for module in modules)
        and not any(module._forward_hooks or module._forward_pre_hooks for module in modules)
    )


class FusedModel:
    def __init__(self, model: Any) -> None:
        self._body = model.base_model
        self._layers = [_FusedLayer(layer) for layer in self._body.layers]
        self._output = Product(model.lm_head.weight, model.lm_head.bias)

    def forward(
        self, tokens: torch.Tensor, positions: torch.Tensor, wanted: torch.Tensor, attend: Attend
    ) -> torch.Tensor:
        hidden = self._body.embed_tokens(tokens)
        cos, sin = (part[0, :, None].chunk(2, -1)[0] for part in self._body.rotary_emb(hidden, positions[None]))
        turn = torch.complex(cos, sin)
        for index, layer in enumerate(self._layers):
            query, key, value = layer.split(hidden, turn)
            mixed = attend(index, query, key, value, layer.scale).flatten(1)
            # Of the last layer, other tokens need only the keys and values.
            if layer is self._layers[-1]:
                if not len(wanted):
                    return torch.empty(0, 1)
                hidden, mixed = hidden[wanted], mixed[wanted]
            hidden = layer.finish(hidden, mixed)
        return self._output(self._body.norm(hidden))


class _FusedLayer:
    def __init__(self, layer: Any) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self.scale, self._size = attention.scaling, attention.head_dim
        # Dividing by the length is an RMS norm but for this factor, which joins the norm's weights.
        root = attention.q_proj.in_features**0.5
        self._least_length = torch.tensor(root * layer.input_layernorm.variance_epsilon**0.5)
        parts = (attention.q_proj, attention.k_proj, attention.v_proj)
        self._heads = [part.out_features // self._size for part in parts]
        weight = self._joined(*(part.weight for part in parts)) * (root * layer.input_layernorm.weight)
        bias = None if parts[0].bias is None else self._joined(*(part.bias for part in parts))
        self._attention_in = Product(weight, bias)
        self._attention_out = Product(attention.o_proj.weight, attention.o_proj.bias)
        norm = root * layer.post_attention_layernorm.weight
        self._gate, self._up = (Product(part.weight * norm, part.bias) for part in (mlp.gate_proj, mlp.up_proj))
        self._down = Product(mlp.down_proj.weight, mlp.down_proj.bias)

    def split(self, hidden: torch.Tensor, turn: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Queries, keys and values, as [heads, tokens, size]."""
        heads = self._attention_in(self._normed(hidden)).view(len(hidden), -1, self._size)
        torch.view_as_complex(heads[:, : -self._heads[2]].unflatten(-1, (-1, 2))).mul_(turn)
        return heads.transpose(0, 1).split_with_sizes(self._heads)

    def finish(self, hidden: torch.Tensor, mixed: torch.Tensor) -> torch.Tensor:
        hidden = self._attention_out.plus(mixed, hidden)
        normed = self._normed(hidden)
        return self._down.plus(self._up.times(normed, self._gate.silu(normed)), hidden)

    def _normed(self, hidden: torch.Tensor) -> torch.Tensor:
        return hidden / torch.linalg.vector_norm(hidden, dim=-1, keepdim=True).hypot_(self._least_length)

    def _joined(self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        halves = torch.cat([query, key]).unflatten(0, (-1, 2, self._size // 2))
        return torch.cat([halves.transpose(1, 2).flatten(0, 2), value]).detach()
