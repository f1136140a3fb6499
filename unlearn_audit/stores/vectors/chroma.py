"""Chroma's vectors. In a folder the newest are in its log, and the rest in an index that only marks what is deleted."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from unlearn_audit.stores.formats.packed import from_pickle
from unlearn_audit.stores.formats.sqlite import connect
from unlearn_audit.stores.kinds import chroma
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.vector_store import Ask
from unlearn_audit.stores.vectors import sqlite
from unlearn_audit.stores.vectors.rows import (
    SHORTEST,
    Floats,
    Holdings,
    NotSought,
    VectorRecord,
    Wanted,
    as_vector,
    gathered,
    guarded,
    raw_file,
)

REMEDY = "copy the live entries to a new Chroma folder, and delete the old one"

_LOG = "SELECT id, vector, metadata FROM embeddings_queue WHERE topic LIKE '%' || ? AND vector NOT NULL ORDER BY seq_id"
_INDEXES = "SELECT id FROM segments WHERE collection = ? AND scope = 'VECTOR'"
# hnswlib's. It ends with the count, an element's size, and where its label and its vector start.
_HEADER = struct.Struct("<i2Q4Q")

Row = tuple[Floats, VectorRecord]


def read(store: chroma.ChromaStore, wanted: Wanted) -> Holdings:
    if store.folder:
        yield from _read_folder(store.folder if store.folder.is_file() else store.folder / "chroma.sqlite3")
        return
    with store.asking() as ask:
        for _, path, where in store.collections(ask):
            if wanted(where):
                yield from guarded(gathered(_remote_rows(ask, path, where), where), where)
    yield NotSought("deleted ones stay in the server's index files; list its folder as `source` to have them read")


def _remote_rows(ask: Ask, path: str, where: Where) -> Iterator[Row]:
    for at, fields, embedding in chroma.remote_entries(ask, path, where, with_vectors=True):
        if (vector := as_vector(embedding)) is not None:
            yield vector, VectorRecord(at, fields)


def _read_folder(path: Path) -> Holdings:
    with closing(connect(path)) as connection:
        for key, where in chroma.local_collections(connection):
            yield from guarded(gathered(_local_rows(connection, key, path.parent, where), where, REMEDY), where)
    yield from sqlite.raw_pages(path, Where().at("file chroma.sqlite3"), REMEDY)
    # Also those of collections that were deleted, whose folders Chroma leaves behind.
    for number, index in enumerate(sorted(path.parent.glob("*/data_level0.bin")), 1):
        yield raw_file(index, Where().at(f"vector index {number}", f"file {index.relative_to(path.parent)}"), REMEDY)


def _local_rows(connection: sqlite3.Connection, collection: str, folder: Path, where: Where) -> Iterator[Row]:
    live = {key: VectorRecord(at, fields) for key, at, fields in chroma.local_entries(connection, collection, where)}
    logged = [
        (key, vector, fields)
        for key, blob, fields in connection.execute(_LOG, [collection])
        if (vector := as_vector(blob)) is not None
    ]
    for key, vector, fields in reversed(logged):
        yield vector, live.pop(key, VectorRecord(where.at("its log", f"its log, id {key}"), [fields], residue=True))
    for (segment,) in connection.execute(_INDEXES, [collection]):
        for key, vector in _indexed(folder / segment):
            yield vector, live.pop(key, VectorRecord(where.at("its index"), residue=True))


def _indexed(folder: Path) -> Iterator[tuple[Any, Floats]]:
    """Each vector with its entry's id, or None once it is deleted."""
    if not (folder / "index_metadata.pickle").is_file():  # It was never saved, and the log still has it all.
        return
    *_, count, size, label_at, vector_at = _HEADER.unpack_from((folder / "header.bin").read_bytes())
    length = (label_at - vector_at) // 4
    if length < SHORTEST or not count:
        return
    ids = _ids_by_label(from_pickle((folder / "index_metadata.pickle").read_bytes()))
    with (folder / "data_level0.bin").open("rb") as file:
        for _ in range(count):
            element = file.read(size)
            label = int.from_bytes(element[label_at : label_at + 8], "little")
            yield ids.get(label), np.frombuffer(element, "<f4", length, vector_at)


def _ids_by_label(metadata: Any) -> dict[int, str]:
    """Before version 1.0 it was an object, which unpickles here as its class and its state."""
    state = dict(metadata if isinstance(metadata[0], tuple) else metadata[-1])
    return {label: key for key, label in state["id_to_label"]}
