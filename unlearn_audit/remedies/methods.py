"""The names of the ways to unlearn. They stand apart so that `--help` need not import torch."""

from typing import Literal, get_args

Method = Literal["npo", "simnpo", "gradient-difference", "refusal", "false-values", "undial", "rmu"]
METHODS: tuple[Method, ...] = get_args(Method)
