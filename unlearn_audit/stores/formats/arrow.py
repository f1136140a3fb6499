"""Arrow's file and stream formats, and so Feather and the folders of Hugging Face datasets."""

import io
import re
from collections.abc import Iterator
from typing import Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.libraries import require
from unlearn_audit.stores.places import CannotRead, Items

_FILE = b"ARROW1\0\0"
_MARK = b"\xff\xff\xff\xff"
# The mark, the first message's length, and the offset of its flatbuffer's root.
_STREAM = re.compile(rb"\xff{4}...\0[\x04-\x40]\0\0\0", re.S)


def recognises(name: str, head: Head) -> bool:
    return head.startswith(_FILE) or _STREAM.match(head) is not None


def _with_notes(entry: Entry) -> Iterator[tuple[Any, Any]]:
    """Each schema and each batch, with the metadata that came with it."""
    from pyarrow import ipc

    if entry.head().startswith(_FILE):
        file = ipc.open_file(entry.random_access())
        yield file.schema, file.metadata
        yield from map(file.get_batch_with_custom_metadata, range(file.num_record_batches))
        return
    # A writer that appends starts a new stream, and Arrow itself stops at the end of the first.
    while start := entry.stream.read(len(_MARK)):
        if start != _MARK:
            raise CannotRead("it is damaged part-way")
        entry.stream.seek(-len(_MARK), io.SEEK_CUR)
        stream = ipc.open_stream(entry.stream)
        yield stream.schema, None
        yield from stream.iter_batches_with_custom_metadata()


def read(entry: Entry) -> Items:
    require("pyarrow")
    import pyarrow as pa

    from unlearn_audit.stores.record_batches import BatchReader, read_metadata, read_schema

    rows = BatchReader(entry.where, entry.read_blob, picker=entry.picker)
    for part, metadata in _with_notes(entry):
        yield from read_metadata(metadata, entry.where, entry.read_blob)
        if isinstance(part, pa.Schema):
            yield from read_schema(part, entry.where, entry.read_blob)
        else:
            yield from rows.read(part)
    yield from rows.finish()
