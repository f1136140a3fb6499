"""Every object of a PDF, used or not: its strings, the files that it holds, and drawings that are on no page."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from pypdf import PdfReader, PdfWriter
from pypdf.generic import (
    ArrayObject,
    ByteStringObject,
    DecodedStreamObject,
    DictionaryObject,
    IndirectObject,
    NameObject,
    StreamObject,
    TextStringObject,
)

from unlearn_audit.stores.formats.text import strings, to_text
from unlearn_audit.stores.places import CannotRead

# Strings under these keys are code, or the format's own.
_NOT_TEXT = frozenset({"/DA", "/DS", "/Registry", "/Ordering", "/CharSet", "/Panose", "/ID", "/O", "/U", "/OE", "/UE"})
_NOT_TEXT |= {"/Perms", "/CheckSum", "/ColorSpace", "/CS", "/Lang"}
# Streams under these keys are fonts, colours and tables. They hold no records.
_MACHINERY = frozenset(
    {"/FontFile", "/FontFile2", "/FontFile3", "/ToUnicode", "/CIDToGIDMap", "/CIDSet", "/Encoding", "/CharProcs"}
    | {"/ColorSpace", "/CS", "/DestOutputProfile", "/JBIG2Globals", "/Thumb"}
)
_OWN_KEYS_OF_MACHINERY = frozenset({"/Length1", "/FunctionType", "/ShadingType", "/N", "/CMapName", "/HalftoneType"})
_DRAWS = re.compile(rb"\bT[jJf]\b|\bDo\b|\bBI\b|\d (?:cm|re|[mlc])\s")
_FONT_IN_USE = re.compile(rb"(/[^\s/\[\]<>()]+)\s*[\d.+-]+\s+Tf")
_OBJECT_IN_USE = re.compile(rb"(/[^\s/\[\]<>()]+)\s*Do\b")
_PAGE_SIDE = 1700
_MOST_FONT_SETS = 8


def _within(value: Any) -> Iterator[tuple[str, Any]]:
    """All that an object holds, without following references, each with the outermost key that says what it is."""
    pending = [("", value)]
    while pending:
        key, value = pending.pop()
        yield key, value
        if isinstance(value, DictionaryObject):
            pending += [(key if key in _MACHINERY else name, member) for name, member in reversed(dict.items(value))]
        elif isinstance(value, ArrayObject):
            pending += [(key, member) for member in reversed(value)]


def reachable(pdf: PdfReader) -> dict[int, str]:
    """The numbers of the objects in use, each with the key under which it was found."""
    found: dict[int, str] = {}
    pending: list[tuple[str, Any]] = [("", pdf.trailer)]
    while pending:
        outer, holder = pending.pop()
        for key, value in _within(holder):
            if isinstance(value, IndirectObject) and value.idnum not in found:
                found[value.idnum] = outer if outer in _MACHINERY or not key else key
                pending.append((found[value.idnum], value.get_object()))
    return found


def fields_of(value: Any, role: str) -> list[tuple[str, str]]:
    """Its strings. A form field's value has the field's name for a label."""
    if role in _MACHINERY or role == "/Encrypt":
        return []
    texts = []
    for key, member in _within(value):
        if key not in _NOT_TEXT and isinstance(member, TextStringObject):
            texts.append((key, str(member)))
        elif key not in _NOT_TEXT and isinstance(member, ByteStringObject):
            texts.append((key, to_text(bytes(member))))
    named = dict(texts)
    if "/T" in named and "/V" in named:
        return [(named["/T"], text) if key == "/V" else ("", text) for key, text in texts if key != "/T"]
    return [("", text) for _, text in texts if text.strip()]


def content_of(stream: StreamObject) -> bytes:
    """pypdf gives what it can of a damaged stream, and raises nothing."""
    filters = stream.get("/Filter", ())
    if filters in ("/FlateDecode", ["/FlateDecode"]) and stream._data:
        zlib.decompressobj().decompress(stream._data, 2**28)
    return stream.get_data()


def is_picture(stream: StreamObject) -> bool:
    return bool(stream.get("/Subtype") == "/Image")


def is_machinery(stream: StreamObject, role: str) -> bool:
    if role in _MACHINERY or stream.get("/Type") in ("/XRef", "/ObjStm") or _OWN_KEYS_OF_MACHINERY & set(stream):
        return True
    if stream.get("/Subtype") in ("/Type1C", "/CIDFontType0C", "/OpenType"):
        return True
    return not role and not is_picture(stream) and b"begincmap" in content_of(stream)[:1000]


def is_drawing(stream: StreamObject, role: str) -> bool:
    if is_picture(stream) or "/BBox" in stream or role == "/Contents":
        return True
    has_a_type = "/Type" in stream or "/Subtype" in stream
    return not role and not has_a_type and _DRAWS.search(content_of(stream)[:4096]) is not None


def _resources(holder: Any, kind: str) -> Any:
    resources = holder["/Resources"] if "/Resources" in holder else {}  # noqa: SIM401 - `get` follows no reference
    return resources[kind] if isinstance(resources, dict) and kind in resources else {}


def _names(pattern: re.Pattern[bytes], content: bytes) -> set[str]:
    return {NameObject.unnumber(name).decode(errors="replace") for name in pattern.findall(content)}


def drawn_on_pages(pdf: PdfReader) -> tuple[set[int], set[int]]:
    """The streams that some page draws, and those that a page only lists."""
    drawn: set[int] = set()
    listed: set[int] = set()
    pending = []
    for page in pdf.pages:
        contents = page["/Contents"] if "/Contents" in page else None  # noqa: SIM401
        parts = contents if isinstance(contents, list) else [contents]
        pending += [(part.get_object(), page) for part in parts if part is not None]
    while pending:
        stream, page = pending.pop()
        if not isinstance(stream, StreamObject) or stream.indirect_reference is None:
            continue
        if stream.indirect_reference.idnum in drawn:
            continue
        drawn.add(stream.indirect_reference.idnum)
        if not is_picture(stream):
            objects = _resources(stream if "/Resources" in stream else page, "/XObject")
            listed.update(found.idnum for found in dict.values(objects) if isinstance(found, IndirectObject))
            pending += [(objects[name], page) for name in _names(_OBJECT_IN_USE, content_of(stream)) if name in objects]
    return drawn, listed - drawn


def font_sets(objects: Iterable[Any]) -> list[Any]:
    """The distinct tables of fonts by name. A drawing that has lost its page has lost its own."""
    tables = (_resources(holder, "/Font") for holder in objects if isinstance(holder, DictionaryObject))
    distinct = {repr(sorted((name, getattr(font, "idnum", 0)) for name, font in dict.items(t))): t for t in tables}
    return [table for table in distinct.values() if table]


def _fonts_for(stream: StreamObject, tables: list[Any]) -> list[Any]:
    needed = _names(_FONT_IN_USE, content_of(stream))
    if not needed or needed <= set(_resources(stream, "/Font")):
        return [None]
    fitting = [table for table in tables if needed <= set(table)]
    if len(fitting) > _MOST_FONT_SETS or (not fitting and re.search(rb"<[\da-fA-F]{4}|\(\\?\0", content_of(stream))):
        raise CannotRead("it is text whose font is no longer known")
    return fitting or [None]


def on_pages_of_its_own(stream: StreamObject, tables: list[Any]) -> bytes:
    """A new PDF, in memory, that draws it: once with each table of fonts that it may have had."""
    writer = PdfWriter()
    for fonts in [None] if is_picture(stream) else _fonts_for(stream, tables):
        copy: Any = stream.clone(writer, force_duplicate=True, ignore_fields=("/Parent", "/P", "/OC", "/SMask"))
        placing = b"q 1000 0 0 1000 0 0 cm /X Do Q"
        if not is_picture(stream):
            placing = b"/X Do"
            copy[NameObject("/Subtype")] = NameObject("/Form")
            copy[NameObject("/BBox")] = writer.add_blank_page(_PAGE_SIDE, _PAGE_SIDE).mediabox
            page = writer.pages[-1]
        else:
            page = writer.add_blank_page(_PAGE_SIDE, _PAGE_SIDE)
        if fonts is not None:
            copy[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts.clone(writer)})
        objects = DictionaryObject({NameObject("/X"): writer._add_object(copy)})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/XObject"): objects})
        contents = DecodedStreamObject()
        contents.set_data(placing)
        page[NameObject("/Contents")] = writer._add_object(contents)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def text_in(stream: StreamObject) -> str:
    return strings(content_of(stream))
