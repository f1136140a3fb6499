"""What a PDF's page draws: its text, and by OCR its pictures and whatever letters have no text behind them."""

import hashlib
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

import pypdfium2 as pdfium
import pypdfium2.raw as native
from PIL.Image import Image

from unlearn_audit.stores.formats.text import read_prose
from unlearn_audit.stores.ocr import read_picture
from unlearn_audit.stores.places import CannotRead, Items, Where

# A scan often carries a page number or a stamp as real text.
_LETTERS_OF_A_STAMP = 40
_SEGMENTS_OF_A_NAME = 150
"""A name drawn as outlines takes at least so many. A table's rules are left out of the count."""
_MOST_PICTURES = 12
"""More are the tiles or strips of one picture, which only the whole page puts together."""
_UNMAPPED_GLYPH = re.compile(r"[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uefff\ufffd]")
_PIXELS_A_POINT = 200 / 72
_LONGEST_SIDE = 6000
_MOST_PIXELS = 150_000_000
_DEEPEST = 64
_ONE_AT_A_TIME = threading.RLock()
"""PDFium is not safe in threads."""


@dataclass
class _Drawn:
    text: str
    pictures: list[Image] = field(default_factory=list)


def _text_of(page: pdfium.PdfPage) -> tuple[str, int]:
    """And how many of its glyphs do not say which letter they are."""
    with closing(page.get_textpage()) as letters:
        text = letters.get_text_range()
        errors = sum(native.FPDFText_HasUnicodeMapError(letters, index) == 1 for index in range(letters.count_chars()))
    # PDFium marks so a hyphen at a line's end.
    text = re.sub("[\x02\ufffe]", "-", text).replace("\r\n", "\n")
    return text, max(errors, len(_UNMAPPED_GLYPH.findall(text)))


def _copied(bitmap: pdfium.PdfBitmap) -> Image:
    bitmap.warn_on_close = False  # The warning is for those who go on using its pixels.
    with closing(bitmap):
        return bitmap.to_pil().copy()


def _picture(image: pdfium.PdfImage) -> Image:
    width, height = image.get_px_size()
    if width * height > _MOST_PIXELS:
        raise CannotRead(f"it has a picture of more than {_MOST_PIXELS:,} pixels")
    return _copied(image.get_bitmap())


def _rendered(page: pdfium.PdfPage) -> Image:
    scale = min(_PIXELS_A_POINT, _LONGEST_SIDE / max(page.get_size()))
    return _copied(page.render(scale=scale, grayscale=True, draw_annots=False))


def _drawn_on(page: pdfium.PdfPage) -> _Drawn:
    text, unmapped = _text_of(page)
    objects = list(page.get_objects(max_depth=_DEEPEST))
    images = [drawn for drawn in objects if drawn.type == native.FPDF_PAGEOBJ_IMAGE]
    paths = [native.FPDFPath_CountSegments(drawn) for drawn in objects if drawn.type == native.FPDF_PAGEOBJ_PATH]
    in_strips = len(images) > _MOST_PICTURES or (len(images) > 1 and len("".join(text.split())) < _LETTERS_OF_A_STAMP)
    outlined = sum(segments for segments in paths if segments > 6) >= _SEGMENTS_OF_A_NAME
    # Each picture is also read by itself, since a black box over it hides it only from the eye.
    pictures = [_picture(image) for image in images if not in_strips or min(image.get_px_size()) >= 100]
    if in_strips or outlined or unmapped > 3:
        pictures.append(_rendered(page))
    return _Drawn(text, pictures)


class Pages:
    """Leaves out what it has read before, since a revision repeats most of the one before it."""

    def __init__(self) -> None:
        self._seen: set[bytes] = set()

    def is_new(self, content: bytes) -> bool:
        digest = hashlib.blake2b(content).digest()
        fresh = digest not in self._seen
        self._seen.add(digest)
        return fresh

    def _read_page(self, document: pdfium.PdfDocument, index: int, where: Where) -> Items:
        with _ONE_AT_A_TIME, closing(document[index]) as page:
            drawn = _drawn_on(page)
        if self.is_new(drawn.text.encode(errors="replace")):
            yield from read_prose([drawn.text], where)
        for number, picture in enumerate(drawn.pictures, 1):
            if self.is_new(picture.tobytes()):
                inside = where.at(f"picture {number}")
                yield from inside.guard(read_picture(picture, inside), "it is damaged")

    def read(self, data: bytes, places: Iterator[Where]) -> Items:
        with _ONE_AT_A_TIME:
            document = pdfium.PdfDocument(data)
        try:
            for index, where in zip(range(len(document)), places, strict=False):
                yield from where.guard(self._read_page(document, index, where), "it is damaged")
        finally:
            with _ONE_AT_A_TIME:
                document.close()
