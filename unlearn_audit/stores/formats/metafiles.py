"""Windows metafiles (EMF and WMF), in which office files keep logos, charts and pasted tables."""

import io
import struct
from collections.abc import Iterator

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.text import read_bytes, read_prose
from unlearn_audit.stores.ocr import read_picture
from unlearn_audit.stores.places import CannotRead, Items, as_residue

_PLACEABLE = b"\xd7\xcd\xc6\x9a"
_EMF_TEXT = {83: "cp1252", 84: "utf-16-le"}
_EMF_OTHER_TEXT = frozenset({96, 97, 108})
# For each record that draws a bitmap, where it says where its header and its bits are.
_EMF_BITMAPS = {76: 84, 77: 84, 78: 84, 79: 96, 80: 48, 81: 48, 114: 84, 116: 84}
_WMF_BITMAPS = {0x0940: 22, 0x0B41: 26, 0x0D33: 24, 0x0F43: 28}
_GLYPHS_NOT_LETTERS = 0x10
_LONGEST_OUTLINE = 20_000
"""Bytes of drawing that a logo may take. More could be a page of letters drawn as outlines."""

Drawn = str | bytes | int
"""Text, a bitmap, or the size of any other record."""


def _emf(data: bytes) -> Iterator[Drawn]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at)
        record = data[at : at + size]
        if size < 8 or kind in _EMF_OTHER_TEXT:
            raise CannotRead("it is a drawing that cannot be read; convert it to PNG")
        if kind in _EMF_TEXT:
            letters, start, options = struct.unpack_from("<III", record, 44)
            if options & _GLYPHS_NOT_LETTERS:
                raise CannotRead("it is a drawing whose text is only glyphs; convert it to PNG")
            yield record[start : start + letters * (1 + (kind == 84))].decode(_EMF_TEXT[kind], "replace")
        elif kind in _EMF_BITMAPS:
            header, header_size, bits, bits_size = struct.unpack_from("<IIII", record, _EMF_BITMAPS[kind])
            yield record[header : header + header_size] + record[bits : bits + bits_size]
        else:
            yield size
        at += size


def _wmf(data: bytes) -> Iterator[Drawn]:
    at = 18 + 22 * data.startswith(_PLACEABLE)
    while at + 6 <= len(data):
        words, kind = struct.unpack_from("<IH", data, at)
        record = data[at : at + 2 * words]
        if words < 3:
            raise CannotRead("it is damaged")
        if kind == 0x0521:
            yield record[8 : 8 + int.from_bytes(record[6:8], "little")].decode("cp1252", "replace")
        elif kind == 0x0A32:
            letters, options = struct.unpack_from("<HH", record, 10)
            start = 22 if options & 6 else 14
            yield record[start : start + letters].decode("cp1252", "replace")
        elif kind in _WMF_BITMAPS and len(record) > 64:
            yield record[_WMF_BITMAPS[kind] :]
        else:
            yield len(record)
        at += len(record)


def _is_emf(data: bytes) -> bool:
    return data.startswith(b"\1\0\0\0") and data[40:44] == b" EMF"


def recognises(name: str, head: Head) -> bool:
    return _is_emf(head) or head.startswith((_PLACEABLE, b"\1\0\x09\0\0\3"))


def read(entry: Entry) -> Items:
    from PIL import Image

    from unlearn_audit.stores.formats.picture_ends import pictures_in

    data = entry.whole()
    drawn = list(_emf(data) if _is_emf(data) else _wmf(data))
    yield from read_prose([" ".join(text for text in drawn if isinstance(text, str))], entry.where)
    for bitmap in (bitmap for bitmap in drawn if bitmap and isinstance(bitmap, bytes)):
        yield from read_picture(Image.open(io.BytesIO(bitmap), formats=["DIB"]), entry.where)
    pictures = list(pictures_in(data))
    for picture in pictures:
        yield from entry.read_part(picture, entry.where)
    yield from as_residue(read_bytes([data], entry.where))
    if sum(size for size in drawn if isinstance(size, int)) - sum(map(len, pictures)) > _LONGEST_OUTLINE:
        yield entry.where.unreadable("it is a large drawing, which may have writing; convert it to PNG")
    else:
        yield Cleared(kind="small drawing")
