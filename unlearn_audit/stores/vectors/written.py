"""Vectors written out in text: JSON, JSON Lines, CSV, a SQL dump."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from unlearn_audit.stores.formats.entry import MAX_WHOLE
from unlearn_audit.stores.formats.text import LONGEST_LINE
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.vectors.companions import Companions
from unlearn_audit.stores.vectors.rows import WRITTEN, Floats, VectorRecord, as_vector

_MOST_IN_A_RECORD = 3
_BLOCK, _OVERLAP = 2**22, 2**19

Row = tuple[Floats, VectorRecord]


def read(path: Path, where: Where) -> Iterator[Row]:
    if not _has_any(path):
        return
    if path.suffix.lower() == ".json" and path.stat().st_size <= MAX_WHOLE:
        try:
            whole = json.loads(path.read_bytes())
        except ValueError:
            pass
        else:
            yield from _in_json(whole, where, Companions(path))
            return
    yield from _in_lines(path, where)


def _has_any(path: Path) -> bool:
    tail = ""
    with path.open(encoding="latin-1") as file:
        for block in iter(partial(file.read, _BLOCK), ""):
            if any(as_vector(found[0]) is not None for found in WRITTEN.finditer(tail + block)):
                return True
            tail = block[-_OVERLAP:]
    return False


def _in_lines(path: Path, where: Where) -> Iterator[Row]:
    """A line is a record, unless it has so many vectors that it must be several."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
            vectors = [vector for found in WRITTEN.finditer(line) if (vector := as_vector(found[0])) is not None]
            fields = [WRITTEN.sub("null", line).strip()] if 0 < len(vectors) <= _MOST_IN_A_RECORD else None
            yield from ((vector, VectorRecord(where.at(f"line {number}"), fields)) for vector in vectors)


def _in_json(value: Any, where: Where, companions: Companions) -> Iterator[Row]:
    """A vector's record is the object that holds it. Where that holds many, each is under the id of its record."""
    members = list(value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ())
    vectors = {key: vector for key, member in members if (vector := as_vector(member)) is not None}
    rest = {key: member for key, member in members if key not in vectors}
    is_a_record = isinstance(value, dict) and rest and len(vectors) <= _MOST_IN_A_RECORD
    for key, vector in vectors.items():
        if is_a_record:
            yield vector, VectorRecord(where, rest)
        elif isinstance(key, int):
            yield vector, companions.record(where, key, len(members))
        else:
            yield vector, VectorRecord(where.at("an entry", f"id {key}"), companions.filed_under(key))
    for member in rest.values():
        yield from _in_json(member, where, companions)
