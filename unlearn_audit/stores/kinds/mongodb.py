"""MongoDB: every collection of every database, GridFS files as files, and what the oplog still holds."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import parse_qs, unquote

from unlearn_audit.errors import InputError
from unlearn_audit.schema.base import Text
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.servers import failures, gridfs
from unlearn_audit.stores.servers.base import ServerSpec, ServerStore, require_extra
from unlearn_audit.stores.servers.streams import with_remedy

if TYPE_CHECKING:
    from pymongo import MongoClient
    from pymongo.collection import Collection
    from pymongo.database import Database

_URL = re.compile(r"(?P<scheme>mongodb(?:\+srv)?)://(?:[^/]*@)?(?P<hosts>[^/?@]+)(?:/[^?]*)?(?:\?(?P<query>.*))?")
_TIMEOUTS = {"serverSelectionTimeoutMS": 10_000, "socketTimeoutMS": 600_000}
_DENIED = 13
_BY_CODE = {
    _DENIED: "the audit's user may not read it; give that user the role `read` on its database",
    18: failures.LOGIN_REFUSED,
    43: "the server dropped the cursor; run again",
    136: "it was overwritten while it was being read; run again",
}
# The server's own books. A time series is read through its name, and a view's definition comes with the listing.
_BOOKKEEPING = re.compile(
    r"admin\.system\.(?!js|profile).*|local\.(startup_log|replset\..*|system\.(?!profile).*)"
    r"|[^.]*\.system\.(views|buckets\..*)"
)
_DEFINITIONS = ("pipeline", "validator")
_REMEDIES = {
    "local.oplog.rs": "let the oplog roll over on every member; replSetResizeOplog makes it do so sooner",
    "config.system.preimages": "set changeStreamOptions.preAndPostImages.expireAfterSeconds, and let it pass",
}


def _hosts(url: str) -> list[str]:
    parts = _URL.fullmatch(url)
    return [unquote(re.sub(r":\d+$", "", host)).strip("[]") for host in parts["hosts"].split(",")] if parts else []


class MongoStoreSpec(ServerSpec):
    type: Literal["mongodb"]
    databases: tuple[Text, ...] = ()
    """The only ones that belong to this store. Without it, the whole server does."""
    schemes = ("mongodb", "mongodb+srv")

    @property
    def hosts(self) -> tuple[str, ...]:
        hosts = _hosts(self.url or os.environ.get(self.url_env or "", ""))
        return tuple(dict.fromkeys(host for host in hosts if not host.startswith("/")))


def _cause(error: Exception) -> str | None:
    from pymongo import errors

    if isinstance(error, errors.ConnectionFailure):
        return failures.NO_TLS if "SSL" in str(error) else failures.UNREACHABLE
    if not isinstance(error, errors.OperationFailure):
        return None
    return failures.LOGIN_REFUSED if "requires authentication" in str(error) else _BY_CODE.get(error.code or 0)


def _listed(database: "Database[Any]", command: str, only_authorised: str) -> tuple[Any, bool]:
    """A listing, and whether it is whole. Unless told otherwise, the server lists only what the user may read."""
    from pymongo.errors import OperationFailure

    ask = database.command if command == "listDatabases" else database.cursor_command
    try:
        return ask({command: 1, only_authorised: False}), True
    except OperationFailure as error:
        if error.code != _DENIED:
            raise
    return ask({command: 1, only_authorised: True, "nameOnly": True}), False


def _read_documents(collection: "Collection[Any]", query: dict[str, Any], where: Where) -> Items:
    from unlearn_audit.stores.servers.mongodb_values import read_document

    in_gridfs = collection.name.endswith(".chunks")
    queries = [({"$nor": [gridfs.CHUNK]}, None), (gridfs.CHUNK, {"data": False})] if in_gridfs else [(query, None)]
    documents = (document for asked in queries for document in collection.find(*asked, batch_size=1000))
    for number, document in enumerate(documents, 1):
        record = where.at(f"record {number}", f"id {document['_id']}" if "_id" in document else None)
        yield from record.guard(read_document(document, record), "it could not be read")
    if in_gridfs:
        yield from gridfs.read_files(collection, where, _cause)


class MongoStore(ServerStore):
    cause = staticmethod(_cause)

    def __init__(self, spec: MongoStoreSpec) -> None:
        require_extra("pymongo", "A MongoDB store", "mongodb")
        from pymongo.errors import ConfigurationError

        self.name, self.check, self._url, self._databases = spec.name, spec.check, spec.address(), spec.databases
        self.left_out = "databases that `databases` does not name" if spec.databases else ""
        try:
            self._connect().close()
        except (ConfigurationError, ValueError):
            fix = "Write it as mongodb://user:password@host:27017/, with any @ : / or % in the password escaped."
            raise InputError("The URL is not one of MongoDB.", fix=fix, place=f"store {spec.name}") from None

    def _connect(self) -> "MongoClient[Any]":
        from pymongo import MongoClient

        parts = _URL.fullmatch(self._url)
        if not parts:
            raise ValueError
        given = {name.lower() for name in parse_qs(parts["query"] or "")}
        options: dict[str, Any] = {name: value for name, value in _TIMEOUTS.items() if name.lower() not in given}
        # Left alone, the driver goes on to the other members of a replica set, which the request does not name.
        one_host = parts["scheme"] == "mongodb" and len(_hosts(self._url)) == 1
        if one_host and not given & {"replicaset", "directconnection", "loadbalanced"}:
            options["directConnection"] = True
        options |= {"datetime_conversion": "DATETIME_AUTO", "unicode_decode_error_handler": "replace"}
        return MongoClient(self._url, connect=False, **options)

    def listing(self) -> Iterator[Part]:
        with self._connect() as client:
            replicated = "setName" in client.admin.command("hello")
            reply, whole = _listed(client.admin, "listDatabases", "authorizedDatabases")
            present = {database["name"] for database in reply["databases"]}
            if not whole and not self._databases:
                fix = "give it the role `readAnyDatabase`, or name this store's `databases`"
                yield Part.of(Where().unreadable(f"the audit's user may list only some databases; {fix}"))
            # These two are the server's own, and `readAnyDatabase` leaves them out. Only the oplog is worth a grant.
            names = self._databases or sorted(present - {"config"} - (set() if replicated else {"local"}))
            for number, name in enumerate(names, 1):
                where = Where().named("database", number, name)
                if name in present:
                    yield from self._list_database(client[name], where)
                else:
                    yield Part.of(where.unreadable(f"{failures.NO_DATABASE} that the audit's user may read"))

    def _list_database(self, database: "Database[Any]", where: Where) -> Iterator[Part]:
        from pymongo.errors import OperationFailure

        from unlearn_audit.stores.servers.mongodb_values import read_document

        yield Part.of(where.document())
        try:
            cursor, whole = _listed(database, "listCollections", "authorizedCollections")
        except OperationFailure as error:
            if error.code != _DENIED:
                raise
            cursor, whole = [], False
        if not whole:
            reason = "the audit's user may not list all of its collections; give that user the role `read` on it"
            yield Part.of(where.unreadable(reason))
        collections = sorted(cursor, key=lambda collection: collection["name"])
        for number, collection in enumerate(collections, 1):
            name, options = collection["name"], collection.get("options", {})
            if _BOOKKEEPING.fullmatch(f"{database.name}.{name}"):
                continue
            inside = where.named("collection", number, name)
            # A view's filter or a validator may spell out a person.
            yield Part.of(*read_document({key: options[key] for key in _DEFINITIONS if key in options}, inside))
            if collection["type"] != "view":
                yield self.part(inside, self._read_collection, database.name, name, {})
            if options.get("changeStreamPreAndPostImages", {}).get("enabled"):
                earlier = {"_id.nsUUID": collection["info"]["uuid"]}
                yield self.part(inside.at("pre-images"), self._read_collection, "config", "system.preimages", earlier)

    def _read_collection(self, database: str, name: str, query: dict[str, Any], where: Where) -> Items:
        with self._connect() as client:
            items = _read_documents(client[database][name], query, where)
            yield from with_remedy(items, _REMEDIES.get(f"{database}.{name}", ""))


Spec = MongoStoreSpec


def from_spec(spec: MongoStoreSpec) -> Store:
    return MongoStore(spec)
