"""Apply a LoRA adapter as a server does, and so that none of it is silently left out."""

import warnings
from pathlib import Path
from typing import Any

import torch

from unlearn_audit.backends.local import ADAPTER_FIX, loading
from unlearn_audit.errors import InputError


def attach_adapter(model: Any, folder: Path) -> Any:
    """Put the adapter's layers into `model`, beside its own weights. Returns peft's handle on them."""
    from peft import PeftConfig, PeftModel

    with loading("adapter", ADAPTER_FIX):
        config = PeftConfig.from_pretrained(str(folder))
        config.inference_mode = True
        adapted = PeftModel(model, config)
        _give_memory_to_offloaded(adapted)
        report = _load_weights(adapted, folder)
        # peft only warns of these, and goes on with a part of the adapter or none.
        if config.is_prompt_learning or report.unexpected_keys or report.missing_keys:
            raise InputError("The adapter does not fit the checkpoint.", fix=ADAPTER_FIX, place="model.adapter")
    return adapted.eval()


def can_merge(model: Any) -> bool:
    """Quantised weights would round most of an adapter away, and offloaded ones are read afresh at each pass."""
    from peft.tuners.tuners_utils import BaseTunerLayer

    ends = (model.get_input_embeddings(), model.get_output_embeddings())
    # Merged into one of two tied layers, it would change the other too.
    tied = any(isinstance(end, BaseTunerLayer) for end in ends) and ends[0].weight is ends[1].weight
    return not (tied or getattr(model, "is_quantized", False) or any(p.is_meta for p in model.parameters()))


def merges_exactly(model: Any) -> bool:
    """In 16 bits, much of a small update is lost when it is added to a weight."""
    return model.dtype == torch.float32 and can_merge(model)


def _give_memory_to_offloaded(adapted: Any) -> None:
    """peft puts an adapter's matrices where the layer's weight is, which for an offloaded layer is nowhere."""
    from peft.tuners.lora import LoraLayer

    for layer in adapted.modules():
        if isinstance(layer, LoraLayer) and layer.get_base_layer().weight.is_meta:
            for name in layer.adapter_layer_names:
                getattr(layer, name).to_empty(device=layer.get_base_layer()._hf_hook.execution_device)


def _load_weights(adapted: Any, folder: Path) -> Any:
    # If peft saw the placement, it would spread the model over the devices again, and fail.
    model = adapted.get_base_model()
    placement = vars(model).pop("hf_device_map", None)
    with warnings.catch_warnings(record=True, action="always") as warned:
        report = adapted.load_adapter(str(folder), "default", torch_device="cpu")
    if placement:
        model.hf_device_map = placement
    if any("to a meta parameter" in str(warning.message) for warning in warned):
        raise InputError(
            "The adapter replaces a whole layer, for which there is no room on the GPU.",
            fix="Free or add GPU memory, or merge the adapter into the checkpoint and name the result.",
            place="model.adapter",
        )
    return report
