"""Google's and Azure's buckets, through fsspec, which shows only what is current."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.servers.base import ServerStore
from unlearn_audit.stores.servers.streams import by_ranges, read_stream

_NOT_LISTED = (
    "old versions, soft-deleted objects, metadata and tags are not read on this cloud; "
    "check that they hold nothing, and `accept` this"
)


def _cause(error: Exception) -> str | None:
    if isinstance(error, FileNotFoundError):
        return "it does not exist"
    return "the audit's credentials may not read it" if isinstance(error, PermissionError) else None


class CloudStore(ServerStore):
    may_be_vast = True
    cause = staticmethod(_cause)
    most_workers = None

    def __init__(self, name: str, url: str, check: str | None, encoding: str | None) -> None:
        self.name, self.check, self._url, self._encoding = name, check, url, encoding

    def _open(self) -> tuple[Any, str]:
        from fsspec import url_to_fs

        system, root = url_to_fs(self._url, use_listings_cache=False)
        return system, root.rstrip("/")

    def listing(self) -> Iterator[Part]:
        yield Part.of(Where().at("old versions").unreadable(_NOT_LISTED))
        system, root = self._open()
        numbers = count(1)
        for _, _, files in system.walk(root, detail=True, on_error="raise"):
            for path, size in sorted((file["name"], file["size"]) for file in files.values()):
                where = Where().named("file", next(numbers), path.removeprefix(f"{root}/"))
                yield self.file_part(where, self._read_object, path, size, size=size)

    def _read_object(self, path: str, size: int, where: Where, picker: Picker | None) -> Items:
        yield where.document()
        system, _ = self._open()
        stream = by_ranges(partial(system.cat_file, path), size)
        yield from read_stream(stream, size, path, where, self._encoding, picker)
