"""Loading models. One stays loaded between requests, so that many tickets can be certified against it."""

from typing import Self

from unlearn_audit import backends
from unlearn_audit.backends.base import Backend
from unlearn_audit.backends.tensors import tensors_digest
from unlearn_audit.schema.model import ModelIdentity, ModelSpec


class Models:
    def __init__(self) -> None:
        self._loaded: tuple[ModelSpec, Backend] | None = None
        self._identities: dict[ModelSpec, ModelIdentity] = {}
        self._tensors: dict[ModelSpec, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unload()

    def identify(self, spec: ModelSpec) -> ModelIdentity:
        if spec not in self._identities:
            self._identities[spec] = backends.identify(spec)
        return self._identities[spec]

    def tensors_digest(self, spec: ModelSpec | None) -> str | None:
        """None where the weights cannot be seen."""
        if not (spec and self.identify(spec).digest):
            return None
        if spec not in self._tensors:
            self._tensors[spec] = tensors_digest(spec)
        return self._tensors[spec]

    def load(self, spec: ModelSpec) -> Backend:
        """Any other model is unloaded first: two seldom fit on one GPU."""
        if not self._loaded or self._loaded[0] != spec:
            self.unload()
            self._loaded = spec, backends.open_backend(spec)
        return self._loaded[1]

    def unload(self) -> None:
        if self._loaded:
            self._loaded[1].close()
        self._loaded = None
