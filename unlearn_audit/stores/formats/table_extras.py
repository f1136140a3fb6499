"""Side files of Hadoop, Delta and Iceberg that hold checksums, row numbers or sketches, and no values."""

import json
import re
import zlib

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, has_suffix
from unlearn_audit.stores.places import CannotRead, Items
from unlearn_audit.stores.records import read_record

_CHECKSUMS = b"crc\0"
_DELETION_VECTORS = re.compile(rb"\x01....(\xd1\xd3\x39\x64|\x64\x39\xd3\xd0)", re.S)
_PUFFIN = b"PFA1"
_ROW_NUMBERS = Cleared(kind="list of deleted rows")
_PUFFIN_BLOBS = {"deletion-vector-v1": _ROW_NUMBERS, "apache-datasketches-theta-v1": Cleared(kind="sketch")}


def recognises(name: str, head: Head) -> bool:
    if head.startswith(_CHECKSUMS):
        return has_suffix(name, ".crc")
    return head.startswith(_PUFFIN) or _DELETION_VECTORS.match(head) is not None


def _read_deletion_vectors(entry: Entry) -> Items:
    entry.stream.read(1)
    while size := entry.stream.read(4):
        vector = entry.stream.read(int.from_bytes(size))
        if zlib.crc32(vector).to_bytes(4) != entry.stream.read(4):
            raise CannotRead("it is damaged")
    yield _ROW_NUMBERS


def _read_puffin(entry: Entry) -> Items:
    from lz4.frame import decompress

    data = entry.whole()
    footer = data[-12 - int.from_bytes(data[-12:-8], "little") : -12]
    described = json.loads(decompress(footer) if data[-8] & 1 else footer)
    yield from read_record(described, entry.where.at("footer"))
    for blob in described["blobs"]:
        yield _PUFFIN_BLOBS.get(blob["type"]) or entry.where.unreadable("it holds a blob of an unknown kind")


def read(entry: Entry) -> Items:
    head = entry.head()
    if head.startswith(_CHECKSUMS):
        return iter([Cleared(kind="checksums")])
    return _read_puffin(entry) if head.startswith(_PUFFIN) else _read_deletion_vectors(entry)
