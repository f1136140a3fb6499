"""Word, Excel, PowerPoint and OpenDocument files. Every part is read: comments, tracked changes, hidden sheets."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any
from zipfile import ZipFile

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.cells import LiveCells
from unlearn_audit.stores.formats.changes import read_office_xml
from unlearn_audit.stores.formats.entry import MAX_WHOLE, Entry
from unlearn_audit.stores.formats.markup import OFFICE_ATTRIBUTES
from unlearn_audit.stores.formats.tables import read_rows
from unlearn_audit.stores.formats.text import read_prose, read_raw, to_text
from unlearn_audit.stores.places import CannotRead, Items, as_residue

_LAYOUT = re.compile(r"(^|/)(theme\d*|styles\w*|fontTable|numbering|webSettings|\[Content_Types\])\.xml$")
_LAYOUT_NAMES = re.compile(rf'\b(?:{OFFICE_ATTRIBUTES})="([^"]*)"'.encode())
_NO_RECORDS = {
    re.compile(r"^(docProps/thumbnail\.|Thumbnails/|ObjectReplacements/)"): "preview",
    re.compile(r"\.(odttf|fntdata)$"): "font",
    re.compile(r"printerSettings\d*\.bin$|^layout-cache$"): "page layout",
}
_MANIFEST = "META-INF/manifest.xml"
_BODY = ("word/document.xml", "content.xml")
# These repeat the cells, and also keep what no cell shows: formulas, print headers, strings no longer in use.
_BEHIND_CELLS = re.compile(r"xl/(sharedStrings|worksheets/[^/]*)\.xml")

# Its warnings can quote a cell.
warnings.filterwarnings("ignore", module="openpyxl")


def is_office(archive: ZipFile) -> bool:
    names = set(archive.namelist())
    return "[Content_Types].xml" in names or {"mimetype", "content.xml"} <= names


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, and the rows past it would be skipped.
    return ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())


def _read_sheets(entry: Entry, stream: IO[bytes], cells: LiveCells) -> Items:
    from openpyxl import load_workbook

    for number, sheet in enumerate(load_workbook(stream, read_only=True, data_only=True).worksheets, 1):
        yield from read_rows(
            cells.watch(_rows(sheet)), entry.where.named("sheet", number, sheet.title), entry.read_blob
        )


def _read_layout(entry: Entry) -> Items:
    """These parts are large and seldom have text. OpenDocument's styles do: they hold the headers and footers."""
    data = entry.whole()
    entry.stream.seek(0)
    if re.search(rb">\s*[^<\s]|<!--", data):
        return read_office_xml(entry)
    names = dict.fromkeys(_LAYOUT_NAMES.findall(data))
    return as_residue(read_prose([to_text(b"\n".join(names))], entry.where))


def _read_part(entry: Entry, name: str, cells: LiveCells) -> Items:
    kind = next((kind for pattern, kind in _NO_RECORDS.items() if pattern.search(name)), None)
    if kind:
        yield from as_residue(read_raw(entry))
        yield Cleared(kind=kind)
    elif not name.endswith((".xml", ".rels", ".vml")):
        yield from entry.reader(entry)
    elif _LAYOUT.search(name):
        yield from _read_layout(entry)
    else:
        items = read_office_xml(entry)
        yield from cells.residue(items) if _BEHIND_CELLS.fullmatch(name) else items


def read_office(entry: Entry, archive: ZipFile, stream: IO[bytes]) -> Items:
    names = archive.namelist()
    if _MANIFEST in names and b"encryption-data" in archive.open(_MANIFEST).read(2**20):
        raise CannotRead("it is encrypted")
    cells = LiveCells()
    if "xl/workbook.xml" in names:
        # openpyxl streams the sheets, and holds the other parts in memory.
        if any(info.file_size > MAX_WHOLE for info in archive.infolist() if "worksheets/" not in info.filename):
            raise CannotRead(f"a part of it is over the limit of {MAX_WHOLE // 2**20} MiB")
        yield from entry.where.guard(_read_sheets(entry, stream, cells), "it is damaged")
    for number, info in enumerate(archive.infolist(), 1):
        name = info.filename
        if info.is_dir():
            continue
        where = entry.where if name in _BODY else entry.where.named("part", number, name.rpartition("/")[2])
        with archive.open(info) as part:
            yield from where.guard(_read_part(entry.member(part, name, where), name, cells), "it is damaged")
