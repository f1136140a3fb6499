"""What an index's mapping says about its documents: which fields are vectors, files, nested, or not kept."""

from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from unlearn_audit.stores.servers.embeddings import is_embedding

_VECTORS = {"knn_vector", "dense_vector"}


def _fields(mapping: dict[str, Any], start: str = "") -> Iterator[tuple[str, str]]:
    for name, field in mapping.get("properties", {}).items():
        yield start + name, field.get("type", "object")
        yield from _fields(field, f"{start}{name}.")


class IndexMapping:
    def __init__(self, mapping: dict[str, Any]) -> None:
        self.types = dict(_fields(mapping))
        """By each field's dotted path."""
        self._source = mapping.get("_source", {})
        self.has_source = self._source.get("enabled", True) and self._source.get("mode") != "disabled"
        self.vectors = self.nested = 0
        """How many of each `plain` has met. The server counts a nested object as a document."""

    @property
    def keeps_all(self) -> bool:
        """A field that `_source` leaves out can still be searched for, and so is still held."""
        left_out = [path for path in self._source.get("excludes", ()) if self.types.get(path) not in _VECTORS]
        return self.has_source and not left_out and not self._source.get("includes")

    def plain(self, value: Any, path: str = "") -> Any:
        """A document's `_source` without its vectors, and with its files as bytes."""
        kind = self.types.get(path)
        if kind in _VECTORS or is_embedding(value):
            self.vectors += 1
            return None
        if isinstance(value, list):
            return [self.plain(member, path) for member in value]
        if isinstance(value, dict):
            self.nested += kind == "nested"
            return {name: self.plain(member, f"{path}.{name}" if path else name) for name, member in value.items()}
        return b64decode(value + "==") if kind == "binary" and isinstance(value, str) else value
