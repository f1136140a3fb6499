"""PDF files: pages, annotations, form fields, metadata and attachments."""

import io
import logging
import re
from typing import Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.text import read_prose
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.records import render

# A scan often carries a page number or a stamp as real text.
_LETTERS_OF_A_STAMP = 40
_UNMAPPED_GLYPH = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]|\(cid:\d+\)|/g\d+")


class _Complaints(logging.Handler):
    """pypdf logs damage and carries on. Its messages may quote the file, so they are counted and never shown."""

    undecodable = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.undecodable += record.name == "pypdf.filters"


_complaints = _Complaints()
logging.getLogger("pypdf").addHandler(_complaints)
logging.getLogger("pypdf").propagate = False


def _texts(dictionary: Any) -> list[tuple[str, str]]:
    """Its strings, less the format's own /Names."""
    members = ((key, dictionary[key]) for key in dictionary or ())
    return [("", value) for _, value in members if isinstance(value, str) and not value.startswith("/")]


def _read_page(page: Any, where: Where) -> Items:
    before = _complaints.undecodable
    text = page.extract_text()
    letters = len("".join(text.split()))
    if _complaints.undecodable > before:
        yield where.unreadable("it is damaged")
    elif letters < _LETTERS_OF_A_STAMP and (len(page.images) or (not letters and _draws(page))):
        yield where.unreadable("it is a picture with no text to search; run OCR on it")
    elif len(_UNMAPPED_GLYPH.findall(text)) > letters / 5:
        yield where.unreadable("its fonts do not say which letters they draw; run OCR on it")
    notes = []
    for reference in page.annotations or ():
        annotation = reference.get_object()
        notes += _texts(annotation) + _texts(annotation["/A"] if "/A" in annotation else None)  # noqa: SIM401
    yield from read_prose([f"{text}\n{render(notes)}".strip()], where)


def _draws(page: Any) -> bool:
    """Whether it has curves, as text turned into outlines does."""
    contents = page.get_contents()
    return contents is not None and any(operator in (b"c", b"Do") for _, operator in contents.operations)


def recognises(name: str, head: Head) -> bool:
    return head[:1024].lstrip().startswith(b"%PDF-")


def read(entry: Entry) -> Items:
    from pypdf import PdfReader

    pdf = PdfReader(entry.random_access())
    if pdf.is_encrypted and not pdf.decrypt(""):
        raise CannotRead("it is encrypted")
    for number, page in enumerate(pdf.pages, 1):
        where = entry.where.at(f"page {number}")
        yield from where.guard(_read_page(page, where), "it is damaged")
    properties = _texts(pdf.metadata)
    properties += [(name, str(field.get("/V", ""))) for name, field in (pdf.get_fields() or {}).items()]
    yield from read_prose([render(properties)], entry.where.at("properties and form fields"))
    if "/Metadata" in pdf.root_object:
        xmp: Any = pdf.root_object["/Metadata"]
        yield from entry.read_member(io.BytesIO(xmp.get_data()), "metadata.xml", entry.where.at("metadata"))
    for number, attachment in enumerate(pdf.attachment_list, 1):
        where = entry.where.named("attachment", number, attachment.name)
        yield where.document()
        yield from entry.read_member(io.BytesIO(attachment.content), attachment.name, where)
