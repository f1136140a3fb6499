"""The cells of an XLSX sheet, as text."""

import io
import re
import warnings
import zipfile
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.text import MAX_FILE_BYTES, read_bytes

MAX_COLUMNS = 1000
MAX_ROWS = 2**20
NOT_CALCULATED = "#FORMULA!"
"""Stands for a formula that was saved without its result, which would otherwise read as a blank cell."""

Grid = list[tuple[int, dict[int, str]]]
"""The rows that are not blank: each one's number, and its filled cells by column index."""


class NumberText(str):
    """A cell that the sheet stores as a number, which keeps no leading zero or plus sign, and only 15 digits."""


def too_large(path: Path) -> InputError:
    problem = f"The table is over the limit of {MAX_COLUMNS:,} columns or {MAX_ROWS:,} rows."
    return InputError(problem, fix="Split it, or remove the columns that are not needed.", file=path)


def read_sheet(path: Path, sheet: str | None) -> Grid:
    import openpyxl

    data = read_bytes(path)
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_FILE_BYTES:
            problem = f"Unpacked, the workbook is over the limit of {MAX_FILE_BYTES // 2**20} MiB."
            raise InputError(problem, fix="Split it.", file=path)
        with warnings.catch_warnings(action="ignore"):  # They quote cells.
            results, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False)
            )
            pairs = zip(results.worksheets, formulas.worksheets, strict=True)
            grids = [_grid(path, *pair) for pair in pairs if sheet is None or _same(pair[0].title, sheet)]
    except InputError:
        raise
    except Exception:  # A damaged workbook raises whatever its zip, XML or cell parser does.
        fix = "Open it in a spreadsheet program and save it as .xlsx with no password, or as CSV."
        raise InputError("This is not a readable XLSX workbook.", fix=fix, file=path) from None
    if not grids:
        raise InputError("The workbook has no sheet of that name.", fix="Check `sheet` against its tabs.", file=path)
    filled = [grid for grid in grids if grid]
    if len(filled) > 1:
        fix = "Say which one to read, as in `{file: people.xlsx, sheet: Sheet1}`, or save that sheet on its own."
        raise InputError(f"The workbook has {len(filled)} sheets with data.", fix=fix, file=path)
    return filled[0] if filled else []


def _same(title: str, sheet: str) -> bool:
    return title.strip().casefold() == sheet.strip().casefold()


def _grid(path: Path, results: Any, formulas: Any) -> Grid:
    # Some exporters state a wrong size, and the library would then drop the cells outside it.
    results.reset_dimensions()
    formulas.reset_dimensions()
    grid = []
    for number, (row, typed) in enumerate(zip(results.iter_rows(), formulas.iter_rows(), strict=True), start=1):
        if number > MAX_ROWS or len(row) > MAX_COLUMNS:
            raise too_large(path)
        cells = {index: text for index, cell in enumerate(row) if (text := _text(cell, typed[index]))}
        if cells:
            grid.append((number, cells))
    return grid


def _text(cell: Any, typed: Any) -> str:
    value = cell.value
    if value is None:
        return NOT_CALCULATED if typed.data_type == "f" and cell.data_type == "n" else ""
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).replace("_x000D_", "").strip()
    digits = format(Decimal(f"{value:.15g}" if isinstance(value, float) else value), "f")
    # A format such as 00000 or 000-00-0000 shows the zeros that the stored number has lost.
    shown = re.sub(r'\\|"', "", cell.number_format or "")
    if re.fullmatch(r"\+?[0 ()/-]+", shown) and digits.isdigit() and len(digits) <= min(shown.count("0"), 15):
        padded = iter(digits.zfill(shown.count("0")))
        return re.sub("0", lambda _: next(padded), shown)
    return NumberText(digits)
