"""Turns a row or a nested object into the text of one document."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

from unlearn_audit.schema.stores import Document
from unlearn_audit.stores import short_blobs, token_ids
from unlearn_audit.stores.fields import ADDED, CONTINUED
from unlearn_audit.stores.labels import is_half, understand
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.split_names import BREAK, Field, joined_names
from unlearn_audit.stores.wrapping import wraps_something

BlobReader = Callable[[bytes, Where], Items]

_MOST_BLOB_TEXT = 2**20
_NAMING_KEYS = frozenset({"key", "name", "label", "field", "title", "question", "attribute", "id", "k"})
_VALUE_KEYS = frozenset({"", "value", "answer", "v"})


class Pairs(list[tuple[Any, Any]]):
    """An object's members in order. A dict would drop all but the last of a repeated key."""


class _Leaf(NamedTuple):
    key: str
    value: Any
    label: str
    """The key that says what the value is. For `{"surname": {"S": "Holm"}}` that is not the nearest."""
    scope: int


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


def _members(holder: _Leaf, members: list[tuple[str, Any]], new_scope: int) -> list[_Leaf]:
    if len(members) <= 4:
        # {"key": "surname", "value": "Holm"} is one field of the object around it.
        is_pair = len(members) == 2 and any(key.lower() in _VALUE_KEYS for key, _ in members)
        for naming, name in members:
            if isinstance(name, str) and naming.lower() in _NAMING_KEYS and (is_pair or is_half(name)):
                return [_Leaf(key, value, "type" if key == naming else name, holder.scope) for key, value in members]
    if is_half(holder.label) and not any(is_half(key) for key, _ in members):
        return [_Leaf(key, value, holder.label, holder.scope) for key, value in members]
    return [_Leaf(key, value, key, new_scope) for key, value in members]


def _walk(record: Any, into_strings: bool = True) -> Iterator[_Leaf]:
    pending = [_Leaf("", record, "", 0)]
    scopes = count(1)
    seen = {}  # Holds the containers too, so that no id is used again. Pickles can share parts and form cycles.
    while pending:
        leaf = pending.pop()
        value = _unwrapped(leaf.value) if into_strings else leaf.value
        if isinstance(value, str):
            yield leaf
        elif not isinstance(value, list | tuple | Mapping):
            yield leaf._replace(value="") if value is None else leaf
        elif id(value) not in seen:
            seen[id(value)] = value
            if leaf.key:
                yield _Leaf(leaf.key, "", "", leaf.scope)
            if isinstance(value, Pairs | Mapping):
                members = value.items() if isinstance(value, Mapping) else value
                pending += reversed(_members(leaf, [(str(key), member) for key, member in members], next(scopes)))
            elif leaf.key:
                pending += [_Leaf("", member, leaf.label, leaf.scope) for member in reversed(value)]
            else:  # A list in a list is a row.
                row = next(scopes)
                pending += [_Leaf("", member, "", row) for member in reversed(value)]


def leaves(record: Any, *, into_strings: bool = True) -> Iterator[tuple[str, Any]]:
    """Each scalar with its nearest key, through any JSON that a string holds. A container's key comes with ""."""
    return ((leaf.key, leaf.value) for leaf in _walk(record, into_strings))


def _text_of(found: list[_Leaf]) -> tuple[str, list[int]]:
    """With its outline."""
    lines, outline = [], []
    previous = None
    for leaf in found:
        if previous and leaf.scope != previous.scope and _would_join(previous, leaf):
            lines.append(BREAK)
            outline.append(ADDED)
        if leaf.key or leaf.value:
            line = f"{leaf.key}: {leaf.value}".rstrip() if leaf.key else leaf.value
            lines.append(line)
            outline.append(leaf.scope)
            if "\n" in line:
                outline += [CONTINUED] * line.count("\n")
            previous = leaf
    names = joined_names(Field(leaf.label, leaf.value, leaf.scope) for leaf in found)
    return "\n".join(lines + names), outline


def _would_join(last: _Leaf, first: _Leaf) -> bool:
    """Whether the matcher could read the end of one nested object and the start of the next as one name."""
    return bool(last.value and first.value) and (not first.key or is_half(first.key))


def render(fields: Iterable[tuple[str, str]]) -> str:
    """A line a field, as `key: value`. Then the halves of names, side by side."""
    return _text_of([_Leaf(key, value.strip(), key, 0) for key, value in fields])[0]


def _is_about_one(found: list[_Leaf]) -> bool:
    """Not if it lists people: several nested objects then have the same personal field, with different values."""
    personal = {(leaf.label, leaf.value): leaf.scope for leaf in found if _is_personal(leaf)}
    scopes = Counter(label for label, _ in {(label, scope) for (label, _), scope in personal.items()})
    return max(scopes.values(), default=0) < 2


def _is_personal(leaf: _Leaf) -> bool:
    role = understand(leaf.label).role
    whole_name = role == "name" and " " in leaf.value and leaf.value.istitle()
    return bool(leaf.value) and (whole_name or role in ("given", "family", "contact"))


def _joins_its_record(item: Any) -> bool:
    """Text with a standing of its own stays a document of its own."""
    if not isinstance(item, Document) or not item.text:
        return False
    return item.legible and not (item.residue or item.remedy or item.scanned)


def read_record(record: Any, where: Where, read_blob: BlobReader | None = None, *, whole: bool = True) -> Items:
    """One document. A blob is read as a file would be, and the start of its text joins the record that holds it.

    So is a string that wraps a file. `whole` is False for a piece of a record, or for what surrounds several.
    """
    found = []
    room = _MOST_BLOB_TEXT
    for leaf in _walk(record):
        blob = leaf.value
        if isinstance(blob, str) and read_blob and wraps_something(blob):
            blob = blob.encode(errors="replace")
        if not isinstance(blob, bytes | bytearray | memoryview):
            found.append(_Leaf(leaf.key, str(blob).strip(), leaf.label, leaf.scope))
            continue
        rows = 0
        for item in read_blob(bytes(blob), where) if read_blob else ():
            if len(blob) <= short_blobs.LONGEST and short_blobs.is_about_one(item):
                yield short_blobs.judged(bytes(blob), leaf.label, where)
                continue
            if not isinstance(item, Document) or not _joins_its_record(item) or room <= 0:
                yield item
                continue
            found.append(leaf._replace(value=item.text.strip()))
            room -= len(item.text)
            rows += item.one_record
        whole = whole and rows < 2
    (text, outline), spelled = _text_of(found), []
    for label, numbers in token_ids.labelled_lists(text):
        if token_ids.may_be_tokens(label, numbers):
            yield where.column(label).unreadable(token_ids.TOKEN_IDS)
        spelled.append(token_ids.spelled(numbers))
    text = "\n".join([text, *filter(None, spelled)])
    yield where.document(text, one_record=whole and _is_about_one(found), outline=outline if whole else ())
