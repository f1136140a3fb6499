"""A file on disk, or inside another file, with the limits that keep a hostile one from exhausting the machine."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from unlearn_audit.stores.formats.heads import HEAD_SIZE, Head
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import CannotRead, Items, Where

MAX_DEPTH = 8
MAX_MEMBERS = 200_000
MAX_EXPANSION = 200
"""A file may unpack to this many times its size, or to MIN_ALLOWANCE if that is more."""
MIN_ALLOWANCE = 256 * 2**20
MAX_WHOLE = 256 * 2**20
"""For formats that have to be held in memory."""
_BUFFERED = 4 * 2**20


@dataclass
class Allowance:
    """Shared by all that one outermost file holds."""

    size: int
    members: int = MAX_MEMBERS

    @classmethod
    def for_size(cls, size: int) -> "Allowance":
        return cls(max(MIN_ALLOWANCE, MAX_EXPANSION * size))

    def spend(self, size: int = 0, members: int = 0) -> None:
        self.size -= size
        self.members -= members
        if self.spent:
            raise CannotRead("it unpacks to more than the limit; unpack it into the folder")

    @property
    def spent(self) -> bool:
        return self.size < 0 or self.members < 0


class _Member(io.RawIOBase):
    """Charges for each byte once. It keeps the first bytes, since going back in a compressed stream starts it over."""

    def __init__(self, stream: IO[bytes], allowance: Allowance) -> None:
        self._stream, self._allowance = stream, allowance
        self._start = bytearray()
        self._position = self._paid = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def _pay_up_to(self, end: int) -> None:
        fresh, self._paid = max(0, end - self._paid), max(end, self._paid)
        self._allowance.spend(fresh)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = {io.SEEK_SET: 0, io.SEEK_CUR: self._position}[whence] + offset
        self._pay_up_to(self._position)
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data: bytes | bytearray = self._start[self._position : self._position + len(buffer)]
        if not data:
            self._stream.seek(self._position)
            data = self._stream.read(len(buffer))
            if self._position == len(self._start) < _BUFFERED:
                self._start += data
        buffer[: len(data)] = data
        self.seek(len(data), io.SEEK_CUR)
        return len(data)


@dataclass(frozen=True)
class Entry:
    stream: IO[bytes]
    """Seekable, and at its start."""
    name: str
    where: Where
    allowance: Allowance
    reader: Callable[["Entry"], Items]
    """Reads any format. It is passed along so that containers need not import what imports them."""
    encoding: str | None = None
    path: Path | None = None
    depth: int = 0
    picker: Picker | None = None
    """Given by a search. A reader may leave out the records that it does not pick."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def head(self) -> Head:
        head = Head(self.stream.read(HEAD_SIZE))
        self.stream.seek(0)
        return head

    def whole(self) -> bytes:
        data = bytearray()
        while block := self.stream.read(2**20):
            data += block
            if len(data) > MAX_WHOLE:
                raise CannotRead(f"it is over the limit of {MAX_WHOLE // 2**20} MiB for its format")
        return bytes(data)

    def random_access(self) -> IO[bytes]:
        """Seeking back in a compressed stream unpacks it again from the start, so a member is held in memory."""
        return io.BytesIO(self.whole()) if self.depth else self.stream

    def member(self, stream: IO[bytes], name: str, where: Where) -> "Entry":
        """What a container holds. Nothing is unpacked to disk, where it would be a new copy of the data."""
        if self.depth >= MAX_DEPTH:
            raise CannotRead(f"it is nested more than {MAX_DEPTH} deep; unpack it into the folder")
        self.allowance.spend(members=1)
        metered = io.BufferedReader(_Member(stream, self.allowance), 2**16)
        return replace(self, stream=metered, name=name, where=where, path=None, depth=self.depth + 1)

    def read_member(self, stream: IO[bytes], name: str, where: Where) -> Items:
        yield from self.reader(self.member(stream, name, where))

    def read_blob(self, data: bytes, where: Where) -> Items:
        """A database's blob has an allowance of its own, unless the database came out of an archive."""
        holder = replace(self, allowance=Allowance.for_size(len(data))) if self.path else self
        holder = replace(holder, picker=None)  # All of its text joins the record that holds it.
        return where.guard(holder.read_member(io.BytesIO(data), "", where), "a blob in it is damaged")

    def read_part(self, data: bytes, where: Where, name: str = "part") -> Items:
        """A file inside this one. If it is damaged, the rest is still read."""
        return where.guard(self.read_member(io.BytesIO(data), name, where), "it is damaged")

    def read_rest(self, data: bytes) -> Items:
        """What follows the end that its format gives it. No viewer shows that, so it is a file of its own."""
        if data.strip(b"\0\r\n "):
            yield from self.read_part(data.lstrip(b"\0"), self.where.at("data after its end"))
