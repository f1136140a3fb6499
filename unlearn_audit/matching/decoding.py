"""Undoes escapes, and finds the text inside base64 and hex."""

import binascii
import html
import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

ESCAPE = re.compile(
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\[nrtf\\/\"']"
    r"|\\x[0-9a-fA-F]{2}(?:\\x[89abAB][0-9a-fA-F]){0,3}"
    r"|%[0-9a-fA-F]{2}(?:%[89abAB][0-9a-fA-F]){0,3}"
    # Quoted-printable. The look-ahead keeps `id=4012345` from reading as `id@12345`.
    r"|=[C-F][0-9A-F](?:(?:=\r?\n)?=[89AB][0-9A-F]){0,3}|=[0235][A-F]|=[24]0(?!\d)|=\r?\n"
    # A form writes a space as a plus. It also escapes the @, so `bob+ann@` is left alone.
    r"|\+(?<=\w\+)(?=[\w%])(?![\w.-]{1,64}@)"
    r"|&#\d{1,7};|&#[xX][0-9a-fA-F]{1,6};|&[a-zA-Z]{2,8};"
    # A tag with an escape in its attributes stays until the next layer, so that the attribute is read too.
    r'|</?[a-zA-Z][a-zA-Z0-9:]{0,12}(?: [\w:-]{1,30}="[\w :;#.,()/-]{0,200}"){0,8} ?/?>'
)
_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|strong|mark|wbr)\b", re.IGNORECASE)
_HEX_PAIR = re.compile("[0-9a-fA-F]{2}")


def may_hold_escapes(text: str) -> bool:
    """Trying the pattern at a few marks is many times faster than a pass of it. With more marks, the pass is due."""
    for mark in "\\%&=<+":
        place, tries = -1, 8
        while (place := text.find(mark, place + 1)) >= 0:
            if not (tries := tries - 1) or ESCAPE.match(text, place):
                return True
    return False


def unescape(found: re.Match[str]) -> str:
    """What one JSON, URL, quoted-printable or HTML escape, or one HTML tag, stands for."""
    escape = found[0]
    if escape[0] == "&":
        return html.unescape(escape)
    if escape[0] in "<+":
        return "" if _INLINE_TAG.match(escape) else " "
    if escape[0] == "\\" and len(escape) == 2:
        return {"n": "\n", "r": "\r", "t": "\t", "f": "\n"}.get(escape[1], escape[1])
    data = bytes.fromhex("".join(_HEX_PAIR.findall(escape)))
    if escape.startswith("\\u"):
        return data.decode("utf-16-be", "replace")
    # One escaped byte above 127 cannot be UTF-8: it is how Latin-1 pages and mails write an accent.
    return data.decode("latin-1" if len(data) == 1 else "utf-8", "replace")


_BASE64 = re.compile(rb"[\w+/-]{7,}(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+)*={0,2}")
_HEX = re.compile(b"[0-9a-fA-F]+")
_SPACED_HEX = re.compile(b"[0-9a-fA-F]{2}(?:[ :][0-9a-fA-F]{2})+")
_ANY_SHAPE = re.compile(b"[a-z0-9][A-Z]|(?:[0-9a-fA-F]{2}[ :]?){6}")
_HEX_OF_TEXT = re.compile(b"(?:[2-7][0-9a-f]|[c-e][0-9a-f](?:[89ab][0-9a-f]){1,2}){4}", re.IGNORECASE)
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_LEGIBLE = re.compile(r"[^\x00-\x08\x0e-\x1f\x7f\ufffd]{5,}")


def _legible(data: bytes) -> list[str]:
    """The stretches of text in decoded bytes. Noise holds short ones by chance, so those must fill the blob."""
    text = data.decode("utf-8", "replace")
    return [stretch for stretch in _LEGIBLE.findall(text) if len(stretch) >= min(10, len(text) - 2)]


def _from_base64(run: bytes) -> str:
    data = run.translate(_URL_SAFE, b"\r\n=")
    alignments = (data[skip:] for skip in range(4))
    decoded = (binascii.a2b_base64((part[:-1] if len(part) % 4 == 1 else part) + b"==") for part in alignments)
    return "\n|\n".join(stretch for part in decoded for stretch in _legible(part))


# camelCase keys look like base64, and come back in every record.
_from_short_base64 = lru_cache(maxsize=4096)(_from_base64)


def _from_hex(run: bytes) -> str:
    digits = run.translate(None, b" :")
    if not _HEX_OF_TEXT.search(digits):
        return ""
    decoded = (binascii.a2b_hex(digits[skip : len(digits) - (len(digits) - skip) % 2]) for skip in (0, 1))
    return "\n|\n".join(stretch for part in decoded for stretch in _legible(part))


Mask = NDArray[np.bool_]


def _then(first: Mask, distance: int, second: Mask) -> Mask:
    """Where `first` holds, and `second` holds that much further on."""
    return first[: len(second) - distance] & second[distance:]


def _base64_starts(codes: NDArray[np.uint8], digit: Mask) -> list[int]:
    """Where each run of base64's characters starts that has a capital after a small letter or a digit."""
    small, capital = digit | (codes - ord("a") < 26), codes - ord("A") < 26
    mixed = _then(small, 1, capital).nonzero()[0]
    if not len(mixed):
        return []
    member = small | capital
    for sign in b"+/_-":
        member |= codes == sign
    starts = _then(~member, 1, member).nonzero()[0] + 1
    return starts[np.unique(starts.searchsorted(mixed, "right") - 1)].tolist()


def _hex_starts(codes: NDArray[np.uint8], digit: Mask) -> tuple[list[int], list[int]]:
    """Where six bytes or more start in hex: side by side, and with a space or a colon between them."""
    one = digit | ((codes | 0x20) - ord("a") < 6)
    two = _then(one, 1, one)
    four = _then(two, 2, two)
    solid = _then(~one, 1, _then(four, 4, _then(four, 4, four))).nonzero()[0] + 1
    # Logs are full of UUIDs, and the twelve digits that end one are no text.
    in_uuid = (codes.take(solid[:, None] - (1, 6, 11, 16), mode="clip") == ord("-")).all(axis=1) & ~one[solid + 12]
    spaced_pair = _then(two, 2, (codes == ord(" ")) | (codes == ord(":")))
    two_pairs = _then(spaced_pair, 3, spaced_pair)
    spaced = _then(_then(two_pairs, 6, two_pairs), 12, _then(spaced_pair, 3, two))
    return solid[~in_uuid].tolist(), spaced.nonzero()[0].tolist()


def _runs(data: bytes, starts: list[int], pattern: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
    end = 0
    for start in starts:
        if start >= end and (run := pattern.match(data, start)):
            end = run.end()
            yield run


def blobs(data: bytes) -> Iterator[tuple[int, int, str, str]]:
    """Start, end, encoding and content of each base64 or hex run that holds text."""
    if len(data) < 1000 and not _ANY_SHAPE.search(data):
        return  # On a short text, the arrays would cost more than all the rest of a search.
    # The margins give every run an edge, and every shape its length.
    data = b"".join((b".", data, b"." * 17))
    codes = np.frombuffer(data, np.uint8)
    digit = codes - ord("0") < 10  # Lower codes wrap round to high ones.
    for run in _runs(data, _base64_starts(codes, digit), _BASE64):
        if content := (_from_short_base64 if len(run[0]) < 40 else _from_base64)(run[0]):
            yield run.start() - 1, run.end() - 1, "base64", content
    for starts, pattern in zip(_hex_starts(codes, digit), (_HEX, _SPACED_HEX), strict=True):
        for run in _runs(data, starts, pattern):
            if content := _from_hex(run[0]):
                yield run.start() - 1, run.end() - 1, "hex", content
