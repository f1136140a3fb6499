"""Qdrant: the metadata, ids and payloads of every collection."""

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
from unlearn_audit.stores.vectors import PAGE, Ask, VectorStore


def _read_point(collection: Where, number: int, point: dict[str, Any]) -> Items:
    return read_record(point["payload"], collection.at(f"point {number}", f"id {point['id']}"))


def _read_local(path: Path, where: Where) -> Items:
    with closing(sqlite.connect(path)) as connection:
        for number, (pickled,) in enumerate(connection.execute("SELECT point FROM points"), 1):
            _, state = from_pickle(pickled)
            yield from _read_point(where, number, dict(dict(state)["__dict__"]))
    yield from sqlite.read_residue(path, where)


def _read_remote(ask: Ask, name: str, where: Where) -> Items:
    path = f"/collections/{quote(name, safe='')}"
    config = ask(path)["result"]["config"]
    yield from read_record(config.get("metadata"), where)
    # In strict mode a larger page is refused.
    limit = min(PAGE, (config.get("strict_mode_config") or {}).get("max_query_limit") or PAGE)
    offset, number = None, 0
    while True:
        query = {"limit": limit, "offset": offset, "with_payload": True, "with_vector": False}
        page = ask(f"{path}/points/scroll", query)["result"]
        for point in page["points"]:
            number += 1
            yield from _read_point(where, number, point)
        if page["next_page_offset"] is None:
            return
        if page["next_page_offset"] == offset:
            raise CannotRead("the server gave the same page twice")
        offset = page["next_page_offset"]


class QdrantStore(VectorStore):
    key_headers = {"api-key": "{}"}  # noqa: RUF012

    def __init__(self, spec: QdrantStoreSpec) -> None:
        super().__init__(spec)
        self.left_out = "" if spec.source else "collections that the audit's key cannot see"

    def read_folder(self, folder: Path) -> Items:
        if not (folder / "meta.json").is_file():
            raise CannotRead("it is no folder of Qdrant's Python client; for a server, give its `url`")
        settings = dict(parse_json((folder / "meta.json").read_text(encoding="utf-8")))
        yield Where().at("aliases", f"aliases {settings.get('aliases')}").document()
        collections = dict(settings["collections"])
        # A folder that the list has lost still holds its points.
        names = {*collections, *(path.name for path in folder.glob("collection/*/"))}
        for number, name in enumerate(sorted(names), 1):
            where = Where().named("collection", number, name)
            yield from read_record(dict(collections.get(name, ())).get("metadata"), where)
            points = _read_local(folder / "collection" / name / "storage.sqlite", where)
            yield from where.guard(points, "it could not be read")

    def read_server(self, ask: Ask) -> Items:
        aliases = [alias["alias_name"] for alias in ask("/aliases")["result"]["aliases"]]
        yield Where().at("aliases", f"aliases {aliases}").document()
        names = sorted(collection["name"] for collection in ask("/collections")["result"]["collections"])
        for number, name in enumerate(names, 1):
            where = Where().named("collection", number, name)
            yield from where.guard(_read_remote(ask, name, where), "it could not be read")


Spec = QdrantStoreSpec


def from_spec(spec: QdrantStoreSpec) -> Store:
    return QdrantStore(spec)
