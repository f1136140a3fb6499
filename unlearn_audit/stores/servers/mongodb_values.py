"""A BSON document as a record, with each value written as a person's data would list it."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from bson import Binary, Code, DBRef, Regex

from unlearn_audit.schema.stores import Cleared, Unreadable
from unlearn_audit.stores.formats import read_blob
from unlearn_audit.stores.number_lists import FLOATS, as_written
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.records import read_record
from unlearn_audit.stores.servers.embeddings import is_embedding

_UUID_SUBTYPES, _ENCRYPTED_SUBTYPE, _VECTOR_SUBTYPE = (3, 4), 6, 9


class _Plain:
    """Rewrites one document, and notes the values that it leaves out."""

    def __init__(self, where: Where) -> None:
        self._where = where
        self.left_out: list[Cleared | Unreadable] = []

    def of(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: self.of(member) for name, member in value.items()}
        if is_embedding(value):
            self.left_out.append(Cleared(kind=FLOATS))
            return None
        if isinstance(value, list):
            return [self.of(member) for member in value]
        if isinstance(value, Binary):
            return self._of_binary(value)
        if isinstance(value, DBRef):
            return self.of(value.as_doc())
        if isinstance(value, Code):
            return [str(value), self.of(value.scope)]
        if isinstance(value, Regex):
            return value.pattern.replace("\\", "")
        # JavaScript drivers store any large number, such as a phone number, as a double.
        return as_written(value) if isinstance(value, float) else value

    def _of_binary(self, value: Binary) -> Any:
        if value.subtype == _ENCRYPTED_SUBTYPE:
            self.left_out.append(self._where.unreadable("a field in it is encrypted"))
        elif value.subtype == _VECTOR_SUBTYPE:
            self.left_out.append(Cleared(kind=FLOATS))
        elif value.subtype in _UUID_SUBTYPES and len(value) == 16:
            return UUID(bytes=bytes(value))
        else:
            return bytes(value)
        return None


def read_document(document: Mapping[str, Any], where: Where) -> Items:
    plain = _Plain(where)
    yield from read_record(plain.of(document), where, read_blob)
    yield from plain.left_out
