"""The texts that a file of bare vectors belongs to, from the files that programs save beside it.

index.faiss, index.pkl                             LangChain: a list of ids, and the documents by id
default__vector_store.json, index_store.json, …    LlamaIndex: the same, in JSON
vectors.npy, chunks.jsonl                          a record for each vector, in order or with its `id`
"""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from unlearn_audit.stores.formats.entry import MAX_WHOLE
from unlearn_audit.stores.formats.packed import from_pickle
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.records import Pairs
from unlearn_audit.stores.vectors.rows import VectorRecord

# Any other file may have as many rows as the index by chance.
_USUAL_NAME = re.compile(r"doc|text|chunk|meta|passage|sentence|corpus|record|payload|index|map|(?<![a-z])ids?\b", re.I)
_ID_LABELS = ("faiss_id", "vector_id", "id")
_DEEPEST = 6


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig").removesuffix("\n").split("\n")


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _parquet(path: Path) -> Any:
    from pyarrow.parquet import read_table

    return read_table(path).to_pylist()


_READERS = {
    ".json": lambda path: json.loads(path.read_bytes()),
    ".jsonl": lambda path: [json.loads(line) for line in _lines(path) if line.strip()],
    ".pkl": lambda path: from_pickle(path.read_bytes()),
    ".pickle": lambda path: from_pickle(path.read_bytes()),
    ".csv": _table,
    ".parquet": _parquet,
    ".txt": _lines,
}


def _containers(value: Any, depth: int = 0) -> Iterator[dict[str, Any] | list[Any]]:
    """Each list and mapping, the outermost first, through any JSON that a string holds."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, Pairs | dict):
        value = {str(key): member for key, member in (value if isinstance(value, Pairs) else value.items())}
    if isinstance(value, list | dict) and value and depth < _DEEPEST:
        yield value
        # What has many members is a list of records, and their insides are no such list.
        for member in (value.values() if isinstance(value, dict) else value) if len(value) <= 8 else ():
            yield from _containers(member, depth + 1)


class Companions:
    def __init__(self, path: Path) -> None:
        self._path = path

    def record(self, where: Where, position: int, count: int, id_: int | None = None) -> VectorRecord:
        """Of one of `count` vectors. `id_` is its number, in an index that was given numbers."""
        if id_ is not None:
            return VectorRecord(where.at(f"entry {position + 1}", f"id {id_}"), self.filed_under(str(id_)))
        # One that was numbered afresh after a deletion would give each later vector its neighbour's text.
        filed = self.filed_under(str(position), by_its_id=False) if self._numbered <= {count} else None
        listed = [self._resolved(each[position]) for each in self._lists.get(count, ())]
        return VectorRecord(where.at(f"entry {position + 1}"), filed or listed or None, by_position=True)

    def filed_under(self, key: str, *, by_its_id: bool = True) -> list[Any] | None:
        mappings = [*self._mappings, *(self._by_id if by_its_id else ())]
        return [self._resolved(mapping[key]) for mapping in mappings if key in mapping] or None

    def _resolved(self, value: Any) -> Any:
        """An id gives way to what is filed under it."""
        return [each[value] for each in self._mappings if value in each] or value if isinstance(value, str) else value

    @cached_property
    def _all(self) -> list[dict[str, Any] | list[Any]]:
        files = [path for path in sorted(self._path.parent.iterdir()) if path.suffix in _READERS and path != self._path]
        named = [path for path in files if path.stem.startswith(self._path.stem)]
        found: list[dict[str, Any] | list[Any]] = []
        for path in named or [path for path in files if _USUAL_NAME.search(path.stem)]:
            # The search of the store's text says so if a file is damaged.
            with suppress(Exception):
                found += _containers(_READERS[path.suffix](path)) if path.stat().st_size <= MAX_WHOLE else ()
        return found

    @cached_property
    def _mappings(self) -> list[dict[str, Any]]:
        return [each for each in self._all if isinstance(each, dict)]

    @cached_property
    def _numbered(self) -> set[int]:
        """The sizes of the mappings whose keys count up from 0."""
        return {len(each) for each in self._mappings if all(str(at) in each for at in range(len(each)))}

    @cached_property
    def _lists(self) -> dict[int, list[list[Any]]]:
        by_length = defaultdict(list)
        for each in self._all:
            if isinstance(each, list):
                by_length[len(each)].append(each)
        return by_length

    @cached_property
    def _by_id(self) -> list[dict[str, Any]]:
        found = []
        for rows in (each for lists in self._lists.values() for each in lists):
            records = [dict(row) for row in rows if isinstance(row, Pairs | dict)]
            if label := next((label for label in _ID_LABELS if records and label in records[0]), None):
                found.append({str(record.get(label)): record for record in records})
        return found
