"""Where a picture ends by its own account. Libraries stop there in silence, and anything may have been put after it."""

import io
import re
import struct
from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image

_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_STARTS = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff[\xdb\xe0-\xef]")
# The tags that hold offsets, each with the one that holds their lengths: strips, tiles and a thumbnail.
_TIFF_DATA = {273: 279, 324: 325, 513: 514}
_EXIF_DIRECTORIES = (0x8769, 0x8825)


class _Watched(io.BytesIO):
    furthest = 0

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self.furthest = max(self.furthest, self.tell())
        return data


def _png(data: bytes, at: int = 0) -> int:
    at += 8
    while True:
        size, kind = struct.unpack_from(">I4s", data, at)
        at += size + 12
        if kind == b"IEND":
            return at


def _jpeg(data: bytes, at: int = 0) -> int:
    at += 2
    while marker := _JPEG_MARKER.search(data, at):
        if marker[0] == b"\xff\xd9":
            return marker.end()
        at = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
    raise ValueError("it has no end")


def _gif(data: bytes) -> int:
    stream = _Watched(data)
    assert getattr(Image.open(stream), "n_frames", 1)  # Counting them reads to the end, and no further.
    return stream.furthest


def _tiff(data: bytes) -> int:
    stream = _Watched(data)
    picture = Image.open(stream)
    ends = []
    for frame in range(getattr(picture, "n_frames", 1)):
        picture.seek(frame)
        tags = picture.getexif()
        for directory in _EXIF_DIRECTORIES:
            tags.get_ifd(directory)
        for offsets, lengths in _TIFF_DATA.items():
            ends.append(np.max(np.add(tags.get(offsets, 0), tags.get(lengths, 0))))
    return int(max(stream.furthest, *ends))


def _icon(data: bytes) -> int:
    entries = data[6 : 6 + 16 * int.from_bytes(data[4:6], "little")]
    return int(max(size + offset for size, offset in struct.iter_unpack("<8xII", entries)))


def _boxes(data: bytes) -> int:
    at = 0
    while data[at + 4 : at + 8] in (b"ftyp", b"meta", b"mdat", b"free", b"jP  ", b"jp2h", b"jp2c", b"xml ", b"uuid"):
        size = int.from_bytes(data[at : at + 4])
        if size == 1:
            size = int.from_bytes(data[at + 8 : at + 16])
        at += size or len(data)
    return at


ENDS: dict[str, Callable[[bytes], int]] = {
    "PNG": _png,
    "JPEG": _jpeg,
    "MPO": _jpeg,
    "GIF": _gif,
    "TIFF": _tiff,
    "ICO": _icon,
    "BMP": lambda data: int.from_bytes(data[2:6], "little"),
    "WEBP": lambda data: 8 + int.from_bytes(data[4:8], "little"),
    **dict.fromkeys(["HEIF", "AVIF", "JPEG2000"], _boxes),
}


def pictures_in(data: bytes) -> Iterator[bytes]:
    """The PNG and JPEG files that stand whole inside other data. One with no end runs to the data's."""
    at = 0
    while start := _STARTS.search(data, at):
        try:
            at = (_png if start[0].startswith(b"\x89") else _jpeg)(data, start.start())
        except (ValueError, struct.error):
            at = len(data)
        yield data[start.start() : at]
