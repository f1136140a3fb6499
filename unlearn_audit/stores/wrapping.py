"""Tells text that wraps something which only a reader can take out: a file in base64, RTF, a stream of chunks.

A search that sifts in bulk must not pass over a text for which `wraps_something` is true.
"""

import base64
import re
from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, MatchKind

from unlearn_audit.stores.token_ids import SURE_NAMES

SHORTEST_FILE = 200
"""In characters of base64. Anything shorter is a one-pixel picture, or an example that was cut off."""
# How PNG, JPEG, GIF, TIFF, WebP or WAV, PDF, ZIP, gzip, old Office and SQLite files start in base64.
_FILE_STARTS = ["iVBORw0KGgo", "/9j/4", "/9j/2", "R0lGOD", "SUkqA", "TU0AKg", "UklGR", "JVBERi0", "UEsDB", "H4sI"]
_FILE_STARTS += ["0M8R4KGx", "U1FMaXRlIGZv"]
_DATA_URI = ";base64,"
QUOTED_EVENT = "\\ndata:"
"""A stream that was written as one string, with its line breaks escaped."""
_CHUNK_MARKS = ["\ndata:", " data: {", '"delta"', "'delta'", '"done":', '"chunk":', "MessageChunk", '\n0:"']
_CHUNK_MARKS += ['"textDelta"', '"candidates"', '_delta"', '.chunk"', '"stream"', '"token"', QUOTED_EVENT]
_OPENINGS = ("{\\rtf", "BEGIN:VCARD", "BEGIN:VCALENDAR", "<!DOCTYPE html", "<!doctype html", "<html", "<?xml")

SIGNS = (*_FILE_STARTS, _DATA_URI, *_CHUNK_MARKS, *_OPENINGS, *SURE_NAMES)
"""No text wraps anything without one of these in it."""

# Only with this kind of match does the library use the processor's vector instructions.
_SIGNS = BytesAhoCorasick([sign.encode() for sign in SIGNS], MatchKind.LeftmostFirst)
_FILES = AhoCorasick([_DATA_URI, *_FILE_STARTS])
_CHUNKS = AhoCorasick(_CHUNK_MARKS)
# A line goes on only after a full one, so that the words below a short last line are not taken in.
_BASE64 = re.compile(r"(?:(?:[\w+/-]|\\/){60,}+(?:\r?\n[ \t]*|\\r\\n|\\n))*+(?:[\w+/-]|\\/|%2[BF])*+", re.A)


def ends_of_signs(data: bytes) -> list[int]:
    """The last byte of each."""
    return [end - 1 for _, _, end in _SIGNS.find_matches_as_indexes(data)]


def wrapped_files(text: str) -> Iterator[re.Match[str]]:
    reached = 0
    for sign, start, end in _FILES.find_matches_as_indexes(text):
        inside_other_data = sign and text[start - 1 : start].isalnum()
        if start < reached or inside_other_data:
            continue
        found = _BASE64.match(text, start if sign else end)
        assert found
        reached = found.end()
        if len(found[0]) >= SHORTEST_FILE or reached == len(text):
            yield found


def from_base64(written: str) -> bytes:
    """One that was cut short gives the bytes that it has, and its reader then finds it damaged."""
    plain = re.sub(r"\s|\\[rn]|\\", "", written).replace("%2B", "+").replace("%2F", "/")
    return base64.urlsafe_b64decode(plain[: len(plain) - (len(plain) % 4 == 1)] + "==")


def may_hold_chunks(text: str) -> bool:
    return bool(_CHUNKS.find_matches_as_indexes(text))


def wraps_something(text: str) -> bool:
    if len(text) < 24:
        return False
    return text.startswith(_OPENINGS) or ("\n" in text and may_hold_chunks(text)) or any(wrapped_files(text))
