"""Unpacked bytes as a stream or as a file, without a copy on disk."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.places import CannotRead


class Unpacked(io.RawIOBase):
    """`blocks` starts the unpacking, and is called again to go back."""

    def __init__(self, blocks: Callable[[], Iterator[bytes]]) -> None:
        self._start_over, self._blocks = blocks, blocks()
        self._block, self._block_start, self._position = b"", 0, 0
        self.failure: Exception | None = None

    @property
    def stream(self) -> IO[bytes]:
        return cast(IO[bytes], self)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = {io.SEEK_SET: 0, io.SEEK_CUR: self._position}[whence] + offset
        return self._position

    def _next_block(self) -> bytes | None:
        # A generator that has raised just ends when asked again, which would look like the end of the data.
        if self.failure:
            raise self.failure
        try:
            return next(self._blocks, None)
        except Exception as error:
            self.failure = error
            raise

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._position < self._block_start:
            self._blocks, self._block, self._block_start, self.failure = self._start_over(), b"", 0, None
        while self._position >= self._block_start + len(self._block):
            block = self._next_block()
            if block is None:
                return 0
            self._block_start += len(self._block)
            self._block = block
        start = self._position - self._block_start
        data = self._block[start : start + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def as_path(entry: Entry) -> Iterator[Path]:
    """For a library that opens only paths. On Linux, what is not on disk gets a path to memory."""
    if entry.path:
        yield entry.path.resolve()
        return
    if not hasattr(os, "memfd_create"):
        raise CannotRead("its library opens only a file on disk; put it into a folder")
    with os.fdopen(os.memfd_create("member"), "wb") as memory:
        memory.write(entry.whole())
        memory.flush()
        yield Path(f"/proc/self/fd/{memory.fileno()}")
