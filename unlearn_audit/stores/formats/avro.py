"""Avro container files: the header, then every record."""

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.number_lists import NumberLists
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.records import read_record


def recognises(name: str, head: Head) -> bool:
    return head.startswith(b"Obj\x01")


def read(entry: Entry) -> Items:
    import fastavro

    records = fastavro.reader(entry.stream, handle_unicode_errors="replace")
    yield from read_record(records.metadata, entry.where.at("metadata"))
    numbers = NumberLists()
    for number, record in enumerate(records, 1):
        yield from read_record(numbers.searchable(record), entry.where.at(f"record {number}"), entry.read_blob)
    yield from numbers.report(entry.where)
