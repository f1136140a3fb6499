"""ORC: its metadata, then every row of every stripe."""

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.libraries import require
from unlearn_audit.stores.places import Items


def recognises(name: str, head: Head) -> bool:
    return head.startswith(b"ORC") and not head.is_text


def read(entry: Entry) -> Items:
    require("pyarrow")
    from pyarrow.orc import ORCFile

    from unlearn_audit.stores.record_batches import read_batches, read_metadata, read_schema

    file = ORCFile(entry.random_access())
    yield from read_schema(file.schema.remove_metadata(), entry.where, entry.read_blob)
    yield from read_metadata(file.metadata, entry.where, entry.read_blob)
    yield from read_batches(file.iter_batches(batch_size=1024), entry.where, entry.read_blob, picker=entry.picker)
