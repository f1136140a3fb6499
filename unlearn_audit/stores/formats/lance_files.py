"""One data file of a Lance table, read without the table, so with the rows that its versions mark as deleted."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.unpacking import as_path
from unlearn_audit.stores.libraries import require
from unlearn_audit.stores.places import CannotRead, Items

RANK = Rank.FIRST

_BLOB = b"lance-encoding:blob"
_IN_THIS_FILE = 0
_BLOBS_AT_ONCE = 16
_LEGACY_ENDINGS = (b"\0\0\1\0LANC", b"\0\0\2\0LANC")


def recognises(name: str, head: Head) -> bool:
    """Its signature is at its end, and it may start with anything, even plain text."""
    return has_suffix(name, ".lance")


@contextmanager
def using_lance() -> Iterator[None]:
    require("lance")
    os.environ.setdefault("LANCE_LOG", "critical")  # Its warnings name files. With "off" it fails to import.
    try:
        yield
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's panics are no `Exception`, and cannot be imported.
            raise CannotRead("it is damaged") from None
        raise


def _with_blobs(batch: Any, stream: IO[bytes]) -> Any:
    """A blob column may give only where its bytes are. Those in side files are read as the files that they are."""
    import pyarrow as pa

    def stored(place: dict[str, Any] | None) -> dict[str, Any]:
        if not place or place.get("kind", _IN_THIS_FILE) != _IN_THIS_FILE:
            return {"data": None, "address": place and place["blob_uri"]}
        stream.seek(place["position"])
        return {"data": stream.read(place["size"]), "address": None}

    for index, field in enumerate(batch.schema):
        if _BLOB in (field.metadata or {}) and pa.types.is_struct(field.type):
            batch = batch.set_column(index, field.name, pa.array(map(stored, batch[index].to_pylist())))
    return batch


def read(entry: Entry) -> Items:
    with using_lance(), as_path(entry) as path, path.open("rb") as stream:
        from lance.file import LanceFileReader

        from unlearn_audit.stores.record_batches import all_fields, read_batches, read_schema, rows_at_once

        stream.seek(-8, os.SEEK_END)
        if stream.read() in _LEGACY_ENDINGS:
            raise CannotRead("it is in Lance's legacy format; write the table anew with a current Lance")
        file = LanceFileReader(str(path))
        schema = file.metadata().schema
        yield from read_schema(schema, entry.where, entry.read_blob)
        blobs = [field for field in all_fields(schema) if _BLOB in (field.metadata or {})]
        if any(field not in list(schema) for field in blobs):
            yield entry.where.unreadable("it has blobs inside a nested column")
        size = _BLOBS_AT_ONCE if blobs else rows_at_once(file.num_rows(), 4 * path.stat().st_size)
        batches = file.read_all(batch_size=size, batch_readahead=1).to_batches()
        whole = (_with_blobs(batch, stream) for batch in batches)
        yield from read_batches(whole, entry.where, entry.read_blob, picker=entry.picker)
