"""Which model to run, and what a certificate says of it."""

from typing import Literal

from unlearn_audit.schema.base import Record


class ModelSpec(Record):
    checkpoint: str | None = None
    adapter: str | None = None
    backend: Literal["auto", "transformers", "vllm", "openai"] = "auto"
    url: tuple[str, ...] = ()
    name: str | None = None
    trained_on_subject: bool | None = None


class FileDigest(Record):
    path: str
    sha256: str


class ModelIdentity(Record):
    name: str
    """A hub id, a folder's last component, or a served model's name."""
    backend: str
    declared: bool = False
    """True for a remote model: its identity is the operator's word, and there are no digests."""
    hosts: tuple[str, ...] = ()
    digest: str | None = None
    """OpenSSF model-signing's root digest of `files`, which cover weights, tokenizer and chat template."""
    files: tuple[FileDigest, ...] = ()
    adapter: str | None = None
    adapter_digest: str | None = None
    adapter_files: tuple[FileDigest, ...] = ()
