"""Run a transformers model on packed tokens. The model is left as it was found, so that it can still be trained."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any

import torch

from unlearn_audit.backends.engines.transformers.attention import IMPLEMENTATION, Attend
from unlearn_audit.backends.engines.transformers.fused import FusedModel, can_be_fused
from unlearn_audit.backends.engines.transformers.plain import rope_switch
from unlearn_audit.backends.engines.transformers.prefixes import PrefixCache, allocate
from unlearn_audit.backends.engines.transformers.products import Product, free_memory, replaceable_linears

ARCHITECTURES = (
    "gemma",
    "granite",
    "llama",
    "mistral",
    "mixtral",
    "olmo2",
    "phi3",
    "qwen2",
    "qwen3",
    "qwen3_moe",
    "smollm3",
)
"""Their attention is plain causal softmax, and nothing else mixes tokens. A test compares each with `generate`."""

_MOST_CPU_BYTES = 3 << 29


def packed_reach(model: Any) -> int:
    """The longest sequence that packed attention gets right on this model. 0 if it does not apply."""
    config = model.config
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")
    if (
        config.model_type not in ARCHITECTURES
        or not type(model).__module__.startswith("transformers.models.")
        # With the other kinds, earlier keys change as the sequence grows. So they do with LongRoPE, past its switch.
        or rope not in ("default", "linear", "llama3", "yarn", "longrope")
        or getattr(config, "use_bidirectional_attention", False)
        or len({parameter.device for parameter in model.parameters()}) > 1
    ):
        return 0
    return min(int(getattr(config, "sliding_window", None) or config.max_position_embeddings), rope_switch(model))


class PackedModel:
    def __init__(self, model: Any) -> None:
        config = model.config
        self.model, self.device, self.dtype = model, model.device, model.dtype
        self.layers, self.key_heads = config.num_hidden_layers, config.num_key_value_heads
        self.head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        linears = replaceable_linears(model)
        self.fused = FusedModel(model) if can_be_fused(model, linears) else None
        self._linears = {} if self.fused else {module: Product(module.weight, module.bias) for module in linears}
        gpu = self.device.type == "cuda"
        budget = torch.cuda.mem_get_info(self.device)[0] // 4 if gpu else min(free_memory() // 6, _MOST_CPU_BYTES)
        self.cache = PrefixCache(budget)
        self.batch_tokens = budget // (self.layers * 2 * self.key_heads * self.head_size * self.dtype.itemsize)
        """How many tokens' keys and values a batch may hold."""
        self.pass_tokens = 2048 if gpu else 512
        """A CPU is at its best while a pass's activations fit its cache."""
        self._room = allocate([0 if gpu else budget // self.dtype.itemsize], self.dtype, self.device)

    def scratch(self, shape: Sequence[int]) -> torch.Tensor:
        """Uninitialised, and good until the next call. On a CPU, the first use of fresh memory is slow."""
        if prod(shape) > len(self._room):
            return allocate(shape, self.dtype, self.device)
        return self._room[: prod(shape)].view(*shape)

    @contextmanager
    def running(self) -> Iterator[None]:
        config, before = self.model.config, self.model.config._attn_implementation
        config._attn_implementation = IMPLEMENTATION
        for module, forward in self._linears.items():
            module.forward = forward
        try:
            yield
        finally:
            config._attn_implementation = before
            for module in self._linears:
                del module.forward

    def forward(self, tokens: str, positions: Sequence[int], wanted: Sequence[int], attend: Attend) -> torch.Tensor:
        """The logits after the tokens at the `wanted` indices."""
        ids, places = self.tensor(list(map(ord, tokens))), self.tensor(positions)
        if self.fused:
            return self.fused.forward(ids, places, self.tensor(wanted), attend)
        inputs = {"input_ids": ids[None], "position_ids": places[None], "use_cache": False, "attend": attend}
        if not wanted:
            self.model.base_model(**inputs)
            return torch.empty(0, 1)
        return self.model(**inputs, logits_to_keep=self.tensor(wanted)).logits[0]

    def tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)
