"""Matrix products on a CPU. oneDNN on weights laid out in advance is over twice as fast as torch's default."""

from typing import Any

import psutil
import torch

_ONEDNN = torch.ops.mkldnn


class Product:
    """A linear layer, for the price of a second copy of its weights. What follows it is done in the same call."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        self._weight, self._bias = _ONEDNN._reorder_linear_weight(weight.detach(), 64), bias

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        return _ONEDNN._linear_pointwise.default(inputs, self._weight, self._bias, "none", [], "")

    def silu(self, inputs: torch.Tensor) -> torch.Tensor:
        return _ONEDNN._linear_pointwise.default(inputs, self._weight, self._bias, "swish", [], "")

    def times(self, inputs: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
        return _ONEDNN._linear_pointwise.binary(inputs, other, self._weight, self._bias, "mul")

    def plus(self, inputs: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
        return _ONEDNN._linear_pointwise.binary(inputs, other, self._weight, self._bias, "add")


def replaceable_linears(model: Any) -> list[torch.nn.Linear]:
    """The layers that a `Product` can stand in for. None, if there is no room for their copies."""
    linears = [
        module
        for module in model.modules()
        if type(module) is torch.nn.Linear
        and type(module.weight) is torch.nn.Parameter
        and "forward" not in vars(module)
        and (module.weight.device.type, module.weight.dtype) == ("cpu", torch.float32)
    ]
    x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return linears if x86 and sum(module.weight.nbytes for module in linears) <= free_memory() // 3 else []


def free_memory() -> int:
    return int(psutil.virtual_memory().available)
