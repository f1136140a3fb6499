"""vCard, iCalendar and LDIF, which fold long lines at any letter: a document a card, event or entry."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.text import LONGEST_LINE, checked_text, to_text
from unlearn_audit.stores.places import CannotRead, Items
from unlearn_audit.stores.records import Pairs, read_record
from unlearn_audit.stores.transfer_encodings import from_padded_base64, from_quoted_printable

RANK = Rank.SIGNATURE

_OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*BEGIN:V(CARD|CALENDAR)\s", re.I)
_DIRECTORY = re.compile(rb"(?:#[^\n]*\n|version: 1\s*\n|\r?\n)*+dn::? ")
_PROPERTY = re.compile(r'(?P<name>[\w.-]+)(?P<parameters>(?:;(?:"[^"]*"|[^:"])*)?):(?P<value>.*)', re.S)
_ENDS_A_RECORD = re.compile(r"END:V(CARD|EVENT|TODO|JOURNAL|TIMEZONE|CALENDAR)", re.I)
_PARTS_OF_A_NAME = ("family name", "given name", "middle name", "title", "suffix")
_MOST_LINES = 2000


def _unfolded(lines: Iterable[bytes]) -> Iterator[bytes]:
    """As bytes, since a fold may fall inside a character."""
    pieces: list[bytes] = []
    size = 0
    for line in lines:
        line = line.rstrip(b"\r\n")
        size += len(line)
        if size > LONGEST_LINE:
            raise CannotRead(f"a value is over the limit of {LONGEST_LINE // 2**20} MiB")
        if pieces and pieces[-1].endswith(b"=") and b"QUOTED-PRINTABLE" in pieces[0].upper():
            pieces[-1:] = [pieces[-1][:-1], line]
        elif pieces and line.startswith((b" ", b"\t")):
            pieces.append(line[1:])
        else:
            yield b"".join(pieces)
            pieces, size = [line], len(line)
    yield b"".join(pieces)


def _fields(line: str, is_directory: bool) -> list[tuple[str, Any]]:
    found = _PROPERTY.fullmatch(line)
    if not found:
        return [("", line)]
    name, parameters, value = found["name"], found["parameters"], found["value"]
    if (is_directory and value.startswith(":")) or re.search(r"ENCODING=B|;BASE64", parameters, re.I):
        return [(name, from_padded_base64(value))]
    if "QUOTED-PRINTABLE" in parameters.upper():
        charset = re.search(r"CHARSET=([\w-]+)", parameters, re.I)
        value = to_text(from_quoted_printable(value.encode()), charset[1] if charset else None)
    if is_directory:
        return [(name + parameters, value)]
    if name.upper() == "N":
        return list(zip(_PARTS_OF_A_NAME, value.split(";", 4), strict=False))
    plain = re.sub(r"\\(.)", lambda escape: "\n" if escape[1] in "nN" else escape[1], value)
    # A vCard's FN is the full name, and elsewhere `fn` is the first.
    return [("name" if name.upper() == "FN" else name + parameters, plain)]


def _is_directory(name: str, head: Head) -> bool:
    return has_suffix(name, ".ldif") or _DIRECTORY.match(head) is not None


def _lines(entry: Entry) -> Iterator[bytes]:
    if wide := entry.head().wide_encoding:
        return iter(entry.whole().decode(wide, "replace").encode().splitlines())
    return iter(lambda: entry.stream.readline(LONGEST_LINE + 1), b"")


def recognises(name: str, head: Head) -> bool:
    is_card = has_suffix(name, ".vcf", ".ics") and head.wide_encoding
    return bool(is_card or _OPENING.match(head) or _is_directory(name, head)) and head.is_text


def read(entry: Entry) -> Items:
    is_directory = _is_directory(entry.name, entry.head())
    fields, number = Pairs(), 1
    for data in _unfolded(_lines(entry)):
        line = checked_text(data, entry.encoding) if data else ""
        if line:
            fields += _fields(line, is_directory)
        ended = not line if is_directory else _ENDS_A_RECORD.match(line)
        if fields and (ended or len(fields) > _MOST_LINES):
            # An event has many people in it.
            whole = bool(ended) and (is_directory or line.upper().startswith("END:VCARD"))
            yield from read_record(fields, entry.where.at(f"record {number}"), entry.read_blob, whole=whole)
            fields, number = Pairs(), number + 1
    if fields:
        yield from read_record(fields, entry.where.at(f"record {number}"), entry.read_blob, whole=is_directory)
