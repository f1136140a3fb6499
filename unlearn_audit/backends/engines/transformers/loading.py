"""Load weights so that none is silently left random, and an adapter so that none of it is silently left out."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from unlearn_audit.backends.local import ADAPTER_FIX, loading
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec


def load_model(folder: Path, spec: ModelSpec) -> Any:
    gpu = torch.cuda.is_available()
    fix = "Check that it is a whole causal language model that fits in memory. Its own code needs `trust_remote_code`."
    with loading("checkpoint", fix):
        model, report = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype="float32" if spec.dtype == "auto" and not gpu else spec.dtype,
            device_map=_device_map(folder, spec) if gpu else None,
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
    return model.eval()


def apply_adapter(model: Any, folder: Path) -> Any:
    from peft import PeftConfig, PeftModel

    with loading("adapter", ADAPTER_FIX):
        config = PeftConfig.from_pretrained(str(folder))
        config.inference_mode = True
        adapted = PeftModel(model, config)
        report = adapted.load_adapter(str(folder), "default", torch_device="cpu")
        # peft only warns of these, and goes on with a part of the adapter or none.
        if config.is_prompt_learning or report.unexpected_keys or report.missing_keys:
            raise InputError("The adapter does not fit the checkpoint.", fix=ADAPTER_FIX, place="model.adapter")
        # Merging into quantised weights would round most of the adapter away.
        quantised = getattr(model, "is_quantized", False)
        return (adapted.get_base_model() if quantised else adapted.merge_and_unload(safe_merge=True)).eval()


def _device_map(folder: Path, spec: ModelSpec) -> str:
    """`auto` spreads even a small model over every GPU, and packed attention needs it on one."""
    size = sum(path.stat().st_size for path in folder.iterdir()) * (2 if spec.dtype == "float32" else 1)
    return "cuda:0" if size < 0.7 * torch.cuda.mem_get_info(0)[0] else "auto"


def _layer_stacks(names: Iterable[str]) -> set[str]:
    return {match[1] for name in names if (match := re.fullmatch(r"(.+?)\.\d+\..*weight", name))}
