"""The bytes of a ZIP file that its directory does not account for: before, between and after its members."""

import io
import struct
from collections.abc import Iterator
from typing import IO
from zipfile import ZipFile, ZipInfo

from unlearn_audit.stores.formats.entry import MAX_WHOLE, Entry
from unlearn_audit.stores.places import CannotRead, Items

_LOCAL_HEADER = 30
_LONGEST_DESCRIPTOR = 24
_DIRECTORY_END = b"PK\x05\x06"
_DIRECTORY_END_SIZE = 22


def _end_of(info: ZipInfo, stream: IO[bytes]) -> int:
    stream.seek(info.header_offset + _LOCAL_HEADER - 4)
    name_size, extra_size = struct.unpack("<HH", stream.read(4))
    return int(info.header_offset + _LOCAL_HEADER + name_size + extra_size + info.compress_size)


def _gaps(archive: ZipFile, stream: IO[bytes]) -> Iterator[tuple[int, int]]:
    reached = allowed = 0
    for info in sorted(archive.infolist(), key=lambda info: info.header_offset):
        if info.header_offset > reached + allowed:
            yield reached, info.header_offset
        reached = _end_of(info, stream)
        allowed = _LONGEST_DESCRIPTOR if info.flag_bits & 8 else 0
    if archive.start_dir > reached + allowed:
        yield reached, archive.start_dir
    size = stream.seek(0, io.SEEK_END)
    tail_start = stream.seek(max(archive.start_dir, size - 2**17))
    yield tail_start + stream.read().rindex(_DIRECTORY_END) + _DIRECTORY_END_SIZE + len(archive.comment), size


def read_gaps(entry: Entry, archive: ZipFile, stream: IO[bytes]) -> Items:
    """A member that was struck from the directory leaves such a gap, and so does a file put after the archive."""
    for start, end in list(_gaps(archive, stream)):
        if end - start > MAX_WHOLE:
            raise CannotRead("much of it belongs to no member")
        stream.seek(start)
        data = stream.read(max(0, end - start))
        if data.strip(b"\0\r\n "):
            yield from entry.read_part(data, entry.where.at("data outside its members"))
