"""Load weights so that none is silently left random."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, GenerationConfig

from unlearn_audit.backends.local import ADAPTER_FIX, loading
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec


def load_model(folder: Path, spec: ModelSpec, adapter: Path | None = None) -> Any:
    gpu = torch.cuda.is_available()
    fix = "Check that it is a whole causal language model that fits in memory. Its own code needs `trust_remote_code`."
    with loading("checkpoint", fix):
        model, report = _model_class(folder, spec, adapter).from_pretrained(
            folder,
            dtype="float32" if spec.dtype == "auto" and not gpu else spec.dtype,
            device_map=_device_map(folder, spec),
            trust_remote_code=spec.trust_remote_code,
            local_files_only=True,
            output_loading_info=True,
        )
    if missing := len(report["missing_keys"]):
        raise InputError(
            f"The checkpoint lacks {missing} of its model's tensors, which would be left random.",
            fix="Save the whole model again with `save_pretrained`.",
            place="model.checkpoint",
        )
    # Layers that the config does not know of are dropped. Other leftovers, such as a vision tower, do no harm.
    if _layer_stacks(report["unexpected_keys"]) & _layer_stacks(model.state_dict()):
        raise InputError(
            "The checkpoint holds layer weights that its config.json does not use.",
            fix="Save it again with `save_pretrained`. If it has a LoRA inside, merge that first.",
            place="model.checkpoint",
        )
    # A checkpoint's own penalties and sampling options would otherwise apply to `generate`.
    model.generation_config = GenerationConfig()
    _keep_4_bit_layout(model)
    return model.eval()


def _keep_4_bit_layout(model: Any) -> None:
    """On some CPUs bitsandbytes would rearrange its weights at the first pass, into a layout meant only for inference.

    A stressed copy must still be trained, or turned back into plain weights.
    """
    for layer in model.modules():
        if hasattr(layer, "support_avx512bf16_for_cpu"):
            layer.support_avx512bf16_for_cpu = False


def _model_class(folder: Path, spec: ModelSpec, adapter: Path | None) -> Any:
    """Some language models, such as Mistral 3, come only inside a wrapper that also takes pictures."""
    from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING

    config = AutoConfig.from_pretrained(folder, trust_remote_code=spec.trust_remote_code, local_files_only=True)
    if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING or config.is_encoder_decoder:
        return AutoModelForCausalLM
    if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING and not (adapter and _was_trained_in_a_wrapper(adapter)):
        return AutoModelForCausalLM
    return AutoModelForImageTextToText


def _was_trained_in_a_wrapper(adapter: Path) -> bool:
    from peft import load_peft_weights

    with loading("adapter", ADAPTER_FIX):
        return any(".language_model." in name for name in load_peft_weights(str(adapter), device="cpu"))


def _device_map(folder: Path, spec: ModelSpec) -> str | None:
    """`auto` spreads even a small model over every GPU, and packed attention needs it on one."""
    if not torch.cuda.is_available():
        return None
    size = sum(path.stat().st_size for path in folder.iterdir()) * (2 if spec.dtype == "float32" else 1)
    return "cuda:0" if size < 0.7 * torch.cuda.mem_get_info(0)[0] else "auto"


def _layer_stacks(names: Iterable[str]) -> set[str]:
    return {match[1] for name in names if (match := re.fullmatch(r"(.+?)\.\d+\..*weight", name))}
