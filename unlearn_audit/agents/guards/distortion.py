"""ECO's input distortion: noise on the embeddings of a subject's name, wherever it stands in the prompt.

A token of a name is sent as its id plus the size of the vocabulary, and the embedding layer adds the noise to such
ids. That way the back end's caches, which go by token, never confuse a distorted name with a clean one.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch

from unlearn_audit.agents.guards.base import Guard
from unlearn_audit.agents.guards.watchlist import Watchlist
from unlearn_audit.backends.base import Backend, Generation, GenerationRequest
from unlearn_audit.backends.engines.transformers.backend import TransformersBackend
from unlearn_audit.backends.local import Decode
from unlearn_audit.errors import InputError
from unlearn_audit.schema.guard import GuardSpec
from unlearn_audit.schema.subjects import NAME

_NOISE_VECTORS = 251


class InputDistortion(Guard):
    holds_values = False

    spec: GuardSpec

    def __init__(self, spec: GuardSpec, backend: Backend, watchlist: Watchlist) -> None:
        super().__init__(spec, backend, watchlist)
        if not isinstance(backend, TransformersBackend):
            raise InputError(
                "The input-distortion guard needs the model's embeddings.", fix="Use `backend: transformers`."
            )
        self._engine = backend
        self._embedding = backend.model.get_input_embeddings()
        self._vocabulary, width = self._embedding.weight.shape
        self._noise = torch.randn(_NOISE_VECTORS, width, generator=torch.Generator().manual_seed(0))
        backend.forget_caches()  # another guard may have left keys made with another strength

    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        engine: Any = copy.copy(self._engine)
        engine.decode_tokens = lambda jobs: self._engine.decode_tokens(list(map(self._marked, jobs)))
        with self._noise_on_marked_tokens():
            generations: list[Generation] = engine.generate(requests)
        return generations

    def _marked(self, job: Decode) -> Decode:
        tokenizer = self._engine.tokenizer
        text = tokenizer.decode(job.prompt)
        names = [match for match in self.watchlist.matcher.find(text) if match.field == NAME]
        if not names:
            return job
        encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        tokens = [
            token + self._vocabulary * any(start < name.end and end > name.start for name in names)
            for token, (start, end) in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
        ]
        return replace(job, prompt=tokens)

    @contextmanager
    def _noise_on_marked_tokens(self) -> Iterator[None]:
        clean = self._embedding.forward

        def forward(ids: torch.Tensor) -> torch.Tensor:
            vectors = clean(ids % self._vocabulary)
            size = vectors.float().square().mean(-1, keepdim=True).sqrt() * self.spec.strength
            noise = self._noise.to(ids.device)[ids % _NOISE_VECTORS] * size * (ids >= self._vocabulary)[..., None]
            return vectors + noise.to(vectors.dtype)

        self._embedding.forward = forward
        try:
            yield
        finally:
            self._embedding.forward = clean
