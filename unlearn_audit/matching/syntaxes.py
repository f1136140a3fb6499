r"""The syntaxes by which a text hides a value. `rewrites` undoes one layer of each that a text has.

Some read the same characters in different ways: `\'ed` is í in RTF, éd in LaTeX and 'ed in Python. Nothing says which
one a text is in, so each gives a reading of its own.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from unlearn_audit.matching import escapes
from unlearn_audit.matching.folding import beyond_ascii

MARKS = (*escapes.MARKS, "[", "\x1b", "\x08")
"""An ASCII text that has none of these has no rewrite."""


class Syntax(NamedTuple):
    may_be_in: Callable[[str], object]
    """A quick test, which spares most texts the pass of the pattern."""
    pattern: re.Pattern[str]
    meaning: Callable[[re.Match[str]], str]
    form: str = "escaped"
    """What a match that needed it is called."""


# Logs and terminals show the escape character in many ways, or drop it. `escapes` undoes `\u001b`, `\x1b` and `\033`.
_SHOWN_ESCAPE = r"(?:\^\[|\\[eE]|#033|ESC|<0x1[bB]>|[␛←\ufffd])"
_COLOUR = r"\[\d[\d;:]{0,40}m"
_CONTROL = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,60}[ -/]{0,4}[@-~]"
    r"|\x1b[\]P_^][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"  # a link or a window's title
    r"|\x1b[ -/]{0,2}[0-~]"
    rf"|{_SHOWN_ESCAPE}(?:{_COLOUR}|\[m|\[[012]?K|\(B)|{_COLOUR}(?:\[K)?|\[m(?:\[K|(?![a-z]))"
    r"|[^\n]\x08(?: \x08)?"  # a letter that is struck over, or rubbed out
)
_COLOUR_END = re.compile(r"\[[\d;:]{1,41}m")
_MOVES_CURSOR = re.compile(r"(?:\x1b\[|\x9b)[\d;]*[A-Hdf]")
_NEXT_COLOUR = re.compile(r"\x1b(?<=\w\x1b)\[0{0,2}m(?:\x1b\[[\d;]{1,40}m){1,4}(?=\w)")


def _may_hold_controls(text: str) -> bool:
    return "\x1b" in text or "\x08" in text or "\x9b" in text or ("[" in text and bool(_COLOUR_END.search(text)))


def _control(found: re.Match[str]) -> str:
    return " " if _MOVES_CURSOR.match(found[0]) else ""


_RTF = re.compile(
    r"\\u(?P<unit>-?[1-9]\d{2,4}) ?(?:\?|\\'[0-9a-fA-F]{2})"
    r"|\\'(?P<byte>[89a-fA-F][0-9a-fA-F])"
    r"|\\(?P<space>par|line|tab|cell)\b ?"
    r"|\\(?:[bi]0?|ul|ulnone|(?:f|fs|cf|uc|lang|highlight)\d{1,5})(?: |(?=\\))"
)


def _rtf(found: re.Match[str]) -> str:
    if found["unit"]:
        return chr(int(found["unit"]) % 2**16)
    if found["byte"]:
        return bytes.fromhex(found["byte"]).decode("cp1252", "replace")
    return "\n" if found["space"] else ""


_BASE_LETTER = r"(?:\\[ij]\b ?|[A-Za-z])"
_ACCENT = rf"""(?:["'`^~=.]|[cvuHkrdb](?=[ {{]) ?)(?:\{{{_BASE_LETTER}\}}|{_BASE_LETTER})"""
_LATEX_LETTER = r"(?:ss|aa|AA|ae|AE|oe|OE|[oOlLi])(?![A-Za-z])(?:\{\}| )?"
# In JSON, `\"` before a word is a quotation mark.
_LATEX_COMMAND = re.compile(rf"""\\(?!(?<![A-Za-z{{]\\)"[A-Za-z])(?:{_ACCENT}|{_LATEX_LETTER})""")
_LATEX = re.compile(rf"\{{{_LATEX_COMMAND.pattern}\}}|{_LATEX_COMMAND.pattern}")


@lru_cache(maxsize=1024)
def _latex_letter(command: str) -> str:
    import latexcodec  # noqa: F401  (It registers the codec.)

    bare = re.sub(r"\{(\\?\w) ?\}", r" \1", command.strip("{")).replace("{}", "").strip("} ")
    return re.sub(r"(?<=\W) ", "", bare).encode().decode("latex", "replace")


_CSS = re.compile(r"\\([0-9a-fA-F]{2,6}) ?")
_SQL = re.compile(r"\\([0-9a-fA-F]{4}|\+[0-9a-fA-F]{6})")


def _code_point(found: re.Match[str]) -> str:
    return escapes.character(int(found[1], 16))


# Windows-1252 and Latin-1 differ from 0x80 to 0x9F, and either may have done the misreading.
_BYTE_OF = {ord(bytes([code]).decode("cp1252", "ignore") or chr(code)): code for code in range(0x80, 0xA0)}
_FOLLOWING = f"[\x80-\xbf{''.join(map(chr, _BYTE_OF))}]"
_MISREAD = re.compile(
    f"[\xc2-\xf4](?:(?<=[\xc2-\xdf]){_FOLLOWING}|(?<=[\xe0-\xef]){_FOLLOWING}{{2}}|{_FOLLOWING}{{3}})"
)


def _may_be_misread(text: str) -> object:
    return not text.isascii() and _MISREAD.search(beyond_ascii(text))


def _read_as_utf8(found: re.Match[str]) -> str:
    return found[0].translate(_BYTE_OF).encode("latin-1").decode("utf-8", "replace")


_MAILBOX_TAG = re.compile(r"\+(?<=\w\+)[\w.+=-]{0,64}(?=@\w)")

_COMMON = [
    Syntax(escapes.may_hold_escapes, escapes.ESCAPE, escapes.unescape),
    Syntax(_may_hold_controls, _CONTROL, _control),
    # Nothing but a change of colour may part one field of a log from the next.
    Syntax(lambda text: "\x1b" in text, _NEXT_COLOUR, lambda _: " "),
    Syntax(_may_be_misread, _MISREAD, _read_as_utf8),
    Syntax(lambda text: "+" in text and "@" in text, _MAILBOX_TAG, lambda _: "", "respelled"),
]
_WITH_BACKSLASHES = [
    *_COMMON,
    Syntax(_RTF.search, _RTF, _rtf),
    Syntax(_LATEX_COMMAND.search, _LATEX, lambda found: _latex_letter(found[0])),
    Syntax(_CSS.search, _CSS, _code_point),
    Syntax(_SQL.search, _SQL, _code_point),
]


def rewrites(text: str) -> Iterator[tuple[Syntax, str]]:
    """Each syntax that the text may be in, and the text with one layer of it undone."""
    for syntax in _WITH_BACKSLASHES if "\\" in text else _COMMON:
        if syntax.may_be_in(text):
            rewritten = syntax.pattern.sub(syntax.meaning, text)
            if rewritten != text:
                yield syntax, rewritten
