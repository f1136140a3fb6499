"""One MessagePack object, as caches and queues keep them. It has no signature, so all of it has to unpack."""

import re

import msgpack

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.records import Pairs, read_record

# A map, or a short list of them, whose first key is a word. UTF-8 cannot start so.
_START = re.compile(rb"[\x91-\x9f]?([\x81-\x8f]|\xde\0.)[\xa1-\xbf][A-Za-z_]", re.S)


def recognises(name: str, head: Head) -> bool:
    if name or not _START.match(head):
        return False
    try:
        msgpack.unpackb(head, strict_map_key=False)
    except (ValueError, TypeError):
        return False
    return True


def read(entry: Entry) -> Items:
    record = msgpack.unpackb(entry.whole(), object_pairs_hook=Pairs, strict_map_key=False)
    return read_record(record, entry.where, entry.read_blob)
