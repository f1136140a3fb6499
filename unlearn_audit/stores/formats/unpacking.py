"""A stream of unpacked bytes that is made as it is read."""

import io
from collections.abc import Callable, Iterator
from typing import IO, cast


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
