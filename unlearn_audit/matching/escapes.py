r"""The escapes that mean the same wherever they stand, and so are undone in one pass.

M\u00fcller   M\303\274ller   M%C3%BCller   M&uuml;ller   M=C3=BCller   =?utf-8?B?TcO8bGxlcg==?=   xn--mller-kva
"""

import html
import re
import sys
import unicodedata
from collections.abc import Callable
from email.errors import HeaderParseError
from email.header import decode_header, make_header

MARKS = ("\\", "%", "&", "=", "<", "+", "xn--", "_x0")
"""Every escape starts with one of these."""

_HEX = "[0-9a-fA-F]"
_HEX_PAIR = re.compile(f"{_HEX}{{2}}")
_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|strong|mark|wbr)\b|<!", re.IGNORECASE)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\n", "v": "\n", "b": "\b", "\n": "", "\r\n": ""}
_ENCODED_WORD = r"=\?[\w*-]{1,40}\?[bBqQ]\?[^?\n]{0,998}\?="
# Inside one character or one header, a line break counts even if it is still escaped, as in a mail kept in JSON.
_FOLD = r"(?:\s|\\{1,4}[nrt]){0,16}"


def character(code: int) -> str:
    return chr(code) if code <= sys.maxunicode else "\ufffd"


def _text_of(data: bytes) -> str:
    """Escaped bytes that are not UTF-8 are how older Western pages and mails write an accent."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _hex_bytes(escape: str) -> str:
    return _text_of(bytes.fromhex("".join(_HEX_PAIR.findall(escape))))


def _octal_bytes(escape: str) -> str:
    return _text_of(bytes(int(digits, 8) for digits in escape.split("\\")[1:]))


def _utf16_units(escape: str) -> str:
    return bytes.fromhex("".join(_HEX_PAIR.findall(escape))).decode("utf-16-be", "replace")


def _code_point(escape: str) -> str:
    return character(int(escape.strip("\\uUx{}<+>_"), 16))


def _named_character(escape: str) -> str:
    return unicodedata.lookup(escape[3:-1])


def _escaped_sign(escape: str) -> str:
    return _CONTROLS.get(escape[1:], escape[1:])


def _mail_header(words: str) -> str:
    return str(make_header(decode_header(re.sub(rf"(?<=\?=){_FOLD}(?==\?)", " ", words))))


def _domain_label(label: str) -> str:
    return label.removeprefix("xn--").encode().decode("punycode")


def _tag(tag: str) -> str:
    return "" if _INLINE_TAG.match(tag) else " "


# Each pattern starts with a literal character, which lets `re` skip quickly to the next mark. The first that fits wins.
_KINDS: list[tuple[str, Callable[[str], str]]] = [
    (rf"\\u[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}", _utf16_units),
    (rf"\\u{_HEX}{{4}}", _utf16_units),
    (r"\\(?:[nrtfvb\n -/:-@\[-`{-~]|\r\n)", _escaped_sign),
    (rf"\\x{_HEX}{{2}}(?:\\x[89abAB]{_HEX}){{0,3}}", _hex_bytes),
    (r"\\[C-F][0-9A-F](?:\\[89AB][0-9A-F]){1,3}", _hex_bytes),  # LDAP and X.509 names
    (r"\\[0-3][0-7]{2}(?:\\2[0-7]{2}){0,3}", _octal_bytes),
    (rf"\\(?:U00{_HEX}{{6}}|[ux]\{{{_HEX}{{1,6}}\}})", _code_point),
    (r"\\N\{[A-Z0-9 -]{1,80}\}", _named_character),
    (rf"%{_HEX}{{2}}(?:%[89abAB]{_HEX}){{0,3}}", _hex_bytes),
    (rf"%u{_HEX}{{4}}(?:%u[dD][c-fC-F]{_HEX}{{2}})?", _utf16_units),
    (rf"{_ENCODED_WORD}(?:{_FOLD}{_ENCODED_WORD}){{0,50}}", _mail_header),
    # Quoted-printable. `id=4012345` is not `id@12345`, so a byte that is all digits needs another escape beside it.
    (rf"=[C-F][0-9A-F](?:(?:={_FOLD})?=[89AB][0-9A-F]){{0,3}}", _hex_bytes),
    (r"=(?:[0235][A-F]|A0|[24]0(?!\d)|[2-7][0-9A-F](?==[0-9A-F\r\n])|(?<==[0-9A-F]{2}=)[2-7][0-9A-F])", _hex_bytes),
    (r"=[ \t]{0,8}\r?\n", lambda _: ""),
    # A form writes a space as a plus. It also escapes the @, so `bob+ann@` is left alone.
    (r"\+(?<=\w\+)(?=[\w%])(?![\w.-]{1,64}@)", lambda _: " "),
    (rf"&(?:#\d{{1,7}};?|#[xX]{_HEX}{{1,6}};?|[a-zA-Z][a-zA-Z0-9]{{1,31}};)", html.unescape),
    (rf"<U\+{_HEX}{{4,8}}>", _code_point),  # R
    # A tag with an escape in its attributes stays until the next layer, so that the attribute is read too.
    (r'<(?:/?[a-zA-Z][a-zA-Z0-9:]{0,12}(?: [\w:-]{1,30}="[\w :;#.,()/-]{0,200}"){0,8} ?/?|!-- ?--)>', _tag),
    (r"_x0[0-9A-Fa-f]{3}_", _code_point),  # Office files and SharePoint
    (r"xn--[a-z0-9-]{1,59}", _domain_label),
]
# An empty group at the end of each tells which one matched.
ESCAPE = re.compile("|".join(f"{pattern}()" for pattern, _ in _KINDS))


def may_hold_escapes(text: str) -> bool:
    """Trying the pattern at a few marks is many times faster than a pass of it. With more marks, the pass is due."""
    for mark in MARKS:
        place = text.find(mark)
        for _ in range(8):
            if place < 0:
                break
            if ESCAPE.match(text, place):
                return True
            place = text.find(mark, place + 1)
        else:
            return True
    return False


def unescape(found: re.Match[str]) -> str:
    """What one escape or HTML tag stands for. One that is malformed stands for itself."""
    _, meaning = _KINDS[(found.lastindex or 0) - 1]
    try:
        return meaning(found[0])
    except (ValueError, LookupError, HeaderParseError):
        return found[0]
