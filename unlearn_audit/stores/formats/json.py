"""JSON and JSON Lines: a document a record. What does not parse is searched as text, so nothing is lost."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import ijson

from unlearn_audit.stores.formats.chunks import Replies
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.nested import Cut, cut_into_records, read_cut
from unlearn_audit.stores.formats.ranges import Piece, split_lines
from unlearn_audit.stores.formats.text import (
    LONGEST_LINE,
    read_raw,
    read_replies,
    read_running,
    read_text,
    text_blocks,
    text_lines,
)
from unlearn_audit.stores.picking import LONGEST_SKETCH, chunks, read_chunk, sketch_of
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.records import Pairs, parse_json, read_record
from unlearn_audit.stores.wrapping import may_hold_chunks

RANK = Rank.GUESS

_OPENING = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{"])')
_LINES = re.compile(rb'\{"[^\n]*\}\r?\n\{"')
# As pandas writes a table by default, and as a dictionary of lists.
_BY_COLUMN = re.compile(rb'\s*\{\s*"[^"]*":\s*(\{\s*"\d+":|\[)\s*[^\s\[{]')


@dataclass
class _Utf8Reader:
    """Gives ijson the UTF-8 that it needs, whatever the file's encoding."""

    blocks: Iterator[str]

    def read(self, size: int) -> bytes:
        return next(filter(None, self.blocks), "").encode(errors="replace") if size else b""


def _read_line(entry: Entry, replies: Replies, numbered: tuple[int, str]) -> Items:
    number, line = numbered
    where = entry.where.at(f"line {number}")
    try:
        record = parse_json(line)
    except (ValueError, RecursionError):
        replies.add_lines(line)
        yield from read_running([line], entry, where)
        return
    yield from read_record(record, where, entry.read_blob)
    if may_hold_chunks(line):
        replies.add(record)
    if replies.is_full:
        yield from read_replies(replies, entry.where)


def _sketch(numbered: tuple[int, str]) -> str:
    """An object with no escape is its own sketch."""
    _, line = numbered
    if len(line) > LONGEST_SKETCH or not line.startswith("{"):
        return ""
    if "\\" not in line:
        return line
    try:
        return "" if may_hold_chunks(line) else sketch_of(parse_json(line))
    except (ValueError, RecursionError):
        return ""


def read_json_lines(entry: Entry) -> Items:
    replies = Replies()
    try:
        for chunk in chunks(enumerate(text_lines(entry, LONGEST_LINE), 1), lambda numbered: len(numbered[1])):
            yield from read_chunk(entry.picker, entry.where, chunk, _sketch, partial(_read_line, entry, replies))
        yield from read_replies(replies, entry.where)
    except ValueError:
        entry.stream.seek(0)
        yield from read_text(entry)


def _rows_of(table: Any) -> Iterator[Cut] | None:
    """None unless it is an object whose members are columns of one length."""
    if not isinstance(table, Pairs) or len(table) < 2 or not all(isinstance(column, list) for _, column in table):
        return None
    indexes = {tuple(key for key, _ in column) if isinstance(column, Pairs) else len(column) for _, column in table}
    if len(indexes) > 1:
        return None
    index = indexes.pop()
    columns = [[value for _, value in column] if isinstance(column, Pairs) else column for _, column in table]
    labels = [label for label, _ in table]
    if isinstance(index, tuple):
        labels, columns = ["index", *labels], [list(index), *columns]
    return ((Pairs(zip(labels, row, strict=True)), True) for row in zip(*columns, strict=True))


def _records(entry: Entry) -> Iterator[Cut]:
    if _BY_COLUMN.match(entry.head()):
        start = entry.stream.read(LONGEST_LINE)
        entry.stream.seek(0)
        if len(start) < LONGEST_LINE and (rows := _rows_of(parse_json("".join(text_blocks(entry))))):
            return rows
        entry.stream.seek(0)
    return cut_into_records(ijson.basic_parse(_Utf8Reader(text_blocks(entry)), multiple_values=True))


def read_json(entry: Entry) -> Items:
    try:
        yield from read_cut(_records(entry), entry)
    except (ijson.JSONError, ValueError, ArithmeticError, RecursionError):
        entry.stream.seek(0)
        yield from read_text(entry)


def _is_by_line(entry: Entry) -> bool:
    return entry.suffix in (".jsonl", ".ndjson") or _LINES.match(entry.head()) is not None


def recognises(name: str, head: Head) -> bool:
    return head.is_text and (has_suffix(name, ".json", ".jsonl", ".ndjson") or _OPENING.match(head) is not None)


def read(entry: Entry) -> Items:
    return read_json_lines(entry) if _is_by_line(entry) else read_json(entry)


def split(entry: Entry) -> list[Piece]:
    return split_lines(entry, read_json_lines, read_raw, records=True) if _is_by_line(entry) else []
