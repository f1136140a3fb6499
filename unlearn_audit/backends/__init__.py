"""Run a model: generate and score in batches. Importing this package imports no torch."""

from importlib.util import find_spec

from unlearn_audit import registry
from unlearn_audit.backends.base import Backend
from unlearn_audit.backends.checkpoint import find_adapter, find_checkpoint, root_digest
from unlearn_audit.backends.cores import wait_briefly
from unlearn_audit.backends.devices import has_gpu
from unlearn_audit.backends.outside import OutsideBackend
from unlearn_audit.schema.model import ModelIdentity, ModelSpec, OutsideModelSpec

__all__ = ["backend_name", "identify", "open_backend"]

wait_briefly()


def backend_name(spec: ModelSpec) -> str:
    """The spec's back end, with `auto` settled for this machine."""
    if spec.backend != "auto":
        return spec.backend
    if spec.remote:
        return "openai"
    return "vllm" if find_spec("vllm") and has_gpu() else "transformers"


def open_backend(spec: ModelSpec) -> Backend:
    name = backend_name(spec)
    outside = registry.provider("backends", name)
    if outside and isinstance(spec, OutsideModelSpec):
        return OutsideBackend(outside, spec)
    backend: Backend = registry.load("backends", name).from_spec(spec)
    return backend


def identify(spec: ModelSpec, *, offline: bool = False) -> ModelIdentity:
    """Hash the files that `open_backend` loads. Unless `offline`, a hub model is downloaded first."""
    if spec.remote:
        return ModelIdentity(name=spec.name or "", backend=backend_name(spec), declared=True, hosts=spec.hosts)
    checkpoint, adapter = find_checkpoint(spec, offline=offline), find_adapter(spec, offline=offline)
    files = checkpoint.digests()
    adapter_files = adapter.digests() if adapter else ()
    return ModelIdentity(
        name=spec.name or checkpoint.name,
        backend=backend_name(spec),
        revision=checkpoint.commit,
        digest=root_digest(files),
        files=files,
        adapter=adapter.name if adapter else None,
        adapter_digest=root_digest(adapter_files) if adapter else None,
        adapter_files=adapter_files,
    )
