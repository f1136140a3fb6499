"""Turns a row or a nested object into the text of one document."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from unlearn_audit.schema.stores import Document
from unlearn_audit.stores.places import Items, Where

Field = tuple[str, str]
BlobReader = Callable[[bytes, Where], Items]

_MOST_BLOB_TEXT = 2**20
_NAME_PART_KEY = re.compile(r"first|last|given|family|middle|(sur|fore|vor|nach|\b[fl]?)_?name|\b(pr.)?nom\b", re.I)
_WORD = r"[^\W\d_](?:[^\W\d_]|['’.\u0300-\u036f-]){0,40}"
_ONE_WORD = re.compile(_WORD)
_FEW_WORDS = re.compile(rf"{_WORD}(?: {_WORD}){{0,3}}")


class Pairs(list[tuple[Any, Any]]):
    """An object's members in order. A dict would drop all but the last of a repeated key."""


def parse_json(text: str) -> Any:
    """Numbers stay as they were written."""
    return json.loads(text, object_pairs_hook=Pairs, parse_int=str, parse_float=str, strict=False)


def _unwrapped(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return parse_json(value)
        except (ValueError, RecursionError):
            pass
    return value


def leaves(record: Any) -> Iterator[tuple[str, Any]]:
    """Each scalar with its nearest key, through any JSON that a string holds. A container's key comes with ""."""
    pending = [("", record)]
    seen = {}  # Holds the containers too, so that no id is used again. Pickles can share parts and form cycles.
    while pending:
        key, value = pending.pop()
        value = _unwrapped(value)
        if not isinstance(value, Mapping | list | tuple):
            yield key, "" if value is None else value
        elif id(value) not in seen:
            seen[id(value)] = value
            if key:
                yield key, ""
            if isinstance(value, Mapping | Pairs):
                members = value.items() if isinstance(value, Mapping) else value
                pending += reversed([(str(name), member) for name, member in members])
            else:
                pending += [("", member) for member in reversed(value)]


def _rejoined_names(fields: list[Field]) -> Iterator[str]:
    """Labels come between a first and a last name, so values that may be such parts are repeated side by side."""
    words = [_FEW_WORDS.fullmatch(value) is not None for _, value in fields]
    by_key = [value for (key, value), ok in zip(fields, words, strict=True) if ok and _NAME_PART_KEY.search(key)]
    runs = []
    # A full name under the key "name" has no other half.
    parts = [
        (value, ok and (key.lower() != "name" or _ONE_WORD.fullmatch(value) is not None))
        for (key, value), ok in zip(fields, words, strict=True)
        if value
    ]
    for ok, group in groupby(parts, key=lambda part: part[1]):
        if ok and len(run := [value for value, _ in group]) > 1:
            runs.append(" ".join(run))
    yield from runs
    if len(by_key) > 1 and (joined := " ".join(by_key)) not in "\n".join(runs):
        yield joined


def render(fields: Iterable[Field]) -> str:
    """A line a field, as `key: value`."""
    fields = [(key, value.strip()) for key, value in fields]
    lines = [f"{key}: {value}".rstrip() if key else value for key, value in fields if key or value]
    return "\n".join([*lines, *_rejoined_names(fields)])


def read_record(record: Any, where: Where, read_blob: BlobReader | None = None) -> Items:
    """One document. A blob is read as a file would be, and the start of its text joins the record that holds it."""
    fields = []
    room = _MOST_BLOB_TEXT
    for key, value in leaves(record):
        if not isinstance(value, bytes | bytearray | memoryview):
            fields.append((key, str(value)))
            continue
        for item in read_blob(bytes(value), where) if read_blob else ():
            if not isinstance(item, Document) or item.residue or not item.legible or not item.text or room <= 0:
                yield item
            else:
                fields.append((key, item.text))
                room -= len(item.text)
    yield where.document(render(fields), one_record=True)
