"""Lance's manifests and transactions. They keep the predicate of a deletion, which may name the person deleted."""

import io
import re
from collections.abc import Iterator

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank
from unlearn_audit.stores.formats.text import strings
from unlearn_audit.stores.places import CannotRead, Items

RANK = Rank.FIRST

_NAME = re.compile(r"(^|/)(d?\d+\.manifest|\d+-[0-9a-f-]{36}\.txn)$")
_FOOTER = 16
_FIXED_SIZES = {1: 8, 5: 4}
_VARINT, _WITH_LENGTH = 0, 2
_DEEPEST = 30


def recognises(name: str, head: Head) -> bool:
    return _NAME.search(name) is not None and (name.endswith(".txn") or not head.is_text)


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError("not a number")


def _texts(message: bytes, depth: int = 0) -> Iterator[str]:
    """The strings in a protocol buffer. Lance publishes no schema for Python, and the wire format needs none."""
    stream = io.BytesIO(message)
    while stream.tell() < len(message):
        kind = _varint(stream) & 7
        if kind == _VARINT:
            _varint(stream)
            continue
        size = _varint(stream) if kind == _WITH_LENGTH else _FIXED_SIZES[kind]
        if size > len(message) - stream.tell() or depth > _DEEPEST:
            raise ValueError("not a message")
        value = stream.read(size)
        if kind == _WITH_LENGTH:
            yield from _field_texts(value, depth)


def _field_texts(value: bytes, depth: int) -> list[str]:
    text = value.decode(errors="surrogateescape")
    if text.isprintable():
        return [text]
    try:
        return [*_texts(value, depth + 1), *([strings(value)] if "".join(text.split()).isprintable() else [])]
    except (ValueError, LookupError):
        return [strings(value)]


def _messages(manifest: bytes) -> Iterator[bytes]:
    """Each follows its length."""
    if not manifest.endswith(b"LANC"):
        raise CannotRead("it is damaged")
    stream = io.BytesIO(manifest[:-_FOOTER])
    while size := stream.read(4):
        yield stream.read(int.from_bytes(size, "little"))


def read(entry: Entry) -> Items:
    messages = [entry.whole()] if entry.suffix == ".txn" else _messages(entry.whole())
    for text in dict.fromkeys(text for message in messages for text in _texts(message)):
        yield entry.where.document(text)
