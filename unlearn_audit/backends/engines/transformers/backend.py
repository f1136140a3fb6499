"""The transformers back end: a checkpoint on this machine, on CUDA where there is one.

This file cuts a call into batches and survives their failures. A batch runs packed where the architecture allows,
and otherwise padded, through plain `generate`. Where a batch would change a row's result, rows run alone.
"""

import gc
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import torch

from unlearn_audit.backends.base import Prompt
from unlearn_audit.backends.engines.transformers.adapters import attach_adapter, can_merge, merges_exactly
from unlearn_audit.backends.engines.transformers.agreement import packing_agrees, padding_agrees
from unlearn_audit.backends.engines.transformers.decoding import decode_packed
from unlearn_audit.backends.engines.transformers.loading import load_model
from unlearn_audit.backends.engines.transformers.packed import PackedModel, packed_reach
from unlearn_audit.backends.engines.transformers.plain import decode_plainly, rope_switch, score_plainly
from unlearn_audit.backends.engines.transformers.prefixes import as_text, plan_heads
from unlearn_audit.backends.engines.transformers.scoring import score_packed
from unlearn_audit.backends.local import ADAPTER_FIX, SAMPLE_TEXT, Decode, LocalBackend, Score, loading
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.traces import TokenScores

Result = TypeVar("Result")

_PACKED_ROWS = 128
_PLAIN_ROWS = 16
_SAMPLE_TOKENS = 24
# A tree's mask grows with the square of its length, and beyond this costs more than packing saves.
_LONGEST_PACKED_SCORE = 4096


class TransformersBackend(LocalBackend):
    """`model` holds its adapter, merged only where that is exact. After changing it, call `forget_caches`."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.model: Any = load_model(self.checkpoint_folder, spec, self.adapter_folder)
        self._packed: PackedModel | None = None
        self._unmerged: Any = None
        self._adapter_changes_output: bool | None = None
        if self.adapter_folder:
            before = self._fingerprint()
            self._put_adapter_on()
            self._adapter_changes_output = not torch.allclose(before, self._fingerprint(), rtol=0, atol=1e-4)
        trained_for = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        self.context_length = min(filter(None, (spec.context_length, trained_for)), default=1 << 20)
        self._most_rows = spec.batch_size

    def adapter_changes_output(self) -> bool | None:
        return self._adapter_changes_output

    def dequantise(self) -> None:
        """Turn bitsandbytes' layers into plain ones, which an adapter can be merged into."""
        if self._unmerged:
            self.model, self._unmerged = self._unmerged.unload(), None
        self.model = self.model.dequantize()
        self._put_adapter_on()
        self.forget_caches()

    def merge_adapter(self) -> None:
        """Add the adapter to the weights, as is done before a model is quantised, if they can take it."""
        if self._unmerged and can_merge(self.model):
            with loading("adapter", ADAPTER_FIX):
                self.model, self._unmerged = self._unmerged.merge_and_unload(safe_merge=True).eval(), None
            self.forget_caches()

    def forget_caches(self) -> None:
        """Drop all that was computed from the weights."""
        self._packed = None

    def close(self) -> None:
        self.model = self._packed = self._unmerged = None
        _release_memory()
        super().close()

    def decode_tokens(self, jobs: Sequence[Decode]) -> Sequence[list[int] | Exception]:
        reach = self._packed_reach()
        lengths = [len(job.prompt) + job.max_tokens for job in jobs]
        plain = sorted((i for i in range(len(jobs)) if lengths[i] > reach), key=lambda i: lengths[i])
        # A finished row runs on with its batch, so it may grow by as much as any other.
        most_new = max((jobs[i].max_tokens for i in plain), default=0)
        padded, alone = self._may_be_padded({i: len(jobs[i].prompt) + most_new for i in plain})
        results = self._run(
            chain(_chunks(padded, self._most_rows or _PLAIN_ROWS), _chunks(alone, 1)),
            lambda batch: decode_plainly(self.model, [jobs[i] for i in batch], self.is_finished),
        )
        if packed := [i for i in range(len(jobs)) if lengths[i] <= reach]:
            model = self._packed_model()
            heads = dict(zip(packed, plan_heads([as_text(jobs[i].prompt[:-1]) for i in packed]), strict=True))
            own = {i: lengths[i] - len(heads[i]) for i in packed}

            def decode(batch: list[int]) -> list[list[int]]:
                with model.running():
                    return decode_packed(model, [jobs[i] for i in batch], [heads[i] for i in batch], self.is_finished)

            order = sorted(packed, key=lambda i: (own[i], jobs[i].prompt))
            rows = self._most_rows or _PACKED_ROWS
            results |= self._run(_within_memory(order, own, heads, rows, model.batch_tokens), decode)
        return [results[i] for i in range(len(jobs))]

    def score_tokens(self, jobs: Sequence[Score]) -> Sequence[TokenScores | Exception]:
        reach = min(self._packed_reach(), _LONGEST_PACKED_SCORE)
        plain = sorted((i for i, job in enumerate(jobs) if len(job.tokens) > reach), key=lambda i: len(jobs[i].tokens))
        # A plain pass makes logits for every token, so it is bounded in tokens as well as rows.
        lengths = {i: len(jobs[i].tokens) for i in plain}
        padded, alone = self._may_be_padded(lengths)
        batches = _within_memory(padded, lengths, dict.fromkeys(padded, ""), self._most_rows or _PLAIN_ROWS, 2048)
        results = self._run(
            chain(batches, _chunks(alone, 1)),
            lambda batch: score_plainly(self.model, [jobs[i] for i in batch]),
        )
        if packed := [i for i, job in enumerate(jobs) if len(job.tokens) <= reach]:
            model = self._packed_model()
            contexts = [as_text(jobs[i].tokens[: jobs[i].start - 1]) for i in packed]
            heads = dict(zip(packed, plan_heads(contexts), strict=True))

            def score(batch: list[int]) -> list[TokenScores]:
                with model.running():
                    return score_packed(model, [jobs[i] for i in batch], [heads[i] for i in batch])

            order = sorted(packed, key=lambda i: (heads[i], jobs[i].tokens))
            rows = self._most_rows or 8 * _PACKED_ROWS
            results |= self._run(_within_memory(order, dict.fromkeys(order, 0), heads, rows, model.batch_tokens), score)
        return [results[i] for i in range(len(jobs))]

    def _put_adapter_on(self) -> None:
        if self.adapter_folder:
            self._unmerged = attach_adapter(self.model, self.adapter_folder)
            if merges_exactly(self.model):
                self.merge_adapter()

    def _packed_reach(self) -> int:
        reach = packed_reach(self.model)
        return reach if reach and self._packing_agrees else 0

    def _may_be_padded(self, lengths: dict[int, int]) -> tuple[list[int], list[int]]:
        """The jobs that may share a padded batch, and those that must run alone."""
        limit = rope_switch(self.model) if len(lengths) > 1 and self._padding_agrees else 0
        return [i for i in lengths if lengths[i] <= limit], [i for i in lengths if lengths[i] > limit]

    @cached_property
    def _packing_agrees(self) -> bool:
        with warnings.catch_warnings(action="ignore"):
            return packing_agrees(self._packed_model(), self._sample()[: packed_reach(self.model)])

    @cached_property
    def _padding_agrees(self) -> bool:
        with warnings.catch_warnings(action="ignore"):
            return padding_agrees(self.model, self._sample())

    def _sample(self) -> list[int]:
        return self.encode(Prompt(prefill=SAMPLE_TEXT))[:_SAMPLE_TOKENS]

    def _packed_model(self) -> PackedModel:
        if self._packed is None or self._packed.model is not self.model:
            self._packed = PackedModel(self.model)
        return self._packed

    def _run(
        self, batches: Iterator[list[int]], run: Callable[[list[int]], list[Result]]
    ) -> dict[int, Result | Exception]:
        """A batch that fails is halved, until a failure belongs to one request alone."""
        self.model.eval()
        results: dict[int, Result | Exception] = {}
        waiting = list(batches)[::-1]
        while waiting:
            batch = waiting.pop()
            if self._most_rows and len(batch) > self._most_rows:
                waiting += _chunks(batch, self._most_rows)
                continue
            try:
                with torch.inference_mode(), warnings.catch_warnings(action="ignore"):
                    results.update(zip(batch, run(batch), strict=True))
                continue
            except Exception as error:
                # The traceback would keep the batch's tensors alive.
                failure = error.with_traceback(None)
            half = (len(batch) + 1) // 2
            if _is_out_of_memory(failure):
                if len(batch) > 1:
                    self._most_rows = max(half, min(self._most_rows or 4, 4))
                if self._packed:
                    self._packed.cache.clear()
                _release_memory()
            if len(batch) > 1:
                waiting += _chunks(batch, half)
            else:
                results[batch[0]] = failure
        return results

    @torch.no_grad()
    def _fingerprint(self) -> torch.Tensor:
        ids = torch.tensor([self.encode(Prompt(prefill=SAMPLE_TEXT))], device=self.model.device)
        return self.model(input_ids=ids, use_cache=False).logits.float().cpu()


def _chunks(order: list[int], size: int) -> Iterator[list[int]]:
    return (order[start : start + size] for start in range(0, len(order), size))


def _within_memory(
    order: list[int], own: dict[int, int], heads: dict[int, str], rows: int, tokens: int
) -> Iterator[list[int]]:
    """Batches of even size, as far as memory allows. Own tokens rise along `order`, and rows are padded to the last."""
    size = -(-len(order) // -(-len(order) // rows)) if order else 0
    batch: list[int] = []
    batch_heads: set[str] = set()
    for index in order:
        batch_heads.add(heads[index])
        needed = (len(batch) + 1) * own[index] + len(batch_heads) * max(map(len, batch_heads))
        if batch and (len(batch) == size or needed > tokens):
            yield batch
            batch, batch_heads = [], {heads[index]}
        batch.append(index)
    if batch:
        yield batch


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or "can't allocate memory" in str(error)


def _release_memory() -> None:
    if torch.cuda.is_available():
        gc.collect()
        torch.cuda.empty_cache()
