"""Delta's log and Iceberg's manifests. Their statistics keep the least and greatest value of each column of a file."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank
from unlearn_audit.stores.formats.text import to_text
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.records import leaves, read_record

RANK = Rank.FIRST

DELTA_LOG = re.compile(r"(^|/)_delta_log/(_sidecars/|_staged_commits/)?[^._/][^/]*\.(json|parquet|crc)$")
_ICEBERG_MANIFEST = re.compile(rb'Obj\x01.*"name": ?"manifest_(entry|file)"', re.S)
_STATISTICS = ("stats", "stats_parsed", "lower_bounds", "upper_bounds", "partitions")
_SIZES = ("column_sizes", "value_counts", "null_value_counts", "nan_value_counts", "split_offsets")
_ELSEWHERE = re.compile(r"/|\w+:")


def recognises(name: str, head: Head) -> bool:
    return bool(DELTA_LOG.search(name) or _ICEBERG_MANIFEST.match(head))


def read_bounds(bounds: Any, where: Where) -> Items:
    """Each value stands alone, since the greatest first name and the greatest last name are seldom one person's."""
    where = where.at("statistics")
    for _, value in leaves(bounds):
        if isinstance(value, bytes):  # Iceberg's form for any type.
            if len(value) in (4, 8):
                yield where.document(str(int.from_bytes(value, "little")), residue=True)
            value = to_text(value)
        if value:
            yield where.document(str(value), residue=True)


def _without_statistics(value: Any, taken: list[Any]) -> Any:
    if isinstance(value, list):
        return [_without_statistics(member, taken) for member in value]
    if not isinstance(value, dict):
        return value
    taken += [value[key] for key in _STATISTICS if key in value]
    return {key: _without_statistics(member, taken) for key, member in value.items() if key not in _STATISTICS + _SIZES}


def _read_described(record: Any, number: int, entry: Entry) -> Items:
    where, statistics = entry.where.at(f"record {number}"), list[Any]()
    yield from read_record(_without_statistics(record, statistics), where, entry.read_blob)
    yield from read_bounds(statistics, where)


def delta_actions(stream: IO[bytes], suffix: str) -> Iterator[dict[str, Any]]:
    if suffix != ".parquet":
        yield from (json.loads(line) for line in stream if line.strip())
        return
    from pyarrow.parquet import ParquetFile

    for batch in ParquetFile(stream).iter_batches(1024):
        for row in batch.to_pylist():
            yield {kind: action for kind, action in row.items() if action is not None}


def read_delta_log(entry: Entry) -> Items:
    elsewhere = False
    for number, action in enumerate(delta_actions(entry.random_access(), entry.suffix), 1):
        yield from _read_described(action, number, entry)
        elsewhere |= "add" in action and _ELSEWHERE.match(action["add"]["path"]) is not None
    if elsewhere and not entry.path:  # In a folder, the table's history checks where its files are.
        yield entry.where.unreadable("the table has data files elsewhere; list them as a store, and `accept` this")


def _read_manifest(entry: Entry) -> Items:
    import fastavro

    records = fastavro.reader(entry.stream)
    yield from read_record(records.metadata, entry.where.at("metadata"))
    for number, record in enumerate(records, 1):
        yield from _read_described(record, number, entry)


def read(entry: Entry) -> Items:
    return read_delta_log(entry) if DELTA_LOG.search(entry.name) else _read_manifest(entry)
