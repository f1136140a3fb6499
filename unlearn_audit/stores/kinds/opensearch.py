"""OpenSearch or Elasticsearch: every document of every index, hidden ones and those of data streams too.

A search shows only what the user's roles allow, and says nothing of the rest. So the indexes and their fields are
taken from the cluster's state, and the number of documents from the shards, which no role filters.
"""

import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, Literal
from urllib.parse import quote

from unlearn_audit.errors import InputError
from unlearn_audit.schema.base import Text
from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.formats import read_blob
from unlearn_audit.stores.kinds.sql import from_environment
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.records import read_record
from unlearn_audit.stores.servers.base import ServerSpec, ServerStore
from unlearn_audit.stores.servers.opensearch_api import Forbidden, SearchApi
from unlearn_audit.stores.servers.opensearch_mapping import IndexMapping

_PAGE, _PAGE_BYTES = 1000, 4 * 2**20
_REFRESH_SECONDS = 35
# The server's own logins and downloads, which it lets nobody read.
_ITS_OWN = (".security-[0-9]", ".security-tokens-[0-9]", ".opendistro_security", ".geoip_databases")
_DELETED = (
    "its segments still hold deleted or overwritten documents, which no search shows; "
    "a minute after the last deletion, POST to /INDEX/_flush, /INDEX/_forcemerge?max_num_segments=1 and /INDEX/_refresh"
)
_UNSEEN = (
    "it holds documents that a search does not show; "
    "run POST /INDEX/_refresh, and lift any document-level security from the audit's user"
)


class OpenSearchStoreSpec(ServerSpec):
    type: Literal["opensearch"]
    api_key_env: Text | None = None
    indexes: tuple[Text, ...] = ()
    """Globs on the indexes, aliases and data streams that belong to this store. Without it, the whole cluster does."""
    schemes = ("https", "http")


def _is_meant(glob: str, index: str, aliases: list[str]) -> bool:
    in_data_stream = any(fnmatchcase(index, f"*.{prefix}-{glob}-[0-9]*") for prefix in ("ds", "fs"))
    return in_data_stream or any(fnmatchcase(name, glob) for name in (index, *aliases))


def _statistics(api: SearchApi, path: str) -> dict[str, Any]:
    reply = api.get(f"{path}/_stats/docs,store,segments,refresh")["_all"]
    if "docs" not in reply["primaries"]:
        raise CannotRead("none of its shards is available")
    return dict(reply)


def _refreshed(api: SearchApi, path: str, interval: str | None) -> bool:
    """Waits until what was written so far can be seen. To ask for a refresh would not be read-only."""
    before = _statistics(api, path)["primaries"]
    deadline = time.monotonic() + (0 if interval == "-1" else _REFRESH_SECONDS)
    now = before
    while now["segments"]["index_writer_memory_in_bytes"]:
        if now["refresh"]["external_total"] > before["refresh"]["external_total"]:
            break
        if time.monotonic() >= deadline:
            return False
        api.get(f"{path}/_count")  # An idle index refreshes only when it is searched.
        time.sleep(0.25)
        now = _statistics(api, path)["primaries"]
    return True


def _all_fields(api: SearchApi, index: str) -> set[str]:
    """Also those that field-level security takes out of the index's mapping and out of its documents."""
    state = api.get(f"/_cluster/state/metadata/{quote(index, safe='')}", filter_path="metadata.indices.*.mappings")
    mappings = state.get("metadata", {}).get("indices", {}).get(index, {}).get("mappings", {})
    return {path for mapping in mappings.values() for path in IndexMapping(mapping).types}


def _read_documents(api: SearchApi, path: str, settings: dict[str, Any], mapping: IndexMapping, where: Where) -> Items:
    refreshed = _refreshed(api, path, settings.get("index.refresh_interval"))
    before = _statistics(api, path)["primaries"]
    fitting = _PAGE_BYTES * before["docs"]["count"] // max(1, before["store"]["size_in_bytes"])
    size = max(1, min(_PAGE, fitting, int(settings.get("index.max_result_window", _PAGE))))
    query = {"size": size, "sort": ["_doc"], "_source": mapping.has_source, "stored_fields": ["*"]}
    # An index's own pipeline may filter what a search returns.
    options = {"search_pipeline": "_none"} if "index.search.default_pipeline" in settings else {}
    number = 0
    for number, hit in enumerate(api.hits(path, query, **options), 1):
        record = where.at(f"record {number}", f"id {hit['_id']}")
        fields = [mapping.plain(hit.get("_source", hit.get("fields"))), hit.get("_routing")]
        yield from read_record(fields, record, read_blob)
    if mapping.vectors:
        yield Cleared(kind="column of vectors")
    after = _statistics(api, path)
    if not refreshed or number + mapping.nested < min(before["docs"]["count"], after["primaries"]["docs"]["count"]):
        yield where.unreadable(_UNSEEN)
    if after["total"]["docs"]["deleted"]:
        yield where.at("deleted documents").unreadable(_DELETED)


class OpenSearchStore(ServerStore):
    def __init__(self, spec: OpenSearchStoreSpec) -> None:
        self.name, self.check, self._url, self._globs = spec.name, spec.check, spec.address(), spec.indexes
        self.left_out = "indexes that `indexes` does not name" if spec.indexes else ""
        self._key = spec.api_key_env and from_environment(spec.api_key_env, spec.name)
        if not self._url.startswith(("https://", "http://")):
            fix = "Write it as https://user:password@host:9200."
            raise InputError("The URL is not one of OpenSearch.", fix=fix, place=f"store {spec.name}")

    def listing(self) -> Iterator[Part]:
        with SearchApi(self._url, self._key) as api:
            try:
                wanted = "cluster_name,metadata.indices.*.state,metadata.indices.*.aliases"
                indexes = api.get("/_cluster/state/metadata", filter_path=wanted).get("metadata", {}).get("indices", {})
                whole = True
            except Forbidden:
                reason = "the audit's user may be shown only some indexes; allow it to monitor the cluster"
                yield Part.of(Where().unreadable(reason))
                listed = api.get("/_resolve/index/*", expand_wildcards="all")["indices"]
                indexes, whole = {index["name"]: index for index in listed}, False
        unmatched = set(self._globs)
        for number, (name, index) in enumerate(sorted(indexes.items()), 1):
            globs = {glob for glob in self._globs if _is_meant(glob, name, index.get("aliases", []))}
            unmatched -= globs
            if (self._globs and not globs) or any(fnmatchcase(name, own) for own in _ITS_OWN):
                continue
            where = Where().named("index", number, name)
            yield Part.of(where.document())
            if index.get("state") == "close":
                yield Part.of(where.unreadable("it is closed; open it, and run again"))
            else:
                yield self.part(where, self._read_index, name, whole)
        if unmatched:
            yield Part.of(Where().unreadable("an entry of `indexes` matches no index, alias or data stream"))

    def _read_index(self, name: str, sees_state: bool, where: Where) -> Items:
        path = f"/{quote(name, safe='')}"
        with SearchApi(self._url, self._key) as api:
            fields = _all_fields(api, name) if sees_state else set()
            described = api.get(path, flat_settings=True)[name]
            mapping = IndexMapping(described["mappings"])
            # An alias's filter, or a field's name, may spell out a person.
            yield from read_record([described["aliases"], described["mappings"]], where.at("aliases and mapping"))
            if not mapping.keeps_all:
                yield where.unreadable("its mapping turns `_source` off or filters it, so not all of it can be read")
            if fields - mapping.types.keys():
                yield where.unreadable("field-level security hides some of its fields from the audit's user")
            yield from _read_documents(api, path, described["settings"], mapping, where)


Spec = OpenSearchStoreSpec


def from_spec(spec: OpenSearchStoreSpec) -> Store:
    return OpenSearchStore(spec)
