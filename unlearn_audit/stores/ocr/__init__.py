"""Reads the writing in a picture, and says when there is writing that it could not read.

OCR that finds no words proves nothing: a logo and a blurred letter both give none. So `writing` first marks where
there are strokes in a row. Tesseract then reads the picture in several ways, until every such place is accounted for.
"""

import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.inline import with_joined_names
from unlearn_audit.stores.libraries import require
from unlearn_audit.stores.places import Items, Where

if TYPE_CHECKING:
    from PIL.Image import Image

TOO_POOR = "writing too poor to read"
_REMEMBERED = 256


@dataclass(frozen=True)
class Transcript:
    text: str
    complete: bool
    """False if some of the writing could not be read."""


_recent: dict[bytes, Transcript] = {}
"""A letterhead or a mail signature comes thousands of times."""


def _transcript(picture: "Image") -> Transcript:
    require("scipy")
    from unlearn_audit.stores.ocr.attempts import in_grey, transcribe

    grey = in_grey(picture)
    key = hashlib.blake2b(grey.tobytes(), person=b"%d" % grey.width).digest()
    known = _recent.pop(key, None) or Transcript(*transcribe(grey))
    _recent[key] = known
    if len(_recent) > _REMEMBERED:
        _recent.pop(next(iter(_recent)), None)
    return known


def read_picture(picture: "Image", where: Where) -> Items:
    transcript = _transcript(picture)
    if transcript.text:
        yield where.document(with_joined_names(transcript.text)).model_copy(update={"scanned": True})
    if not transcript.complete:
        # A ruling covers a text and its locator, and two such pictures may well have the same text: none.
        which = hashlib.blake2b(picture.tobytes(), digest_size=6).hexdigest()
        poor = where.at(TOO_POOR, f"{TOO_POOR}, picture x{which}")
        yield poor.document(transcript.text).model_copy(update={"legible": False})
    elif not transcript.text:
        yield Cleared(kind="picture with no writing")
