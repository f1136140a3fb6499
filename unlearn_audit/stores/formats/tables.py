"""CSV, JSON and JSON Lines: a document a record. What does not parse is searched as text, so nothing is lost."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

import ijson

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.ranges import Piece, split_lines
from unlearn_audit.stores.formats.text import read_prose, read_raw, read_text, text_blocks, text_lines
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.records import Pairs, parse_json, read_record, render

RANK = Rank.GUESS
LONGEST_LINE = 32 * 2**20
_MOST_FIELDS = 2000
_DEEPEST = 200
_DATA_NOT_LABEL = re.compile(r"@|\d{3}|.{81}", re.S)


def read_rows(rows: Iterable[Sequence[str]], where: Where) -> Items:
    """Rows are numbered as a spreadsheet shows them. The first gives the labels, unless it looks like data."""
    labels: Sequence[str] | None = None
    for number, row in enumerate(rows, 1):
        if not any(row):
            continue
        if labels is None:
            labels = () if any(map(_DATA_NOT_LABEL.search, row)) else row
            if labels:
                # It may be a record all the same.
                yield where.at(f"row {number}", f"row {number}: {' '.join(row)}").document()
                continue
        yield where.at(f"row {number}").document(render(zip_longest(labels, row, fillvalue="")), one_record=True)


def read_csv(entry: Entry) -> Items:
    try:
        lines = text_lines(entry, LONGEST_LINE)
        first = next(lines, "")
        rows = csv.reader(chain([first], lines), delimiter=max(",;\t|", key=first.count), strict=True)
        yield from read_rows(rows, entry.where)
    except (csv.Error, ValueError):
        entry.stream.seek(0)
        yield from read_text(entry)


def read_json_lines(entry: Entry) -> Items:
    try:
        for number, line in enumerate(text_lines(entry, LONGEST_LINE), 1):
            where = entry.where.at(f"line {number}")
            try:
                yield from read_record(parse_json(line), where)
            except (ValueError, RecursionError):
                yield from read_prose([line], where)
    except ValueError:
        entry.stream.seek(0)
        yield from read_text(entry)


@dataclass
class Utf8Reader:
    """Gives ijson the UTF-8 that it needs, whatever the file's encoding."""

    blocks: Iterator[str]

    def read(self, size: int) -> bytes:
        return next(filter(None, self.blocks), "").encode(errors="replace") if size else b""


def _json_records(events: Iterable[tuple[str, Any]]) -> Iterator[Pairs]:
    """A record is an outermost object in a list or under an id-like key. What surrounds the records makes one more."""
    outer, fields = Pairs(), Pairs()
    opened: list[str] = []
    key, record_depth = "", None
    for event, value in events:
        if event == "map_key":
            key = value
            continue
        if event.startswith("end"):
            opened.pop()
            if len(opened) == record_depth:
                yield fields
                fields, record_depth = Pairs(), None
            continue
        if event.startswith("start"):
            listed = not opened or opened[-1] == "start_array"
            if record_depth is None and opened and (listed or (event == "start_map" and re.search(r"[\d@ ]", key))):
                record_depth = len(opened)
            opened.append(event)
            if len(opened) > _DEEPEST:
                raise ValueError("nested too deep")
        target = outer if record_depth is None else fields
        target.append((key, value))
        key = ""
        if len(target) > _MOST_FIELDS:
            yield Pairs(target)
            del target[:-10]  # Neighbours stay neighbours.
    yield outer


def read_json(entry: Entry) -> Items:
    try:
        events = ijson.basic_parse(Utf8Reader(text_blocks(entry)), multiple_values=True)
        for number, fields in enumerate(_json_records(events), 1):
            where = entry.where.at(f"record {number}")
            if any(value is not None for _, value in fields):
                yield from read_record(fields, where)
            elif keys := " ".join(key for key, _ in fields).strip():
                yield where.at("keys", f"keys {keys}").document()
    except (ijson.JSONError, ValueError, ArithmeticError):
        entry.stream.seek(0)
        yield from read_text(entry)


def recognises(name: str, head: Head) -> bool:
    named = has_suffix(name, ".csv", ".tsv", ".json", ".jsonl", ".ndjson")
    return head.is_text and (named or (not name and head.startswith((b"{", b"["))))


def read(entry: Entry) -> Items:
    if entry.suffix in (".csv", ".tsv"):
        return read_csv(entry)
    return read_json_lines(entry) if entry.suffix in (".jsonl", ".ndjson") else read_json(entry)


def split(entry: Entry) -> list[Piece]:
    """Not CSV, where a line's end may be inside a quoted value."""
    if entry.suffix not in (".jsonl", ".ndjson"):
        return []
    return split_lines(entry, read_json_lines, read_raw, records=True)
