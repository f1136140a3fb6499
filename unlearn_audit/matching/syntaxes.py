r"""The syntaxes by which a text hides a value. `rewrites` undoes one layer of them.

Some read the same characters in different ways: `\'ed` is í in RTF, éd in LaTeX and 'ed in Python. Nothing says which
one a text is in, so those give readings of their own.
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


# Logs and terminals show the escape character in many ways, or drop it.
_SHOWN_ESCAPES = r"""
\\\\{0,7}(?:u001[bB]|x1[bB]|033|[eE]) \^\[ #033 ESC <0x1[bB]> &#(?:27|x1[bB]); _x001[bB]_ =1B ␛ ← \ufffd
"""
_COLOUR = r"\[\d[\d;:]{0,40}m"
# Each choice starts with a literal character, as in `escapes`.
_CONTROL = re.compile(
    "|".join(
        [
            *(start + r"[0-?]{0,60}[ -/]{0,4}[@-~]" for start in (r"\x1b\[", r"\x9b")),
            r"\x1b[\]P_^][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)",  # a link or a window's title
            r"\x1b[ -/]{0,2}[0-~]",
            *(rf"{shown}(?:{_COLOUR}|\[m|\[[012]?K|\(B)" for shown in _SHOWN_ESCAPES.split()),
            rf"{_COLOUR}(?:\[K)?",
            r"\[m(?:\[K|(?![a-z]))",
        ]
    )
)
_STRUCK_OVER = re.compile(r"[^\n\x08]\x08(?: \x08)?")
_COLOUR_END = re.compile(r"\[[\d;:]{1,41}m")
_MOVES_CURSOR = re.compile(r"(?:\x1b\[|\x9b)[\d;]*[A-Hdf]")
_AFTER_BACKSLASH = r"(?:\\{0,7}(?:u001[bB]|x1[bB]|033))?"
_NEXT_COLOUR = re.compile(
    rf"[\x1b\\](?<=\w.){_AFTER_BACKSLASH}\[0{{0,2}}m(?:[\x1b\\]{_AFTER_BACKSLASH}{_COLOUR}){{1,4}}(?=\w)"
)


def _may_hold_controls(text: str) -> bool:
    return "\x1b" in text or "\x9b" in text or ("[" in text and bool(_COLOUR_END.search(text)))


def _control(found: re.Match[str]) -> str:
    if re.search("[%&]", found[0]) and found[0].startswith("\x1b]"):  # The link's own escapes are still to be read.
        return f" {found[0][2:-1]} ".replace("\x1b", "")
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
_LATEX_COMMAND = rf"\\(?:{_ACCENT}|{_LATEX_LETTER})"
_LATEX = re.compile(rf"\{{{_LATEX_COMMAND}\}}|{_LATEX_COMMAND}")
# Before a word, `\"` is JSON's quotation mark; and `\.` is a pattern's dot.
_LATEX_SIGN = re.compile(
    rf"""\\(?!(?<![A-Za-z{{]\\)["'`^~][A-Za-z]|(?<!\{{\\)[.=][A-Za-z])(?:{_ACCENT}|{_LATEX_LETTER})"""
)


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

# These leave escapes as they are, so they go first.
_CLUTTER = [
    Syntax(_may_hold_controls, _CONTROL, _control),
    Syntax(lambda text: "\x08" in text, _STRUCK_OVER, lambda _: ""),
    Syntax(_may_be_misread, _MISREAD, _read_as_utf8),
    Syntax(lambda text: "+" in text and "@" in text, _MAILBOX_TAG, lambda _: "", "respelled"),
]
_ESCAPES = Syntax(escapes.may_hold_escapes, escapes.ESCAPE, escapes.unescape)
# Nothing but a change of colour may part one field of a log from the next.
_FIELDS = Syntax(_may_hold_controls, _NEXT_COLOUR, lambda _: " ")
# The two of a pair do not clash, and share a reading.
_DIALECTS = [
    [Syntax(_RTF.search, _RTF, _rtf), Syntax(_SQL.search, _SQL, _code_point)],
    [Syntax(_LATEX_SIGN.search, _LATEX, lambda found: _latex_letter(found[0])), Syntax(_CSS.search, _CSS, _code_point)],
]
# Once a dialect has read the backslashes, no other may: the readings would multiply.
_REST_OF_DIALECT = [_ESCAPES, Syntax(lambda text: "\\" in text, re.compile(r"\\"), lambda _: " ")]
_CLUTTER_ROUNDS = 4

Steps = list[tuple[Syntax, str]]
"""Each syntax that was undone, with the text that it was undone in."""


def _undo(syntaxes: list[Syntax], text: str) -> tuple[Steps, str]:
    steps = []
    for syntax in syntaxes:
        rewritten = syntax.pattern.sub(syntax.meaning, text) if syntax.may_be_in(text) else text
        if rewritten != text:
            steps.append((syntax, text))
            text = rewritten
    return steps, text


def _without_clutter(text: str) -> tuple[Steps, str]:
    steps: Steps = []
    for _ in range(_CLUTTER_ROUNDS):
        more, text = _undo(_CLUTTER, text)
        if not more:
            break
        steps += more
    return steps, text


def _then(first: list[Syntax], second: list[Syntax], text: str) -> Iterator[tuple[Steps, str]]:
    """The reading that both give, if the first changes anything."""
    steps, text = _undo(first, text)
    if steps:
        more, text = _undo(second, text)
        yield steps + more, text


def rewrites(text: str) -> Iterator[tuple[Steps, str]]:
    """The readings that lie one layer down. Most texts have none or one, and no order of syntaxes is tried twice."""
    steps, cleaned = _without_clutter(text)
    if steps:
        yield steps, cleaned
        yield from _then([_FIELDS], _CLUTTER, text)
        return
    yield from _then([_ESCAPES], [], text)
    if "\\" in text:
        for dialect in _DIALECTS:
            yield from _then(dialect, _REST_OF_DIALECT, text)
