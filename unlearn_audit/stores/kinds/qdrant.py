"""Qdrant: the metadata, ids and payloads of every collection."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from unlearn_audit.schema.stores import QdrantStoreSpec
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.formats import sqlite
from unlearn_audit.stores.formats.packed import from_pickle
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.records import parse_json, read_record
from unlearn_audit.stores.vector_store import PAGE, Ask, VectorStore

Points = Iterator[tuple[Where, dict[str, Any]]]


def _placed(points: Iterable[dict[str, Any]], collection: Where) -> Points:
    for number, point in enumerate(points, 1):
        yield collection.at(f"point {number}", f"id {point['id']}"), point


def _settings(folder: Path) -> dict[str, Any]:
    if not (folder / "meta.json").is_file():
        raise CannotRead("it is no folder of Qdrant's Python client; for a server, give its `url`")
    return dict(parse_json((folder / "meta.json").read_text(encoding="utf-8")))


def local_collections(folder: Path) -> Iterator[tuple[Any, Path, Where]]:
    """Each with its metadata, its file and its place."""
    collections = dict(_settings(folder)["collections"])
    # A folder that the list has lost still holds its points.
    names = {*collections, *(path.name for path in folder.glob("collection/*/"))}
    for number, name in enumerate(sorted(names), 1):
        metadata = dict(collections.get(name, ())).get("metadata")
        yield metadata, folder / "collection" / name / "storage.sqlite", Where().named("collection", number, name)


def local_points(path: Path, where: Where) -> Points:
    with closing(sqlite.connect(path)) as connection:
        states = (from_pickle(pickled)[1] for (pickled,) in connection.execute("SELECT point FROM points"))
        yield from _placed((dict(dict(state)["__dict__"]) for state in states), where)


def remote_collections(ask: Ask) -> Iterator[tuple[str, Where]]:
    names = sorted(collection["name"] for collection in ask("/collections")["result"]["collections"])
    for number, name in enumerate(names, 1):
        yield f"/collections/{quote(name, safe='')}", Where().named("collection", number, name)


def remote_points(ask: Ask, path: str, where: Where, *, with_vectors: bool) -> Points:
    return _placed(_scrolled(ask, path, with_vectors), where)


def _scrolled(ask: Ask, path: str, with_vectors: bool) -> Iterator[dict[str, Any]]:
    # In strict mode a larger page is refused.
    strict = ask(path)["result"]["config"].get("strict_mode_config") or {}
    limit, offset = min(PAGE, strict.get("max_query_limit") or PAGE), None
    while True:
        query = {"limit": limit, "offset": offset, "with_payload": True, "with_vector": with_vectors}
        page = ask(f"{path}/points/scroll", query)["result"]
        yield from page["points"]
        if page["next_page_offset"] is None:
            return
        if page["next_page_offset"] == offset:
            raise CannotRead("the server gave the same page twice")
        offset = page["next_page_offset"]


def _read_local(path: Path, where: Where) -> Items:
    for at, point in local_points(path, where):
        yield from read_record(point["payload"], at)
    yield from sqlite.read_residue(path, where)


def _read_remote(ask: Ask, path: str, where: Where) -> Items:
    yield from read_record(ask(path)["result"]["config"].get("metadata"), where)
    for at, point in remote_points(ask, path, where, with_vectors=False):
        yield from read_record(point["payload"], at)


class QdrantStore(VectorStore):
    key_headers = {"api-key": "{}"}  # noqa: RUF012

    def __init__(self, spec: QdrantStoreSpec) -> None:
        super().__init__(spec)
        self.left_out = "" if spec.source else "collections that the audit's key cannot see"

    def read_folder(self, folder: Path) -> Items:
        yield Where().at("aliases", f"aliases {_settings(folder).get('aliases')}").document()
        for metadata, path, where in local_collections(folder):
            yield from read_record(metadata, where)
            yield from where.guard(_read_local(path, where), "it could not be read")

    def read_server(self, ask: Ask) -> Items:
        aliases = [alias["alias_name"] for alias in ask("/aliases")["result"]["aliases"]]
        yield Where().at("aliases", f"aliases {aliases}").document()
        for path, where in remote_collections(ask):
            yield from where.guard(_read_remote(ask, path, where), "it could not be read")


Spec = QdrantStoreSpec


def from_spec(spec: QdrantStoreSpec) -> Store:
    return QdrantStore(spec)
