"""SQL dumps: a document for each row of an INSERT or a COPY. All that is not such a row is searched as text."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.text import BLOCK, read_running, text_blocks
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.records import Pairs, read_record

RANK = Rank.GUESS

_OPENING = re.compile(rb"^(INSERT INTO \S+ ?(\(|VALUES)|COPY \S+ \(.*FROM stdin;|-- \w+ (database )?dump)", re.M)
_NAME = r"""(?:[\w$.]|"[^"\n]*"|`[^`\n]*`|\[[^\]\n]*\])++"""
_STATEMENT = re.compile(
    rf"(?:(?:INSERT(?: IGNORE| OR \w+)?|REPLACE)(?: INTO)?|(?P<copy>COPY))\s+(?P<table>{_NAME})\s*"
    r"(?:\((?P<columns>[^()]{0,20000})\))?\s*(?:VALUES\s*|FROM stdin;\r?\n)"
    rf"|CREATE TABLE (?:IF NOT EXISTS )?(?P<created>{_NAME})\s*\((?P<definitions>[^;]{{0,20000}});",
    re.I,
)
_NOT_A_COLUMN = frozenset({"PRIMARY", "KEY", "UNIQUE", "CONSTRAINT", "FOREIGN", "CHECK", "INDEX", "FULLTEXT"})
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "Z": "\x1a", "b": "\b", "'": "'"}
_HEX = re.compile(r"(?:0x|\\x)((?:[\da-f]{2})+)|x'((?:[\da-f]{2})+)'", re.I)
_COPY_LINE = re.compile(r"[^\n]*\n")
_BETWEEN_ROWS = re.compile(r"\s*,?\s*")
_LONGEST_ROW = 16 * BLOCK

Piece = tuple[str, Any]
"""A table's name and a row, or no name and text."""


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text, flags=re.S)


def _blob_or_text(value: str) -> str | bytes:
    found = _HEX.fullmatch(value)
    return bytes.fromhex(found[1] or found[2]) if found else value


def _columns(listed: str) -> list[str]:
    names = (re.match(rf"\s*({_NAME})", item) for item in re.sub(r"\([^()]*\)", "", listed).split(","))
    return [name[1].strip('"`[]') for name in names if name and name[1] not in _NOT_A_COLUMN]


class _Dump:
    def __init__(self, blocks: Iterator[str], *, backslashes: bool) -> None:
        self._blocks, self._backslashes = blocks, backslashes
        self._text, self._at = "", 0
        self._created: dict[str, list[str]] = {}
        string = r"'(?:[^'\\]++|\\.|'')*+'" if backslashes else r"'(?:[^']++|'')*+'"
        value = rf"(?:{string}|[^'(),]++|\((?:{string}|[^'()]++|\([^'()]*\))*+\))++"
        self._string, self._value = re.compile(rf"[NE]?({string})(?:::[\w ]+)?", re.S), re.compile(value, re.S)
        self._row = re.compile(rf"\({value}(?:,{value})*+\)", re.S)

    def _read_on(self) -> bool:
        block = next(self._blocks, "")
        self._text, self._at = self._text[self._at :] + block, 0
        return bool(block)

    def _take(self, pattern: re.Pattern[str]) -> str | None:
        while not (found := pattern.match(self._text, self._at)):
            if len(self._text) - self._at > _LONGEST_ROW or not self._read_on():
                return None
        self._at = found.end()
        return found[0]

    def _literal(self, written: str) -> str | bytes:
        found = self._string.fullmatch(written)
        if not found:
            return "" if written == "NULL" else _blob_or_text(written)
        text = found[1][1:-1]
        if self._backslashes:
            return re.sub(r"\\(.)|''", lambda sign: _ESCAPES.get(sign[1] or "'", sign[1]), text, flags=re.S)
        return _blob_or_text(text.replace("''", "'"))

    def _inserted(self) -> Iterator[list[str | bytes]]:
        while True:
            if len(self._text) - self._at < 100:
                self._read_on()
            self._take(_BETWEEN_ROWS)
            row = self._take(self._row) if self._text.startswith("(", self._at) else None
            if not row:
                return
            yield [self._literal(value.strip()) for value in self._value.findall(row[1:-1])]

    def _copied(self) -> Iterator[list[str | bytes]]:
        while (line := self._take(_COPY_LINE)) and line.rstrip() != "\\.":
            yield ["" if cell == "\\N" else _blob_or_text(_unescaped(cell)) for cell in line.rstrip("\r\n").split("\t")]

    def pieces(self) -> Iterator[Piece]:
        while True:
            found = _STATEMENT.search(self._text, self._at)
            if not found:
                # The start of a statement may be in what has been read, and its end in what has not.
                end = max(self._at, len(self._text) - 25_000)
                yield "", self._text[self._at : end]
                self._at = end
                if not self._read_on():
                    yield "", self._text
                    return
                continue
            yield "", self._text[self._at : found.end()]
            self._at = found.end()
            if found["created"]:
                self._created[found["created"]] = _columns(found["definitions"])
                continue
            columns = _columns(found["columns"]) if found["columns"] else self._created.get(found["table"], [])
            for row in self._copied() if found["copy"] else self._inserted():
                yield found["table"], Pairs(zip_longest(columns, row, fillvalue=""))


def recognises(name: str, head: Head) -> bool:
    is_dump = has_suffix(name, ".sql") or (
        head.startswith((b"--", b"/*", b"PRAGMA", b"BEGIN", b"INSERT")) and _OPENING.search(head)
    )
    return bool(is_dump) and head.is_text


def read(entry: Entry) -> Items:
    is_mysql = re.search(rb"MySQL|MariaDB|(INTO|TABLE) `", entry.head()) is not None
    pieces = _Dump(text_blocks(entry), backslashes=is_mysql).pieces()
    counts: dict[str, int] = {}
    for table, group in groupby(pieces, key=lambda piece: piece[0]):
        if not table:
            yield from read_running((text for _, text in group), entry, entry.where)
            continue
        counts.setdefault(table, 0)
        where = entry.where.named("table", list(counts).index(table) + 1, re.sub(r'["`\[\]]', "", table))
        for _, row in group:
            counts[table] += 1
            yield from read_record(row, where.at(f"row {counts[table]}"), entry.read_blob)
