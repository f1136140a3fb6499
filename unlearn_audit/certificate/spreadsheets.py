"""CSV files that are opened in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from unlearn_audit.certificate.wording import printable

# Also after a semicolon, where a spreadsheet in a European locale starts a new cell.
_STARTS_A_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@＝＋－＠])")


def as_csv(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """No text in it can be run as a formula. The byte order mark is what tells Excel that it is UTF-8."""
    file = io.StringIO()
    csv.writer(file).writerows([headings, *(map(_as_cell, row) for row in rows)])
    return file.getvalue().encode("utf-8-sig")


def _as_cell(value: object) -> object:
    return _STARTS_A_FORMULA.sub(r"\1'", printable(value)) if isinstance(value, str) else value
