"""Chroma: the ids, documents and metadata of every collection."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from unlearn_audit.schema.stores import ChromaStoreSpec
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.formats import read_blob, read_file, sqlite
from unlearn_audit.stores.formats.text import BLOCK, read_bytes
from unlearn_audit.stores.full_text import read_full_text
from unlearn_audit.stores.places import CannotRead, Items, Where, as_residue, with_remedy
from unlearn_audit.stores.records import Pairs, read_record
from unlearn_audit.stores.vector_store import PAGE, Ask, VectorStore

_FIELDS = ("documents", "metadatas", "uris")
_COLLECTIONS = """SELECT c.id, c.name, d.name, d.tenant_id FROM collections c
                  LEFT JOIN databases d ON d.id = c.database_id ORDER BY 4, 3, 2"""
_ENTRIES = """SELECT e.id, embedding_id FROM embeddings e JOIN segments s ON s.id = segment_id
              WHERE s.collection = ? ORDER BY e.id"""
_VALUES = "SELECT key, coalesce(string_value, int_value, float_value) FROM {} WHERE id = ?"
_SETTINGS = "SELECT key, coalesce(str_value, int_value, float_value) FROM collection_metadata WHERE collection_id = ?"
# Its write-ahead log, which keeps what was deleted, as JSON.
_LOG = "SELECT id, metadata FROM embeddings_queue"
_REBUILD = "write the live entries to a new Chroma folder, from a process that has never held the subject's data"


def _collection(number: int, name: str, database: str, tenant: str) -> Where:
    where = Where().named("collection", number, name)
    return Where(where.place, f"tenant {tenant}, database {database}, {where.locator}")


def local_collections(connection: sqlite3.Connection) -> Iterator[tuple[str, Where]]:
    for number, (key, *names) in enumerate(connection.execute(_COLLECTIONS).fetchall(), 1):
        yield key, _collection(number, *names)


def local_entries(connection: sqlite3.Connection, collection: str, where: Where) -> Iterator[tuple[str, Where, Pairs]]:
    """Each with its id, its place and its fields."""
    tables = ["embedding_metadata", *{"embedding_metadata_array"}.intersection(sqlite.table_names(connection))]
    for number, (row, key) in enumerate(connection.execute(_ENTRIES, [collection]), 1):
        values = (pair for table in tables for pair in connection.execute(_VALUES.format(table), [row]))
        fields = Pairs((name.removeprefix("chroma:"), value) for name, value in values)
        yield key, where.at(f"entry {number}", f"id {key}"), fields


def remote_entries(ask: Ask, path: str, where: Where, *, with_vectors: bool) -> Iterator[tuple[Where, list[Any], Any]]:
    """Each with its place, its fields and, if asked for, its vector."""
    expected, number = ask(f"{path}/count"), 0
    query = {"include": [*_FIELDS, "embeddings"] if with_vectors else _FIELDS, "limit": PAGE}
    while number < expected and (page := ask(f"{path}/get", query | {"offset": number}))["ids"]:
        for index, key in enumerate(page["ids"]):
            number += 1
            *fields, vector = (page[part][index] if page.get(part) else None for part in (*_FIELDS, "embeddings"))
            yield where.at(f"entry {number}", f"id {key}"), fields, vector
    # A deletion shifts the later pages, and an entry would be skipped.
    if number < expected or ask(f"{path}/count") < expected:
        raise CannotRead("it shrank while it was being read; run again")


def _read_local(connection: sqlite3.Connection, collection: str, where: Where) -> Items:
    settings = Pairs(connection.execute(_SETTINGS, [collection]))
    yield from read_record(settings, where)
    for _, at, fields in local_entries(connection, collection, where):
        yield from read_record(fields, at)


def _read_index_files(folder: Path) -> Items:
    """Chroma fills an index's unused room with uninitialised memory, and so with text that its process had freed."""
    for number, index in enumerate(sorted({path.parent for path in folder.glob("*/*.bin")}), 1):
        for path in sorted(index.glob("*.bin")):
            where = Where().at(f"vector index {number}", f"file {path.relative_to(folder)}")
            with path.open("rb") as file:
                yield from read_bytes(iter(partial(file.read, BLOCK), b""), where)


def _read_remote(ask: Ask, path: str, where: Where) -> Items:
    for at, fields, _ in remote_entries(ask, path, where, with_vectors=False):
        yield from read_record(fields, at)


def _listed(ask: Ask, path: str) -> Iterator[dict[str, Any]]:
    seen: set[str] = set()
    while page := [item for item in ask(f"{path}?limit=100&offset={len(seen)}") if item["id"] not in seen]:
        seen.update(item["id"] for item in page)
        yield from page


class ChromaStore(VectorStore):
    key_headers = {"x-chroma-token": "{}", "authorization": "Bearer {}"}  # noqa: RUF012

    def __init__(self, spec: ChromaStoreSpec) -> None:
        super().__init__(spec)
        self.tenant = spec.tenant
        self.left_out = "" if spec.source else "other tenants"

    def read_folder(self, folder: Path) -> Items:
        path = folder if folder.is_file() else folder / "chroma.sqlite3"
        with closing(sqlite.connect(path)) as connection:
            for key, where in local_collections(connection):
                yield from where.guard(_read_local(connection, key, where), "it could not be read")
            for number, row in enumerate(connection.execute(_LOG), 1):
                where = Where().at("file chroma.sqlite3, table embeddings_queue").at(f"row {number}")
                yield from as_residue(read_record(row, where, read_blob))
            yield from as_residue(read_full_text(connection, Where().at("file chroma.sqlite3")))
        yield from sqlite.read_residue(path, Where().at("file chroma.sqlite3"))
        # A vector index lists its ids, and keeps deleted ones until it is next saved.
        for number, index in enumerate(sorted(path.parent.glob("*/index_metadata.pickle")), 1):
            where = Where().at(f"vector index {number}", f"file {index.relative_to(path.parent)}")
            yield from as_residue(read_file(index, where))
        yield from with_remedy(as_residue(_read_index_files(path.parent)), _REBUILD)

    def read_server(self, ask: Ask) -> Items:
        for metadata, path, where in self.collections(ask):
            yield from read_record(metadata, where)
            yield from where.guard(_read_remote(ask, path, where), "it could not be read")

    def collections(self, ask: Ask) -> Iterator[tuple[Any, str, Where]]:
        """A server's, each with its metadata, its path and its place."""
        databases = f"/api/v2/tenants/{quote(self.tenant, safe='')}/databases"
        number = 0
        for database in _listed(ask, databases):
            collections = f"{databases}/{quote(database['name'], safe='')}/collections"
            for collection in _listed(ask, collections):
                number += 1
                where = _collection(number, collection["name"], database["name"], self.tenant)
                yield collection.get("metadata"), f"{collections}/{quote(collection['id'], safe='')}", where


Spec = ChromaStoreSpec


def from_spec(spec: ChromaStoreSpec) -> Store:
    return ChromaStore(spec)
