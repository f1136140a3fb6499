"""What the first bytes of a file say about its type."""

import codecs
import re
from enum import IntEnum
from functools import cache, cached_property
from typing import Any

HEAD_SIZE = 2**16
WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

_UNKNOWN = "application/octet-stream"
# Control codes that no terminal or editor writes.
_ODD_BYTES = bytes([*range(0x07), *range(0x10, 0x1A)])
_USUAL_BYTES = bytes(byte for byte in range(256) if byte not in _ODD_BYTES)
# `find -print0`, Hive and FIX put these between fields, and a log that was cut while open has a hole of zeros.
_SEPARATORS = b"\0\1\2\3"
_DENSE_SEPARATORS = re.compile(rb"(?:[\0-\3]+[^\0-\3]){4}[\0-\3]|[\0-\3]\0[\1-\3]|[\1-\3]\0")
_NEAR_ONE_ANOTHER = re.compile(rb"[\0-\6\x10-\x19][^\0-\6\x10-\x19]{0,200}[\4-\6\x10-\x19]")
_BYTES_FOR_A_STRAY = 200
_STRAYS_IN_A_ROW = re.compile("[\udc80-\udcff]{4,}")
# Polish letters, in Windows-1250 and Latin-2.
_SIGN_IN_A_WORD = re.compile(
    "[a-z]{3}[\udcb1\udcb3\udcb9]|[a-z][\udcb1\udcb3\udcb6\udcb9\udcbc\udcbe\udcbf][a-z\udcea]"
)
_RARE_SIGN = re.compile(
    "[\udc81-\udc83\udc86-\udc89\udc8b-\udc8d\udc8f\udc90\udc98\udc9d\udca4-\udca6\udca8\udcaf\udcb8]"
)
_MOSTLY_LATIN = {
    "utf-16-le": re.compile(rb"(?:[\t\n\r\x20-\xff]\0|.[\1-\6\x1e\x20])+", re.S),
    "utf-16-be": re.compile(rb"(?:\0[\t\n\r\x20-\xff]|[\1-\6\x1e\x20].)+", re.S),
}


class Rank(IntEnum):
    """The order in which formats are asked. The first that recognises a file reads it."""

    FIRST = 0
    """A quick and certain test, or a special case of another format."""
    SIGNATURE = 1
    GUESS = 2
    """By the file's name, or by how its text looks."""
    LAST = 3


def _is_utf8(data: bytes) -> bool:
    try:
        codecs.utf_8_decode(data, "strict", False)  # Not final: the last character may be cut in two.
    except UnicodeError:
        return False
    return True


def is_text(data: bytes) -> bool:
    """Whether all of it is text in an encoding that extends ASCII. A stray control code does not make it binary."""
    odd = data.translate(None, _USUAL_BYTES)
    if not odd:
        return True
    if not _is_utf8(data):
        return False
    if strays := len(odd.translate(None, _SEPARATORS)):
        return strays * _BYTES_FOR_A_STRAY <= len(data) and not _NEAR_ONE_ANOTHER.search(data)
    return not _DENSE_SEPARATORS.search(re.sub(rb"\0{4,}", b"\n", data))


def is_western(text: bytes) -> bool:
    """Whether the bytes that are not UTF-8 make sense as Windows-1252. Read so, any other encoding hides its names."""
    if text.isascii() or _is_utf8(text):
        return True
    mixed = text.decode(errors="surrogateescape")
    other_script = any(len(set(run)) > 2 for run in _STRAYS_IN_A_ROW.findall(mixed))
    return not other_script and not _SIGN_IN_A_WORD.search(mixed) and len(_RARE_SIGN.findall(mixed)) < 2


@cache
def _magic() -> Any:
    from pure_magic_rs import MagicDb

    return MagicDb()


class Head(bytes):
    """A file's first 64 KiB."""

    @cached_property
    def wide_encoding(self) -> str | None:
        """UTF-16 or UTF-32, told by its mark or, for alphabetic scripts, by its zeros."""
        for mark, encoding in WIDE_MARKS.items():
            if self.startswith(mark):
                return encoding
        start = self[:2048]
        if len(start) < 8 or not len(start) / 10 < start.count(0) <= len(start) / 2:
            return None
        return next((encoding for encoding, pattern in _MOSTLY_LATIN.items() if pattern.fullmatch(start)), None)

    @cached_property
    def is_text(self) -> bool:
        return self.wide_encoding is not None or is_text(self)

    @cached_property
    def mime(self) -> str:
        """The media type by libmagic's rules. They are not run on text or on a mere id, which would be slow."""
        if self.is_text:
            return "text/plain"
        if len(self) <= 32:
            return _UNKNOWN
        try:
            return str(_magic().first_magic_buffer(bytes(self), None).mime_type)
        except ValueError:
            return _UNKNOWN


def has_suffix(name: str, *suffixes: str) -> bool:
    return name.lower().endswith(suffixes)
