"""7z archives, unpacked in one pass and in memory."""

import io
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from queue import Empty, Queue
from threading import Thread
from typing import IO, Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.text import BLOCK
from unlearn_audit.stores.formats.unpacking import Unpacked
from unlearn_audit.stores.places import CannotRead, Items

_HELD = 64 * 2**20


def recognises(name: str, head: Head) -> bool:
    return head.startswith(b"7z\xbc\xaf\x27\x1c")


class _Pipe:
    """py7zr writes each member to a file that it is given. This is that file, and a thread lets it be read instead."""

    def __init__(self, archive: Any) -> None:
        self._queue: Queue[bytes | Exception | None] = Queue(1)
        self._abandoned = False
        self._thread = Thread(target=self._unpack, args=[archive], daemon=True)

    def _unpack(self, archive: Any) -> None:
        try:
            archive.extractall(factory=self)
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)

    def create(self, name: str) -> "_Pipe":
        return self

    def write(self, data: bytes) -> int:
        if self._abandoned:
            raise EOFError
        self._queue.put(bytes(data))
        return len(data)

    def seekable(self) -> bool:
        return False

    def close(self) -> None:
        """py7zr calls it after each member."""

    def blocks(self) -> Generator[bytes, None, None]:
        """All members, one after another."""
        self._thread.start()
        try:
            while (block := self._queue.get()) is not None:
                if isinstance(block, Exception):
                    raise block
                yield block
        finally:
            self._abandoned = True
            while self._thread.is_alive():
                with suppress(Empty):
                    self._queue.get(timeout=0.05)


def _member(members: IO[bytes], start: int, size: int) -> IO[bytes]:
    def blocks() -> Iterator[bytes]:
        members.seek(start)
        left = size
        while left:
            block = members.read(min(left, BLOCK))
            if not block:
                raise CannotRead("it is cut short")
            left -= len(block)
            yield block

    # To go back in a member means to unpack the archive again, and some readers do go back.
    return io.BytesIO(b"".join(blocks())) if size <= _HELD else Unpacked(blocks).stream


def _open(stream: IO[bytes]) -> Any:
    import py7zr

    stream.seek(0)
    try:
        archive = py7zr.SevenZipFile(stream)
    except py7zr.PasswordRequired:
        raise CannotRead("it is encrypted") from None
    if archive.needs_password():
        raise CannotRead("it is encrypted")
    return archive


def read(entry: Entry) -> Items:
    stream = entry.random_access()
    listed = _open(stream).list()
    if sum(info.uncompressed for info in listed) > entry.allowance.size:
        raise CannotRead("it unpacks to more than the limit; unpack it into the folder")
    with ExitStack() as passes:

        def unpack() -> Iterator[bytes]:
            passes.close()
            return passes.enter_context(closing(_Pipe(_open(stream)).blocks()))

        members, start = Unpacked(unpack).stream, 0
        for number, info in enumerate(listed, 1):
            where = entry.where.named("member", number, info.filename)
            yield where.document()
            member = _member(members, start, info.uncompressed)
            yield from where.guard(entry.read_member(member, info.filename, where), "it is damaged")
            entry.allowance.spend()
            start += info.uncompressed
        members.seek(start)
        if members.read(1):  # This also waits for the last member's checksum.
            raise CannotRead("it holds more than it lists")
