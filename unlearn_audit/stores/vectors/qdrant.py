"""Qdrant's vectors, also named ones and several to a point. Sparse ones are left out."""

from collections.abc import Iterable, Iterator
from typing import Any

from unlearn_audit.stores.kinds import qdrant
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.vectors import sqlite
from unlearn_audit.stores.vectors.rows import (
    Floats,
    Holdings,
    NotSought,
    VectorRecord,
    Wanted,
    gathered,
    guarded,
    vectors_in,
)

_REMEDY = "with no client open, run `VACUUM` on the collection's storage.sqlite"


def read(store: qdrant.QdrantStore, wanted: Wanted) -> Holdings:
    if store.folder:
        for _, path, where in qdrant.local_collections(store.folder):
            if wanted(where):
                yield from guarded(gathered(_rows(qdrant.local_points(path, where)), where), where)
                yield from sqlite.raw_pages(path, where, _REMEDY)
        return
    with store.asking() as ask:
        for address, where in qdrant.remote_collections(ask):
            if wanted(where):
                points = qdrant.remote_points(ask, address, where, with_vectors=True)
                yield from guarded(gathered(_rows(points), where), where)
    yield NotSought("deleted ones stay in the server's segment files, which its API does not show")


def _rows(points: Iterable[tuple[Where, dict[str, Any]]]) -> Iterator[tuple[Floats, VectorRecord]]:
    for where, point in points:
        yield from ((vector, VectorRecord(where, point["payload"])) for vector in vectors_in(point["vector"]))
