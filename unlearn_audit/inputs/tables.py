"""Tables as spreadsheets and CRMs export them: CSV, TSV, XLSX, JSON and JSON Lines."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.documents import Node, parse_json
from unlearn_audit.inputs.text import MAX_FILE_BYTES, read_text
from unlearn_audit.inputs.workbooks import MAX_COLUMNS, MAX_ROWS, Grid, read_sheet, too_large

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
GRID_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm")
HEADER_WITHIN = 50


@dataclass(frozen=True, repr=False)
class Row:
    number: int
    """As a spreadsheet shows it. In JSON, the record's position."""
    cells: dict[str, str]
    """The filled cells, by column. A blank cell has no entry."""


@dataclass(frozen=True, repr=False)
class Table:
    columns: tuple[str, ...]
    """All different. They come from the file and may be personal data, so they are not printed."""
    rows: tuple[Row, ...]
    titles: tuple[str, ...] = ()
    """The lines above the header."""
    unnamed: frozenset[str] = frozenset()
    """The columns that have no header, and are called `column 3` and so on."""


def read_table(
    path: Path,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    is_header: Callable[[list[str]], bool] | None = None,
) -> Table:
    """Reads a table by its file's suffix. `is_header` helps to tell the header from the titles above it."""
    suffix = path.suffix.lower()
    if suffix in JSON_SUFFIXES:
        return _from_json(parse_json(read_text(path, encoding), path))
    if suffix not in GRID_SUFFIXES:
        fix = "Save it as .csv, .tsv, .xlsx, .json or .jsonl."
        raise InputError("The file's name does not end as a table's does.", fix=fix, file=path)
    grid = read_sheet(path, sheet) if suffix.startswith(".xls") else _read_delimited(path, encoding)
    return _from_grid(grid, is_header) if grid else Table((), ())


def numbered(names: Iterable[str]) -> list[str]:
    """Makes repeated names differ: email, email (2), email (3)."""
    counts: Counter[str] = Counter()
    taken: dict[str, None] = {}
    for name in names:
        unique = name
        while unique in taken:
            counts[name] += 1
            unique = f"{name} ({counts[name] + 1})"
        taken[unique] = None
    return list(taken)


def _read_delimited(path: Path, encoding: str | None) -> Grid:
    text = read_text(path, encoding)
    if hint := re.match(r'"?sep=([,;\t|])"?[,;\t]*(\r\n|\r|\n)', text, re.IGNORECASE):
        text = text[hint.end() :]
    csv.field_size_limit(MAX_FILE_BYTES)
    delimiter = hint[1] if hint else max(",;\t|", key=lambda candidate: _regularity(text[: 2**16], candidate))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    grid, number = [], 0
    try:
        for number, row in enumerate(reader, start=1):
            if number > MAX_ROWS or len(row) > MAX_COLUMNS:
                raise too_large(path)
            if cells := {index: value for index, cell in enumerate(row) if (value := _unguarded(cell.strip()))}:
                grid.append((number, cells))
    except csv.Error:
        fix = 'Close the quotes. Inside a quoted cell, write a quote twice: "".'
        raise InputError(
            "A quoted cell does not end properly.", fix=fix, file=path, place=f"row {number + 1}"
        ) from None
    return grid


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows the delimiter splits into the same number of cells, and that number."""
    rows = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True), 200)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _unguarded(cell: str) -> str:
    """Exporters write ="004417" or '+4915 to stop a spreadsheet from taking text for a number or a formula."""
    guarded = re.fullmatch(r"""="([^"]*)"|'([-+=@\d][^']*)""", cell)
    return (guarded[1] or guarded[2] or "") if guarded else cell


def _from_grid(grid: Grid, is_header: Callable[[list[str]], bool] | None) -> Table:
    top = [list(cells.values()) for _, cells in grid[:HEADER_WITHIN]]
    candidates = [index for index, cells in enumerate(top) if is_header and is_header(cells)] or range(len(top))
    widest = max(len(top[index]) for index in candidates)
    start = next(index for index in candidates if 2 * len(top[index]) > widest)
    header = grid[start][1]
    width = 1 + max(max(cells) for _, cells in grid[start:])
    columns = numbered(" ".join(header.get(index, f"column {index + 1}").split()) for index in range(width))
    return Table(
        columns=tuple(columns),
        rows=tuple(
            Row(number, {columns[index]: text for index, text in cells.items()})
            for number, cells in grid[start + 1 :]
            if cells != header  # Joined exports repeat it.
        ),
        titles=tuple(" ".join(cells) for cells in top[:start]),
        unnamed=frozenset(column for index, column in enumerate(columns) if index not in header),
    )


def _from_json(document: Node) -> Table:
    records = document.value
    if isinstance(records, dict):
        lists = [value for value in records.values() if isinstance(value, list) and _are_records(value)]
        if len(lists) == 1 and "name" not in map(str.lower, records):  # {"total": 2, "customers": [...]}
            records = lists[0]
        elif _are_records(list(records.values())):  # {"c-17": {...}, "c-18": {...}}
            records = [
                dict(zip(numbered(["key", *one]), [key, *one.values()], strict=True)) for key, one in records.items()
            ]
    rows = []
    for number, record in enumerate(records if isinstance(records, list) else [records], start=1):
        if not isinstance(record, dict):
            fix = 'Write each record as {"column": "value", ...}.'
            raise InputError("This is not a JSON object.", fix=fix, file=document.file, place=f"record {number}")
        rows.append(Row(number, {key: text for key, value in record.items() if (text := _as_text(value))}))
    return Table(tuple(dict.fromkeys(key for row in rows for key in row.cells)), tuple(rows))


def _are_records(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value in (None, [], {}) else json.dumps(value, ensure_ascii=False)
