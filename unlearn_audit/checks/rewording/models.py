"""The two local models: one that puts like sentences close together, and one that says whether a text implies another.

Both run on the CPU, since the audited model may hold all of the GPU.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from unlearn_audit.backends.checkpoint import ModelFiles, find_checkpoint, root_digest
from unlearn_audit.backends.quiet import quiet_libraries
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.rewording import NamedModel, RewordingModels

Floats = NDArray[np.float32]

_BATCH = 16
_MOST_TOKENS = 256


class Meanings(Protocol):
    models: tuple[NamedModel, ...]

    def embed(self, texts: Sequence[str]) -> Floats:
        """A row of unit length for each."""

    def implies(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each pair, the probability that the first text implies the second."""


@lru_cache(maxsize=1)  # Many tickets may be certified in one process.
def open_meanings(names: RewordingModels) -> Meanings:
    """Raises InputError if either model cannot be had."""
    return LocalMeanings(_files(names.embedding, "embedding"), _files(names.entailment, "entailment"))


def _files(source: str, role: str) -> ModelFiles:
    """The hub is asked only for a model that this machine lacks."""
    spec = ModelSpec.model_construct(checkpoint=source)
    try:
        try:
            return find_checkpoint(spec, offline=True)
        except InputError:
            return find_checkpoint(spec)
    except InputError:
        fix = "Name a hub id that this machine can download, or a folder with safetensors weights."
        raise InputError(f"The {role} model was not found.", fix=fix, place=f"rewording.{role}") from None


class LocalMeanings:
    def __init__(self, embedding: ModelFiles, entailment: ModelFiles) -> None:
        quiet_libraries()
        from transformers import AutoModel, AutoModelForSequenceClassification

        self._embedder = _Encoder(AutoModel, embedding.folder, "embedding")
        self._classifier = _Encoder(AutoModelForSequenceClassification, entailment.folder, "entailment")
        labels = {label.lower(): index for index, label in self._classifier.model.config.id2label.items()}
        if "entailment" not in labels:
            fix = "Name a model that was trained for natural language inference."
            raise InputError("The model has no label `entailment`.", fix=fix, place="rewording.entailment")
        self._entailment = labels["entailment"]
        self.models = tuple(
            NamedModel(name=files.name, digest=root_digest(files.digests())) for files in (embedding, entailment)
        )

    def embed(self, texts: Sequence[str]) -> Floats:
        sums = self._embedder.run([(text,) for text in texts], _summed_over_tokens)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def implies(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return self._classifier.run(pairs, lambda output, _: output.logits.float().softmax(-1)[:, self._entailment])


def _summed_over_tokens(output: Any, mask: Any) -> Any:
    return (output.last_hidden_state.float() * mask[..., None]).sum(1)


class _Encoder:
    def __init__(self, loader: Any, folder: Path, role: str) -> None:
        import torch
        from transformers import AutoTokenizer

        # Three times as fast on a processor that has it, and far slower on one that has not.
        dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
            self.model = loader.from_pretrained(folder, dtype=dtype, local_files_only=True, trust_remote_code=False)
        except Exception as error:
            problem = f"The {role} model could not be loaded ({type(error).__name__})."
            raise InputError(problem, fix="Save or download it again.", place=f"rewording.{role}") from None

    def run(self, inputs: Sequence[tuple[str, ...]], read: Callable[[Any, Any], Any]) -> Floats:
        """Texts of like length go together, so that little is padding."""
        import torch

        order = sorted(range(len(inputs)), key=lambda index: sum(map(len, inputs[index])))
        rows = []
        for first in range(0, len(order), _BATCH):
            columns = map(list, zip(*(inputs[index] for index in order[first : first + _BATCH]), strict=True))
            batch = self._tokenizer(
                *columns, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
            )
            with torch.inference_mode():
                rows.append(read(self.model(**batch), batch["attention_mask"]).numpy())
        return np.concatenate(rows)[np.argsort(order)] if rows else np.zeros(0, np.float32)
