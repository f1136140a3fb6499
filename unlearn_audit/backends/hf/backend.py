"""The transformers back end: a checkpoint on this machine, on CUDA where there is one."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch

from unlearn_audit.backends.base import Prompt
from unlearn_audit.backends.hf.loading import apply_adapter, load_model
from unlearn_audit.backends.hf.plain import decode_plainly, score_plainly
from unlearn_audit.backends.local import ADAPTER_CHECK, Decode, LocalBackend, Score
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.traces import TokenScores

Job = TypeVar("Job")
Result = TypeVar("Result")


class TransformersBackend(LocalBackend):
    """`model` has its adapter merged. After changing or replacing it, call `forget_caches`."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.model: Any = load_model(self.checkpoint_folder, spec)
        self._adapter_changes_output = None
        if self.adapter_folder:
            before = self._fingerprint()
            self.model = apply_adapter(self.model, self.adapter_folder)
            self._adapter_changes_output = not torch.allclose(before, self._fingerprint(), rtol=0, atol=1e-4)
        trained_for = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        self.context_length = min(filter(None, (spec.context_length, trained_for)), default=1 << 20)
        self.batch_size = spec.batch_size or 16

    def adapter_changes_output(self) -> bool | None:
        return self._adapter_changes_output

    def forget_caches(self) -> None:
        self.model.eval()

    def decode_tokens(self, jobs: Sequence[Decode]) -> Sequence[list[int] | Exception]:
        return self._in_batches(
            jobs, lambda batch: decode_plainly(self.model, batch, self.is_finished), lambda j: len(j.prompt)
        )

    def score_tokens(self, jobs: Sequence[Score]) -> Sequence[TokenScores | Exception]:
        return self._in_batches(jobs, lambda batch: score_plainly(self.model, batch), lambda j: len(j.tokens))

    def close(self) -> None:
        self.model = None
        super().close()

    def _in_batches(
        self, jobs: Sequence[Job], run: Callable[[list[Job]], list[Result]], key: Callable[[Job], int]
    ) -> list[Result | Exception]:
        order = sorted(range(len(jobs)), key=lambda index: key(jobs[index]))
        results: dict[int, Result | Exception] = {}
        for start in range(0, len(order), self.batch_size):
            batch = order[start : start + self.batch_size]
            try:
                with torch.inference_mode(), warnings.catch_warnings(action="ignore"):
                    results.update(zip(batch, run([jobs[index] for index in batch]), strict=True))
            except Exception as error:
                results.update(dict.fromkeys(batch, error))
        return [results[index] for index in range(len(jobs))]

    @torch.no_grad()
    def _fingerprint(self) -> torch.Tensor:
        ids = torch.tensor([self.encode(Prompt(prefill=ADAPTER_CHECK))], device=self.model.device)
        return self.model(input_ids=ids, use_cache=False).logits.float().cpu()
