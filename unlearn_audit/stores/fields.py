"""Reads a record's document back into labelled fields, and its locator into the name of its table.

A record's text has a line for each field, and its outline says which nested object each line belongs to:

    id: 7             1
    customer:         1
    email: a@b.org    2
    note: two         1
    lines             CONTINUED
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from unlearn_audit.schema.stores import Document

CONTINUED, ADDED = -1, -2
"""In an outline: a value's further line, and a line that is no field."""

_CONTAINER = re.compile(r"(?:^|, )(table|collection|index|sheet|file|member|key) ([^,]+)")
# Shards, partitions and files of one record each are named after their place in the whole.
_NO_NAME = re.compile(r"(?:part|data|shard|chunk|batch|train|test|sheet)?[\W_]*(?:\d.*)?|.*=.*|[\da-f-]{8,}")
_ENTRY = re.compile(r"(?:^|, )(?:collection|index) [^,]+, id ((?=[^,]*\d)[\w-]{20,80})(?:,|$)")
KEY_SPACE = "key"
"""Stands for the table's name in a store of keys and values, and labels each key there."""


@dataclass(slots=True)
class RecordField:
    label: str
    """For a member of a list, the list's."""
    value: str
    start: int
    """Where its line starts in the text."""
    end: int
    scope: int
    listed: bool = False


@dataclass(frozen=True, slots=True)
class Nesting:
    """Where a nested object hangs."""

    label: str
    parent: int


def fields_of(document: Document) -> tuple[list[RecordField], dict[int, Nesting]]:
    """No fields for running text. The second has every scope but the outermost."""
    fields: list[RecordField] = []
    nesting: dict[int, Nesting] = {}
    by_first_label: dict[str, Nesting] = {}
    last_in: dict[int, RecordField] = {}
    start = 0
    for line, scope in zip(document.text.split(document.separator), document.outline, strict=False):
        if scope == CONTINUED:
            fields[-1].value += document.separator + line
            fields[-1].end += len(document.separator + line)
        elif scope != ADDED:
            field = _field(line, start, scope, last_in.get(scope))
            if fields and scope not in last_in:
                before = fields[-1]
                # The second object of a list hangs where the first did, and starts with the same label.
                beside = by_first_label.get(field.label) or nesting.get(before.scope) or Nesting("", before.scope)
                opened = not before.value and field.label not in by_first_label
                nesting[scope] = by_first_label[field.label] = Nesting(before.label, before.scope) if opened else beside
            fields.append(field)
            last_in[scope] = field
        start += len(line) + len(document.separator)
    return fields, nesting


def _field(line: str, start: int, scope: int, before: RecordField | None) -> RecordField:
    label, parted, value = f"{line} ".partition(": ")
    if parted:
        return RecordField(label, value.strip(), start, start + len(line), scope)
    in_list = before and (before.listed or not before.value)
    return RecordField(before.label if before and in_list else "", line, start, start + len(line), scope, listed=True)


def table_of(locator: str) -> str:
    """The bare name: `orders` for "table shop.orders, id = 5", and for "file orders/part-0.parquet, row 5"."""
    found = _CONTAINER.findall(locator)
    if found and found[0][0] == KEY_SPACE:
        return KEY_SPACE
    return next((name for each in reversed(found) if (name := _bare_name(*each))), "")


def entry_id(locator: str) -> str:
    """An index keeps an entry's id beside its fields. Only a random one is given: it means one entry anywhere."""
    found = _ENTRY.search(locator)
    return found[1] if found else ""


@lru_cache(maxsize=4096)
def _bare_name(container: str, name: str) -> str:
    name = name.lower()
    if container == "table":
        return name.rpartition(".")[2]
    steps = (step.partition(".")[0] for step in reversed(name.split("/")))
    bare = next((step for step in steps if not _NO_NAME.fullmatch(step)), "")
    return re.sub(r"[\W_]+\d[\d\W_]*$", "", bare) if container != "collection" else bare
