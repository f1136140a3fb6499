"""Microsoft's compound files: Outlook messages, and Word and Excel files from before 2007."""

import io
import re
import struct
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from unlearn_audit.stores.formats.cells import LiveCells
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.markup import markup_text
from unlearn_audit.stores.formats.tables import read_rows
from unlearn_audit.stores.formats.text import checked_text, read_bytes, read_prose, read_running
from unlearn_audit.stores.places import CannotRead, Items, Where

Streams = dict[str, bytes]

_PROPERTY = re.compile(r"__substg1\.0_(?P<id>[\dA-F]{4})(?P<type>[\dA-F]{4})(-[\dA-F]{8})?$", re.I)
_HTML_BODY, _RTF_BODY, _ATTACHED = "1013", "1009", "3701"
_KNOWN_STREAM = re.compile(r"WordDocument|[01]Table|Data|Workbook|Book|[\x01\x05]\w+|MsoDataStore/.*")
# The records that hold a picture as EMF, WMF, PICT, DIB or TIFF.
_OTHER_PICTURE = re.compile(rb"([@P]=\x1a|[`p]!\x1b|[ 0]T\x1c|[\x80\x90]z\x1f|[@P]n\x29)\xf0")
# Who deleted a run of text, and when.
_TRACKED_DELETION = re.compile(rb"\x63\x48..\x64\x68", re.S)
_DRAWINGS, _CONTINUED = 0xEB, 0x3C


def _read_message_part(streams: list[tuple[str, bytes]], entry: Entry, where: Where) -> Items:
    """The properties of a message, or of one of its recipients or attachments."""
    from compressed_rtf import decompress

    text = []
    for name, data in streams:
        found = _PROPERTY.fullmatch(name)
        if not found:
            if name != "__properties_version1.0":
                yield from entry.read_part(data, where.at("embedded object"))
        elif found["type"].upper().endswith("01F"):
            text.append(data.decode("utf-16-le", "replace").rstrip("\0"))
        elif found["type"].upper().endswith("01E"):
            text.append(checked_text(data.rstrip(b"\0"), entry.encoding))
        elif found["id"] == _HTML_BODY:
            text += markup_text([checked_text(data, entry.encoding)])
        elif found["id"] == _RTF_BODY:
            yield from entry.read_part(decompress(data), where.at("formatted body"))
        elif found["id"] == _ATTACHED:
            yield from entry.read_part(data, where, _attachment_name(streams))
    yield from read_running(["\n".join(text)], entry, where)


def _attachment_name(streams: list[tuple[str, bytes]]) -> str:
    return dict(streams).get("__substg1.0_3707001F", b"a\0").decode("utf-16-le", "replace").rstrip("\0")


def _read_message(streams: Streams, entry: Entry) -> Items:
    def folder(path: str) -> str:
        return re.sub(r"/?__(recip|nameid)_version[^/]*$", "", path.rpartition("/")[0])

    for number, (inside, paths) in enumerate(groupby(sorted(streams, key=folder), key=folder)):
        where = entry.where.at(f"attachment {number}") if inside else entry.where
        part = [(path.rpartition("/")[2], streams[path]) for path in paths]
        yield from where.guard(_read_message_part(part, entry, where), "it is damaged")


def _word_pieces(document: bytes, table: bytes) -> Iterator[str]:
    """The body, headers, notes and comments, by the table of pieces that [MS-DOC] 2.4.1 describes."""
    (at,) = struct.unpack_from("<I", document, 0x1A2)
    while table[at] == 1:
        at += 3 + int.from_bytes(table[at + 1 : at + 3], "little")
    kind, size = struct.unpack_from("<BI", table, at)
    if kind != 2:
        raise CannotRead("it is damaged")
    pieces = (size - 4) // 12
    for number, (start, end) in enumerate(pairwise(struct.unpack_from(f"<{pieces + 1}I", table, at + 5))):
        (offset,) = struct.unpack_from("<I", table, at + 5 + 4 * (pieces + 1) + 8 * number + 2)
        if offset & 2**30:
            offset = (offset - 2**30) // 2
            yield document[offset : offset + end - start].decode("cp1252", "replace")
        else:
            yield document[offset : offset + 2 * (end - start)].decode("utf-16-le", "replace")


def _read_word(streams: Streams, entry: Entry) -> Items:
    document = streams["WordDocument"]
    version, flags = struct.unpack_from("<2xH6xH", document)
    if flags & 0x100:
        raise CannotRead("it is encrypted")
    if version < 0xC0:
        raise CannotRead("it is from before Word 97; save it as .docx")
    text = "".join(_word_pieces(document, streams["1Table" if flags & 0x200 else "0Table"]))
    # A cell ends with \a, and so does its row.
    text = text.replace("\a\a", "\n").replace("\a", " | ").replace("\x1e", "-").replace("\x1f", "")
    yield from read_prose([re.sub(r"[\0-\x08\x0b-\x1d]", "\n", text)], entry.where)
    if _TRACKED_DELETION.search(document):
        yield entry.where.unreadable("it has tracked changes, which are told apart only in .docx; save it so")


def _cell_text(cell: Any, date_mode: int) -> str:
    import xlrd

    if cell.ctype == xlrd.XL_CELL_DATE and 1 <= cell.value < 10**6:
        return str(xlrd.xldate_as_datetime(cell.value, date_mode)).removesuffix(" 00:00:00")
    return str(cell.value).removesuffix(".0") if isinstance(cell.value, float) else str(cell.value)


def _read_workbook(data: bytes, entry: Entry, cells: LiveCells) -> Items:
    import xlrd

    # Its log quotes the file.
    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True)
    for number, sheet in enumerate(book.sheets(), 1):
        where = entry.where.named("sheet", number, sheet.name)
        yield where.document("\n".join(note.text for note in sheet.cell_note_map.values()))
        rows = ([_cell_text(cell, book.datemode) for cell in row] for row in sheet.get_rows())
        yield from read_rows(cells.watch(rows), where, entry.read_blob)


def _drawings(workbook: bytes) -> Iterator[bytes]:
    """A workbook cuts its pictures into records of 8 KB."""
    at, inside = 0, False
    while at + 4 <= len(workbook):
        kind, size = struct.unpack_from("<HH", workbook, at)
        inside = kind == _DRAWINGS or (inside and kind == _CONTINUED)
        if inside:
            yield workbook[at + 4 : at + 4 + size]
        at += 4 + size


def _read_old_office(streams: Streams, data: bytes, entry: Entry, cells: LiveCells) -> Items:
    from unlearn_audit.stores.formats.picture_ends import pictures_in

    if "WordDocument" in streams:
        yield from _read_word(streams, entry)
        drawings = streams["WordDocument"] + streams.get("Data", b"")
    else:
        yield from _read_workbook(data, entry, cells)
        drawings = b"".join(_drawings(streams.get("Workbook", b"")))
    for number, picture in enumerate(pictures_in(drawings), 1):
        yield from entry.read_part(picture, entry.where.at(f"picture {number}"))
    if _OTHER_PICTURE.search(drawings) or not all(map(_KNOWN_STREAM.fullmatch, streams)):
        yield entry.where.unreadable("it has macros, drawings or embedded objects; save it as .docx or .xlsx")


def recognises(name: str, head: Head) -> bool:
    return head.startswith(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")


def read(entry: Entry) -> Items:
    import olefile

    data = entry.whole()
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        streams = {}
        for path in file.listdir():
            entry.allowance.spend(file.get_size(path))
            streams["/".join(path)] = file.openstream(path).read()
        # It gives what it can of a damaged stream. Oddities of the header are common, and lose nothing.
        if any("header" not in issue for _, issue in file.parsing_issues):
            raise CannotRead("it is damaged")
        end = file.sectorsize * (2 + max(sector for sector, link in enumerate(file.fat) if link != olefile.FREESECT))
    if "EncryptedPackage" in streams:
        raise CannotRead("it is encrypted")
    cells = LiveCells()
    if "__properties_version1.0" in streams:
        yield from _read_message(streams, entry)
    elif streams.keys() & {"WordDocument", "Workbook", "Book"}:
        yield from _read_old_office(streams, data, entry, cells)
    else:
        raise CannotRead("it is an old Office format that is not read; save it in a newer one")
    # Free sectors, earlier text, properties and text boxes.
    yield from cells.residue(read_bytes([data[:end]], entry.where))
    if len(data) % 512:  # Whole sectors past the last in use are free ones.
        yield from entry.read_rest(data[end:])
