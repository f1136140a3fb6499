"""Reads the vectors that a store holds, which the search of its text clears by type.

`holdings` gives them with their records, and also the raw bytes in which deleted ones may linger. `prints` knows one
again by a keyed digest, and `carving` finds one in raw bytes.
"""

from pathlib import Path

from unlearn_audit.stores.base import Store
from unlearn_audit.stores.kinds.chroma import ChromaStore
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.kinds.qdrant import QdrantStore
from unlearn_audit.stores.kinds.sql import SqlStore
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.vectors import chroma, files, postgresql, qdrant, sqlite
from unlearn_audit.stores.vectors.rows import Holdings, NotSought, Wanted, guarded

__all__ = ["holdings"]


def holdings(store: Store, wanted: Wanted = lambda _: True) -> Holdings:
    """Files and tables that are not `wanted` may be left out. A failure is yielded, never raised."""
    return guarded(_by_kind(store, wanted), Where())


def _by_kind(store: Store, wanted: Wanted) -> Holdings:
    if isinstance(store, FilesStore):
        yield from files.read(store.source, wanted)
    elif isinstance(store, ChromaStore):
        yield from chroma.read(store, wanted)
    elif isinstance(store, QdrantStore):
        yield from qdrant.read(store, wanted)
    elif isinstance(store, SqlStore) and isinstance(store.database, Path):
        yield from sqlite.read(store.database, Where(), wanted)
    elif isinstance(store, SqlStore) and store.database.get_backend_name() == "postgresql":  # type: ignore[union-attr]
        yield from postgresql.read(store.database, wanted)  # type: ignore[arg-type]
    else:
        yield NotSought("they are not read from a store of its type")
