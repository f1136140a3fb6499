"""Undoes escapes, and finds the text inside base64 and hex."""

import binascii
import html
import re
import string
from collections.abc import Iterator
from functools import lru_cache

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
    return "\\" in text or "%" in text or "&" in text or "=" in text or "<" in text or "+" in text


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


def _classes(**members: str) -> bytes:
    """A translation table that gives each byte its class's letter, so that `bytes.find` can look for shapes."""
    return bytes(next((ord(name) for name, group in members.items() if chr(code) in group), 46) for code in range(256))


_BASE64_CLASSES = _classes(a=string.ascii_lowercase + string.digits, A=string.ascii_uppercase, s="+/_-")
_HEX_CLASSES = _classes(h=string.hexdigits, s=" :")
_CAPITAL_INSIDE = re.compile(b"aA")
_BASE64 = re.compile(r"[\w+/-]{7,}(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+)*={0,2}", re.ASCII)
_HEX_SHAPES = (
    (b"h" * 12, re.compile("[0-9a-fA-F]+")),
    (b"hhs" * 5 + b"hh", re.compile("[0-9a-fA-F]{2}(?:[ :][0-9a-fA-F]{2})+")),
)
_HEX_OF_TEXT = re.compile("(?:[2-7][0-9a-f]|[c-e][0-9a-f](?:[89ab][0-9a-f]){1,2}){4}", re.IGNORECASE)
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_LEGIBLE = re.compile(r"[^\x00-\x08\x0e-\x1f\x7f\ufffd]{5,}")


def _legible(data: bytes) -> list[str]:
    """The stretches of text in decoded bytes. Noise holds short ones by chance, so those must fill the blob."""
    text = data.decode("utf-8", "replace")
    return [stretch for stretch in _LEGIBLE.findall(text) if len(stretch) >= min(10, len(text) - 2)]


def _from_base64(run: str) -> str:
    data = run.encode().translate(_URL_SAFE, b"\r\n=")
    alignments = (data[skip:] for skip in range(4))
    decoded = (binascii.a2b_base64((part[:-1] if len(part) % 4 == 1 else part) + b"==") for part in alignments)
    return "\n|\n".join(stretch for part in decoded for stretch in _legible(part))


# camelCase keys look like base64, and come back in every record.
_from_short_base64 = lru_cache(maxsize=4096)(_from_base64)


def _from_hex(run: str) -> str:
    digits = run.replace(" ", "").replace(":", "")
    if not _HEX_OF_TEXT.search(digits):
        return ""
    decoded = (bytes.fromhex(digits[skip : len(digits) - (len(digits) - skip) % 2]) for skip in (0, 1))
    return "\n|\n".join(stretch for part in decoded for stretch in _legible(part))


def blobs(text: str) -> Iterator[tuple[int, int, str, str]]:
    """Start, end, encoding and content of each base64 or hex run that holds text."""
    data = text.encode("ascii", "replace")
    classes, end = data.translate(_BASE64_CLASSES), 0
    while mixed := _CAPITAL_INSIDE.search(classes, end):
        start = max(classes.rfind(b".", end, mixed.start()) + 1, end)
        run = _BASE64.match(text, start)
        end = run.end() if run else mixed.end()
        if run and (content := (_from_short_base64 if end - start < 40 else _from_base64)(run[0])):
            yield start, end, "base64", content
    classes = data.translate(_HEX_CLASSES)
    for shape, pattern in _HEX_SHAPES:
        end = 0
        while (start := classes.find(shape, end)) >= 0 and (run := pattern.match(text, start)):
            end = run.end()
            if content := _from_hex(run[0]):
                yield start, end, "hex", content
