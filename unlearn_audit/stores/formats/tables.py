"""CSV and the like: a document a row. What does not parse is searched as text, so nothing is lost."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, zip_longest

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.text import LONGEST_LINE, read_text, text_lines
from unlearn_audit.stores.labels import is_half, understand
from unlearn_audit.stores.picking import Picker, chunks, read_chunk, sketch_of
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.records import BlobReader, Pairs, read_record, render

RANK = Rank.GUESS

Row = Sequence[str]
_Labelled = tuple[int, Row | None, Row]
"""A row's number, its labels or None for a header, and its cells."""

_DELIMITERS = "\t;,|\x01"
_SAMPLE = 30
# A year or a month may head a column. No other long number does.
_DATA_NOT_LABEL = re.compile(r"@\w+\.|\d{5}|\d{3}[ .-]\d{3}|\d[/.-]\d\d?[/.-]\d|.{81}", re.S)
_NUMBER_OR_ADDRESS = re.compile(r"@|^[\W\d]*\d[\W\d]*$")
_IDENTIFIER = re.compile(r"[a-z][A-Za-z\d_.]*|[A-Z\d]+_[A-Z\d_]+|")


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _names_both_halves(row: Row) -> bool:
    roles = {understand(cell).role for cell in row if is_half(cell)}
    return len(roles) == 2


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    """It takes evidence. A first record mistaken for a header would lend its values to every other."""
    if _names_both_halves(row):
        return True
    if any(map(_DATA_NOT_LABEL.search, row)):
        return False
    if all(map(_IDENTIFIER.fullmatch, row)) and not any(all(map(_IDENTIFIER.fullmatch, other)) for other in below):
        return True
    if any(understand(cell).role != "unknown" and not understand(cell).whose for cell in row):
        return True
    columns = zip_longest(row, *below, fillvalue="")
    return any(label and _only_its_label_is_words(label, cells) for label, *cells in columns)


def _only_its_label_is_words(label: str, cells: list[str]) -> bool:
    values = [cell for cell in cells if cell]
    return bool(values) and not _NUMBER_OR_ADDRESS.search(label) and all(map(_NUMBER_OR_ADDRESS.search, values))


def _header_at(sample: Sequence[Row]) -> int | None:
    """A title or a note above the header fills fewer cells than the table does."""
    widths = sorted(_filled(row) for row in sample if any(row))
    for index, row in enumerate(sample):
        if _names_both_halves(row):
            return index
    for index, row in enumerate(sample):
        if any(row) and _filled(row) > 0.6 * widths[len(widths) * 2 // 3]:
            return index if _is_header(row, [other for other in sample[index + 1 :] if any(other)]) else None
    return None


def _labelled(rows: Iterable[Row]) -> Iterator[_Labelled]:
    """Rows are numbered as a spreadsheet shows them. After an empty row, a second table may start."""
    rows = iter(rows)
    sample = list(islice(rows, _SAMPLE))
    header_at = _header_at(sample)
    labels: Row = ()
    previous: Row = ()
    for index, row in enumerate(chain(sample, rows)):
        if index == header_at or (_filled(previous) < 2 and _names_both_halves(row)):
            labels = row
            yield index + 1, None, row
        elif any(row):
            yield index + 1, labels, row
        previous = row


def _read_row(where: Where, read_blob: BlobReader | None, labelled: _Labelled) -> Items:
    number, labels, row = labelled
    place = f"row {number}"
    if labels is None:
        # A header may be a record all the same.
        yield where.at(place, f"{place}: {render(('', cell) for cell in row)}").document()
    else:
        yield from read_record(Pairs(zip_longest(labels, row, fillvalue="")), where.at(place), read_blob)


def _sketch(labelled: _Labelled) -> str:
    _, labels, row = labelled
    if labels is None:
        return ""
    text = "\n".join(map(" ".join, zip_longest(labels, row, fillvalue=""))) if labels else "\n".join(row)
    return sketch_of(Pairs(zip_longest(labels, row, fillvalue=""))) if "\\" in text else text


def read_rows(
    rows: Iterable[Row], where: Where, read_blob: BlobReader | None = None, picker: Picker | None = None
) -> Items:
    for chunk in chunks(_labelled(rows), lambda labelled: sum(map(len, labelled[2]))):
        yield from read_chunk(picker, where, chunk, _sketch, partial(_read_row, where, read_blob))


def _delimiter(lines: Sequence[str]) -> str:
    """The one that the most lines have equally often."""

    def agreement(delimiter: str) -> tuple[int, int]:
        counts = [count for line in lines if (count := re.sub(r'"[^"]*"', "", line).count(delimiter))]
        return max(((counts.count(count), count) for count in counts), default=(0, 0))

    return max(_DELIMITERS, key=agreement)


def read_csv(entry: Entry) -> Items:
    try:
        lines = text_lines(entry, LONGEST_LINE)
        sample = list(islice(lines, _SAMPLE))
        rows = csv.reader(chain(sample, lines), delimiter=_delimiter(sample), strict=True)
        yield from read_rows(rows, entry.where, entry.read_blob, entry.picker)
    except (csv.Error, ValueError):
        entry.stream.seek(0)
        yield from read_text(entry)


def _looks_like_a_table(head: Head) -> bool:
    lines = [line.decode(errors="replace") for line in head.split(b"\n", _SAMPLE)[:_SAMPLE] if line.strip()]
    if len(lines) < 2 or len(lines[0]) > 4000 or lines[0].startswith(("{", "[", "<", "#", "/")):
        return False
    for delimiter in _DELIMITERS:
        if lines[0].count(delimiter) >= 2 and f"{delimiter} " not in lines[0]:
            counts = {re.sub(r'"[^"]*"', "", line).count(delimiter) for line in lines}
            if len(counts) == 1 and min(counts) >= 2:
                return True
    return False


def recognises(name: str, head: Head) -> bool:
    return head.is_text and (has_suffix(name, ".csv", ".tsv", ".psv") or _looks_like_a_table(head))


read = read_csv
