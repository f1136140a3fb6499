"""A digest of a model's weights alone. It stays the same when they are saved again, renamed or split otherwise."""

import hashlib
import json
import mmap
from collections.abc import Iterator
from pathlib import Path

from unlearn_audit.backends.checkpoint import find_adapter, find_checkpoint
from unlearn_audit.schema.model import ModelSpec

_WEIGHTS = (".safetensors", ".bin")


def tensors_digest(spec: ModelSpec) -> str:
    folders = filter(None, (find_checkpoint(spec), find_adapter(spec)))
    paths = [files.folder / path for files in folders for path in files.paths if path.endswith(_WEIGHTS)]
    digests = {digest for path in paths for digest in _digests(path)}
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def _digests(path: Path) -> Iterator[bytes]:
    """One for each tensor; or one for the file, if it is not safetensors. The library would load each tensor whole."""
    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        for start, end in _spans(mapped):
            with memoryview(mapped)[start:end] as tensor:
                yield hashlib.sha256(tensor).digest()


def _spans(data: mmap.mmap) -> list[tuple[int, int]]:
    start = 8 + int.from_bytes(data[:8], "little")
    try:
        header = json.loads(data[8:start]) if start <= len(data) else {}
        offsets = [entry["data_offsets"] for name, entry in header.items() if name != "__metadata__"]
    except (ValueError, LookupError, TypeError, AttributeError):
        offsets = []
    return [(start + first, start + last) for first, last in offsets] or [(0, len(data))]
