"""A PDF is often saved by adding to its end, so all that it ever said is still in it. Each revision is read."""

import io
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count, repeat
from typing import Any

from pypdf import PdfReader
from pypdf.generic import IndirectObject, StreamObject, read_object

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.text import read_prose, stretches
from unlearn_audit.stores.pdf import objects
from unlearn_audit.stores.pdf.pages import Pages
from unlearn_audit.stores.places import CannotRead, Items, Where, with_remedy
from unlearn_audit.stores.records import render

# Not --replace-input, which keeps a backup whenever it has a warning.
REMEDY = "run `qpdf --remove-unreferenced-resources=yes FILE NEW`, and put NEW in the place of FILE"

_MOST_REVISIONS = 200
_END = re.compile(rb"startxref\s+(\d+)\s+%%EOF\s*")
_TABLE = re.compile(rb"\s*(xref|\d+\s+\d+\s+obj)")
_OBJECT = re.compile(rb"(?<!\d)(\d{1,10})\s+(\d{1,5})\s+obj\b\s*")
_STREAM_OR_OBJECT = re.compile(rb">>\s*stream\r?\n.*?endstream|" + _OBJECT.pattern, re.S)


def _ends(data: bytes) -> list[int]:
    """Where each revision ends. A file made for the web has an end mark near its start, which points nowhere."""
    marks = list(_END.finditer(data))
    if not marks:
        raise CannotRead("it is damaged or cut short")
    earlier = [mark.end() for mark in marks[:-1] if int(mark[1]) and _TABLE.match(data, int(mark[1]), mark.start())]
    if len(earlier) >= _MOST_REVISIONS:
        raise CannotRead(f"it has more than {_MOST_REVISIONS} revisions; {REMEDY}")
    return [*earlier, marks[-1].end()]


def _left_over(items: Items) -> Items:
    return with_remedy(items, REMEDY)


class _Revision:
    def __init__(self, data: bytes, entry: Entry, pages: Pages, where: Where) -> None:
        self._data, self._entry, self._pages, self._where = data, entry, pages, where
        self.pdf = PdfReader(io.BytesIO(data))
        if self.pdf.is_encrypted and not self.pdf.decrypt(""):
            raise CannotRead("it is encrypted")

    @cached_property
    def _objects(self) -> dict[int, Any]:
        listed = [(number, generation) for generation, table in self.pdf.xref.items() for number in table]
        listed += [(number, 0) for number in self.pdf.xref_objStm]
        return {number: IndirectObject(number, age, self.pdf).get_object() for number, age in sorted(listed) if number}

    @cached_property
    def _fonts(self) -> list[Any]:
        return objects.font_sets([*self.pdf.pages, *self._objects.values()])

    @property
    def offsets(self) -> set[int]:
        """Of the objects that this revision has read."""
        free = self.pdf.xref_free_entry
        listed = ((age, number, at) for age, table in self.pdf.xref.items() for number, at in table.items())
        return {at for age, number, at in listed if not free.get(age, {}).get(number)}

    def _read_stream(self, stream: StreamObject, role: str, where: Where) -> Items:
        if objects.is_machinery(stream, role) or not self._pages.is_new(stream._data):
            return
        if objects.is_drawing(stream, role):
            yield from self._pages.read(objects.on_pages_of_its_own(stream, self._fonts), repeat(where))
        else:
            yield from self._entry.read_part(objects.content_of(stream), where)

    def _read_strings(self, fields: list[tuple[str, str]], where: Where) -> Items:
        text = render(fields)
        if text and self._pages.is_new(text.encode(errors="replace")):
            yield from read_prose([text], where)

    def read_unused(self, value: Any, where: Where) -> Items:
        yield from self._read_strings(objects.fields_of(value, ""), where)
        if isinstance(value, StreamObject):
            yield from where.guard(self._read_stream(value, "", where), "it is damaged")

    def _read_attachments(self) -> Items:
        for number, attachment in enumerate(self.pdf.attachment_list, 1):
            where = self._where.named("attachment", number, attachment.name)
            if self._pages.is_new(b"attached " + attachment.content):
                yield where.document()
                yield from self._entry.read_part(attachment.content, where, attachment.name)

    def _is_attached(self, value: StreamObject) -> bool:
        return value.get("/Type") == "/EmbeddedFile" and not self._pages.is_new(b"attached " + value.get_data())

    def read(self) -> Items:
        drawn, only_listed = objects.drawn_on_pages(self.pdf)
        yield from self._pages.read(self._data, (self._where.at(f"page {number}") for number in count(1)))
        yield from self._read_attachments()
        roles = objects.reachable(self.pdf)
        in_use = roles.keys() - only_listed
        used = {number: value for number, value in self._objects.items() if number in in_use}
        fields = [field for number, value in used.items() for field in objects.fields_of(value, roles[number])]
        fields = [field for field in fields if self._pages.is_new(repr(field).encode()) or field[0]]
        yield from self._read_strings(fields, self._where.at("notes, form fields and properties"))
        for number, value in used.items():
            if not isinstance(value, StreamObject):
                continue
            if number in drawn:
                self._pages.is_new(value._data)
            elif not self._is_attached(value):
                where = self._where.at(f"object {number}")
                yield from where.guard(self._read_stream(value, roles[number], where), "it is damaged")
        for number in sorted(self._objects.keys() - used.keys()):
            yield from _left_over(self.read_unused(self._objects[number], self._where.at(f"unused object {number}")))


def _unlisted(data: bytes, listed: set[int]) -> Iterator[re.Match[bytes]]:
    """Objects that stand in the file and in no revision's table."""
    for found in _STREAM_OR_OBJECT.finditer(data):
        if found[1] and not listed.intersection(range(found.start() - 2, found.start() + 1)):
            yield found


def _read_unlisted(found: re.Match[bytes], latest: _Revision, where: Where) -> Items:
    if latest.pdf.is_encrypted:
        raise CannotRead("it is encrypted")
    stream = io.BytesIO(found.string)
    stream.seek(found.end())
    value = read_object(stream, latest.pdf)
    if isinstance(value, StreamObject) and value.get("/Type") == "/ObjStm":
        yield from (where.document(text) for _, text in stretches([objects.text_in(value)]))
    yield from latest.read_unused(value, where)


def read_revisions(entry: Entry) -> Items:
    data = entry.whole()
    *earlier, end = _ends(data)
    pages = Pages()
    latest = _Revision(data[:end], entry, pages, entry.where)
    yield from latest.read()
    listed = latest.offsets

    def read_earlier(size: int, where: Where) -> Items:
        revision = _Revision(data[:size], entry, pages, where)
        yield from _left_over(revision.read())
        listed.update(revision.offsets)

    for number, size in reversed(list(enumerate(earlier, 1))):
        where = entry.where.at(f"revision {number} of {len(earlier) + 1}")
        yield from where.guard(read_earlier(size, where), "it is damaged")
    for found in _unlisted(data, listed):
        where = entry.where.at(f"unused object {int(found[1])}")
        yield from where.guard(_left_over(_read_unlisted(found, latest, where)), "it is damaged")
    yield from _left_over(entry.read_rest(data[end:]))
