"""Pictures and scans: the writing in every page or frame, their metadata, and whatever follows their end."""

import io
import re
import warnings
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.text import read_bytes, read_running, strings, to_text
from unlearn_audit.stores.ocr import read_picture
from unlearn_audit.stores.places import CannotRead, Items, as_residue

if TYPE_CHECKING:
    from PIL.Image import Image

_TYPES = re.compile(r"image/(a?png|jpeg|gif|tiff|bmp|x-ms-bmp|webp|vnd\.microsoft\.icon|hei[cf].*|avif|jp2)")
_MOST_FRAMES = 2000
_MOST_PIXELS = 150_000_000
_NOT_TEXT = frozenset({"icc_profile", "exif", "transparency", "mp", "comment_extension"})

# Its warnings can quote metadata.
warnings.filterwarnings("ignore", module="PIL")


@cache
def _formats() -> list[str]:
    """Not all of Pillow's: some of those run other programs on a temporary file."""
    from pi_heif import register_heif_opener

    from unlearn_audit.stores.formats.picture_ends import ENDS

    register_heif_opener()
    return [name for name in ENDS if name != "MPO"]


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(map(_as_text, value.values()))
    if isinstance(value, bytes):
        return strings(value) if b"\0" in value else to_text(value)
    if isinstance(value, str):
        # EXIF says ASCII, so Pillow reads Latin-1, and most programs write UTF-8.
        return to_text(value.encode("latin-1")) if max(value, default="") <= "\xff" else value
    return ""


def _metadata(picture: "Image") -> Iterator[str]:
    exif = picture.getexif()
    values = [value for key, value in picture.info.items() if key not in _NOT_TEXT]
    values += [value for tag, value in exif.items() if tag not in (34675, 347)]  # A colour profile, JPEG tables.
    values += [*exif.get_ifd(0x8769).values(), *exif.get_ifd(0x8825).values()]
    for value in values:
        text = _as_text(value)
        # ImageMagick keeps a PNG's EXIF, IPTC and XMP in hex.
        if profile := re.fullmatch(r"\n[\w ]+\n *\d+\n([\da-f\n]+)", text):
            text = strings(bytes.fromhex(profile[1]))
        if text.strip():
            yield f"{text}\n"


def _read_frames(picture: "Image", entry: Entry) -> Items:
    # The later pictures of an MPO file follow the first one's end, and are read from there.
    frames = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
    if frames > _MOST_FRAMES:
        raise CannotRead(f"it has more than {_MOST_FRAMES:,} pages or frames")
    seen: set[str] = set()
    for number in range(frames):
        picture.seek(number)
        if picture.width * picture.height > _MOST_PIXELS:
            raise CannotRead(f"it is a picture of more than {_MOST_PIXELS:,} pixels")
        picture.load()
        where = entry.where.at(f"page {number + 1}") if frames > 1 else entry.where
        notes = [note for note in _metadata(picture) if note not in seen]
        seen.update(notes)
        yield from read_running(notes, entry, where.at("metadata"))
        yield from read_picture(picture, where)


def recognises(name: str, head: Head) -> bool:
    return _TYPES.fullmatch(head.mime) is not None


def read(entry: Entry) -> Items:
    from PIL import Image

    from unlearn_audit.stores.formats.picture_ends import ENDS

    data = entry.whole()
    picture = Image.open(io.BytesIO(data), formats=_formats())
    end = ENDS[str(picture.format)](data) or len(data)
    yield from _read_frames(picture, entry)
    yield from as_residue(read_bytes([data[:end]], entry.where))
    yield from entry.read_rest(data[end:])
