"""Keep the model libraries from reporting home, and from printing: their messages may quote a prompt."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_SETTINGS = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "critical",
    "TRANSFORMERS_VERBOSITY": "critical",
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_LOGGING_LEVEL": "CRITICAL",
    "RAY_USAGE_STATS_ENABLED": "0",
}


def quiet_libraries() -> None:
    os.environ.update(_SETTINGS)
    # Otherwise transformers downloads code for a GPU from the hub, and runs it in place of the model's own layers.
    os.environ.setdefault("USE_HUB_KERNELS", "NO")
    for library in ("accelerate", "bitsandbytes"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    # A library that is already imported has read the environment.
    if "huggingface_hub" in sys.modules:
        from huggingface_hub import constants, utils

        constants.HF_HUB_DISABLE_TELEMETRY = True
        utils.logging.set_verbosity(utils.logging.CRITICAL)
        utils.disable_progress_bars()
    if "transformers" in sys.modules:
        from transformers.utils import logging as theirs

        theirs.set_verbosity(theirs.CRITICAL)
        theirs.disable_progress_bar()


@contextmanager
def silent_children() -> Iterator[None]:
    """Processes started in this block have no standard error, for as long as they live."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
