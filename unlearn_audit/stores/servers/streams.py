"""Reads a file that a server holds, through the readers of files and with no copy on disk."""

import io
from collections.abc import Callable
from typing import IO

from unlearn_audit.schema.stores import Document
from unlearn_audit.stores.formats import read_entry
from unlearn_audit.stores.formats.entry import Allowance, Entry
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import CannotRead, Items, Where

BLOCK = 8 * 2**20

Fetch = Callable[[int, int], bytes]
"""Gives the bytes from one offset up to, and not with, another."""


class _Ranges(io.RawIOBase):
    """Keeps the last two blocks, since readers go back to a file's start or its index."""

    def __init__(self, fetch: Fetch, size: int) -> None:
        self._fetch, self._size = fetch, size
        self._position = 0
        self._blocks: dict[int, bytes] = {}

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence] + offset
        if position < 0:
            raise OSError("before the start")
        self._position = position
        return position

    def _block(self, start: int) -> bytes:
        end = min(start + BLOCK, self._size)
        block = self._blocks.pop(start, None) or self._fetch(start, end)
        if len(block) != end - start:
            raise CannotRead("it changed while it was being read; run again")
        self._blocks = dict([*self._blocks.items(), (start, block)][-2:])
        return block

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._position >= self._size:
            return 0
        offset = self._position % BLOCK
        data = memoryview(self._block(self._position - offset))[offset : offset + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def by_ranges(fetch: Fetch, size: int) -> IO[bytes]:
    return io.BufferedReader(_Ranges(fetch, size), 2**16)


def read_stream(
    stream: IO[bytes], size: int, name: str, where: Where, encoding: str | None = None, picker: Picker | None = None
) -> Items:
    """As `read_file`. The stream is seekable, and `name` hints at the format."""
    entry = Entry(stream, name, where, Allowance.for_size(size), read_entry, encoding, picker=picker)
    return read_entry(entry)


def with_remedy(items: Items, remedy: str) -> Items:
    for item in items:
        yield item.model_copy(update={"remedy": remedy}) if remedy and isinstance(item, Document) else item
