"""Rich Text Format: its text in each reading, all that stands outside the body, and its pictures and objects."""

import re
from collections.abc import Iterator

from unlearn_audit.stores.formats.changes import REMEDY, read_other_readings
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.text import read_prose, to_text
from unlearn_audit.stores.places import CannotRead, Items, with_remedy

_TOKEN = re.compile(r"\\bin(\d+) ?|\\.|[{}]", re.S)
# The first two hold a file in hex. The rest are a second copy of a picture, or Word's own tables.
_DATA = re.compile(r"\{\s*(?:\\\*)?\\(pict|objdata|nonshppict|themedata|colorschememapping|datastore|latentstyles)\b")
_CONTROL_WORD = re.compile(r"\\([a-zA-Z]+)-?\d* ?")
_CHANGED = r"\{{[^{{}}]*\\{}(?![a-z0])(?:[^{{}}]|(?<=\\)[{{}}])*\}}"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def _group_end(rtf: str, at: int) -> int:
    depth = 0
    while token := _TOKEN.search(rtf, at):
        at = token.end() + int(token[1] or 0)
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return at
    raise CannotRead("it is cut short")


def _file_in(group: str) -> bytes:
    if binary := re.search(r"\\bin(\d+) ?", group):
        return group[binary.end() : binary.end() + int(binary[1])].encode("latin-1")
    # Its bytes come last, after any properties.
    data = bytes.fromhex("".join(_CONTROL_WORD.split(group[:-1].rpartition("}")[2])[-1].split()))
    if group.find("objdata", 0, 20) > 0 and _COMPOUND_FILE in data[:200]:
        return data[data.index(_COMPOUND_FILE) :]
    return data


def _take_out_data(rtf: str) -> tuple[str, list[str]]:
    kept, files, at = [], [], 0
    while start := _DATA.search(rtf, at):
        kept.append(rtf[at : start.start()])
        at = _group_end(rtf, start.start())
        if start[1] in ("pict", "objdata"):
            files.append(rtf[start.start() : at])
    return "".join([*kept, rtf[at:]]), files


def _text(rtf: str) -> str:
    from striprtf.striprtf import rtf_to_text

    return str(rtf_to_text(rtf, errors="replace"))


def _with_all_shown(rtf: str) -> str:
    """The library leaves out headers, footnotes, comments and properties, by the words that open them."""
    from striprtf.striprtf import destinations

    def shown(word: re.Match[str]) -> str:
        return "\\par " if word[1] in destinations and word[1] != "fonttbl" else word[0]

    return _CONTROL_WORD.sub(shown, re.sub(r"\{\s*\\\*", r"{\\par ", rtf))


def _without(change: str, rtf: str) -> str:
    return re.sub(_CHANGED.format(change), "", rtf) if f"\\{change}" in rtf else rtf


def _earlier_readings(rtf: str) -> Iterator[str]:
    if "\\deleted" in rtf:
        yield _text(_without("revised", rtf))
        yield _text(_with_all_shown(rtf))


def recognises(name: str, head: Head) -> bool:
    return head.startswith((b"{\\rtf", b"\xef\xbb\xbf{\\rtf"))


def read(entry: Entry) -> Items:
    whole = entry.whole().removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    end = _group_end(whole, 0)
    rtf, files = _take_out_data(whole[:end])
    rtf = to_text(rtf.encode("latin-1"), entry.encoding)
    accepted = _without("deleted", rtf)
    body, everything = _text(accepted), _text(_with_all_shown(accepted))
    yield from read_prose([body], entry.where)
    yield from read_other_readings(body, [everything], entry.where.at("headers, notes and properties"))
    earlier = read_other_readings(f"{body}\n{everything}", _earlier_readings(rtf), entry.where.at("tracked changes"))
    yield from with_remedy(earlier, REMEDY)
    for number, group in enumerate(files, 1):
        yield from entry.read_part(_file_in(group), entry.where.at(f"embedded file {number}"))
    yield from entry.read_rest(whole[end:].encode("latin-1"))
