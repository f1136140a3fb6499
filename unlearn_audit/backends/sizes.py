"""How much memory a model takes, worked out from its files' headers and its config. Nothing is loaded."""

import json
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

from unlearn_audit.backends.checkpoint import find_checkpoint
from unlearn_audit.schema.model import ModelSpec

VLLM_CONTEXT = 32_768
"""vLLM will not start unless a whole context fits in memory, and an audit has no use for a million tokens."""
_BATCH_TOKENS = 8192
_WORKING = 0.05
_FLOATS = ("F16", "BF16", "F32")
_LONGEST_HEADER = 100 << 20


@dataclass(frozen=True)
class ModelSize:
    weights: int
    cache: int
    """For keys and values, at the least."""

    @property
    def total(self) -> int:
        return round(self.weights * (1 + _WORKING)) + self.cache


def size_of(spec: ModelSpec, *, vllm: bool, gpu: bool, offline: bool) -> ModelSize:
    files = find_checkpoint(spec, offline=offline)
    config = files.read_json("config.json")
    config |= config.get("text_config") or {}
    width = _bytes_a_number(spec, config, vllm=vllm, gpu=gpu)
    stored: float = width
    if spec.engine.get("quantization") and "quantization_config" not in config:
        stored = 1 if "fp8" in str(spec.engine["quantization"]) else 0.5
    paths = (files.folder / path for path in files.paths if path.endswith((".safetensors", ".bin")))
    weights = sum(_loaded_size(path, stored) for path in paths)
    context = min(spec.context_length or VLLM_CONTEXT, _whole(config, "max_position_embeddings") or VLLM_CONTEXT)
    tokens = context if vllm else _BATCH_TOKENS
    return ModelSize(round(weights), tokens * _numbers_a_token(config) * width)


def _bytes_a_number(spec: ModelSpec, config: dict[str, Any], *, vllm: bool, gpu: bool) -> int:
    if spec.dtype != "auto":
        return 4 if spec.dtype == "float32" else 2
    # vLLM halves a float32 checkpoint, and transformers keeps it.
    return 4 if not gpu or (not vllm and (config.get("dtype") or config.get("torch_dtype")) == "float32") else 2


def _loaded_size(path: Path, width: float) -> float:
    try:
        with path.open("rb") as file:
            header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), _LONGEST_HEADER)))
        return sum(_tensor_size(tensor, width) for name, tensor in header.items() if name != "__metadata__")
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return path.stat().st_size if path.exists() else 0


def _tensor_size(tensor: dict[str, Any], width: float) -> float:
    """Floating-point tensors are cast as they load. Quantised ones stay as they are."""
    start, end = tensor["data_offsets"]
    return float(prod(tensor["shape"]) * width if tensor["dtype"] in _FLOATS else end - start)


def _numbers_a_token(config: dict[str, Any]) -> int:
    heads = _whole(config, "num_attention_heads") or 1
    head_size = _whole(config, "head_dim") or _whole(config, "hidden_size") // heads
    in_a_layer = _whole(config, "kv_lora_rank") or 2 * (_whole(config, "num_key_value_heads") or heads) * head_size
    return _whole(config, "num_hidden_layers") * in_a_layer


def _whole(config: dict[str, Any], key: str) -> int:
    return value if isinstance(value := config.get(key), int) else 0
