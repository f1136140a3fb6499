"""GridFS files, put together from their chunks. Chunks can outlive their entry in `.files`, so they lead."""

from typing import TYPE_CHECKING, Any

from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.servers.failures import Cause, explained
from unlearn_audit.stores.servers.streams import by_ranges, read_stream

if TYPE_CHECKING:
    from pymongo.collection import Collection

CHUNK = {"files_id": {"$exists": True}, "n": {"$type": "number"}, "data": {"$type": "binData"}}
"""What tells a chunk from a document of some other collection that is called `.chunks`."""
_SIZE = {"$binarySize": "$data"}
_FILES: list[dict[str, Any]] = [
    {"$match": CHUNK},
    {"$group": {"_id": "$files_id", "length": {"$sum": _SIZE}, "chunkSize": {"$max": _SIZE}}},
    {"$sort": {"_id": 1}},
]


def _read_file(root: "Collection[Any]", measured: dict[str, Any], name: str, where: Where) -> Items:
    from gridfs import GridOut
    from gridfs.errors import CorruptGridFile

    def fetch(start: int, end: int) -> bytes:
        with GridOut(root, file_document=measured) as file:
            file.seek(start)
            try:
                return bytes(file.read(end - start))
            except CorruptGridFile:
                raise CannotRead("some of its chunks are missing or damaged") from None

    yield from read_stream(by_ranges(fetch, measured["length"]), measured["length"], name, where)


def read_files(chunks: "Collection[Any]", collection: Where, cause: Cause) -> Items:
    root = chunks.database[chunks.name.removesuffix(".chunks")]
    # A small batch, since the server drops a cursor that waits ten minutes for the files before it.
    for number, measured in enumerate(chunks.aggregate(_FILES, allowDiskUse=True, batchSize=20), 1):
        entry = root["files"].find_one({"_id": {"$eq": measured["_id"]}}) or {}
        name = str(entry.get("filename") or measured["_id"])
        where = collection.named("file", number, name)
        yield from explained(_read_file(root, measured, name, where), where, cause)
