"""A ticket table's cells, sorted into those about the request and those about the subject.

A YAML file may stand for the table, to say how it is read:

    {file: export.csv, date_order: day-first, columns: {name: Reporter}, ignore: [Region]}
"""

from dataclasses import dataclass, replace
from pathlib import Path

from unlearn_audit.errors import InputError
from unlearn_audit.inputs import trackers
from unlearn_audit.inputs.columns import Column, Mapping, header_key, is_ordinary
from unlearn_audit.inputs.documents import Node, read_document
from unlearn_audit.inputs.exports import ExportedRecord, json_records, plan_with_names, table_records
from unlearn_audit.inputs.forms import SubjectFile
from unlearn_audit.inputs.subjects import unwrapped
from unlearn_audit.inputs.tables import JSON_SUFFIXES, numbered, read_table
from unlearn_audit.inputs.trackers import ABOUT_THE_REQUEST, TICKET
from unlearn_audit.inputs.validation import validate

_MEANINGS = (TICKET, *ABOUT_THE_REQUEST)
_SAME_FOR_ALL = 5
"""A value that every row has, such as "Right to erasure", is nobody's own if there are this many."""


@dataclass(frozen=True, repr=False)
class TicketRow:
    request: dict[str, Node]
    """The cells with the ticket's id, and with each of ABOUT_THE_REQUEST that is filled."""
    person: ExportedRecord


class TicketColumns:
    def __init__(self, path: Path) -> None:
        is_long_form = path.suffix.lower() in (".yaml", ".yml")
        node = _long_form(path) if is_long_form else Node({"file": path.name}, path)
        self.options = validate(SubjectFile, node)
        self.file = node["file"].path() if is_long_form else path
        self._mapping = Mapping(self.options, node)
        records, headers = self._read()
        self._columns: dict[str, list[str]] = {header: [] for header in headers}
        for header, cell in (pair for record in records for pair in record.cells if pair[0] in self._columns):
            self._columns[header].append(cell.value)
        self._meanings = self._find_meanings()
        self._names = self._name_her_columns(len(records))
        self.rows = list(map(self._sorted, records))
        self.left_out = self._left_out(records)
        """The filled columns that are not read: each by its header if that is safe to print, or else by its letter."""

    def plan(self) -> dict[str, Column]:
        """What each column of a row's `person` holds."""
        mapping = self._mapping
        mapping.columns = {key: each for key, each in mapping.columns.items() if each and each.field not in _MEANINGS}
        return plan_with_names(self.file, tuple(self._names.values()), mapping)

    def _read(self) -> tuple[list[ExportedRecord], tuple[str, ...]]:
        def is_header(cells: list[str]) -> bool:
            return trackers.is_header(cells) or self._mapping.is_header(cells)

        if self.file.suffix.lower() in JSON_SUFFIXES:
            rows = unwrapped(read_document(self.file, self.options.encoding)).each()
            records, headers = json_records(rows)
        else:
            table = read_table(self.file, encoding=self.options.encoding, sheet=self.options.sheet, is_header=is_header)
            records = list(table_records(self.file, table))
            headers = tuple(column for column in table.columns if column not in table.unnamed)
        if not records:
            fix = "Give it a header, and a row for each ticket."
            raise InputError("The table lists no ticket.", fix=fix, file=self.file)
        return [replace(each, cells=[(h, _plain(c)) for h, c in each.cells if c.value]) for each in records], headers

    def _is_mapped(self, header: str) -> bool:
        return header_key(header) in self._mapping.columns

    def _find_meanings(self) -> dict[str, str]:
        """By header."""
        plan = self._mapping.plan(tuple(self._columns))
        mapped = {column.field: header for header, column in plan.items() if self._is_mapped(header)}
        free = {header: cells for header, cells in self._columns.items() if not self._is_mapped(header)}
        found = {meaning: mapped.get(meaning) or trackers.column_for(meaning, free) for meaning in _MEANINGS}
        if not found[TICKET]:
            fix = "Head one `ticket`, or name a YAML file that says `{file: ..., columns: {ticket: Header}}`."
            raise InputError("No column holds the tickets' ids.", fix=fix, file=self.file)
        return {header: meaning for meaning, header in found.items() if header}

    def _name_her_columns(self, rows: int) -> dict[str, str]:
        """The headers of the columns that describe the subject, each with the name under which it is read."""
        not_hers = trackers.bookkeeping(list(self._columns))
        for header, cells in self._columns.items():
            alike = len(cells) == rows >= _SAME_FOR_ALL and len(set(cells)) == 1
            if alike and not is_ordinary(trackers.own_name(header)):
                not_hers.add(header)
        hers = [
            header
            for header in self._columns
            if header not in self._meanings and self._mapping.columns.get(header_key(header), header not in not_hers)
        ]
        names = numbered(header if self._is_mapped(header) else trackers.own_name(header) for header in hers)
        return dict(zip(hers, names, strict=True))

    def _sorted(self, record: ExportedRecord) -> TicketRow:
        request = {self._meanings[header]: cell for header, cell in record.cells if header in self._meanings}
        hers = [(self._names[header], cell) for header, cell in record.cells if header in self._names]
        return TicketRow(request, replace(record, cells=hers))

    def _left_out(self, records: list[ExportedRecord]) -> list[str]:
        unread = self._columns.keys() - self._names.keys() - self._meanings.keys()
        places = {header: cell.place or "" for record in records for header, cell in record.cells if header in unread}
        letters = {header: place.partition(", ")[2] or "another key" for header, place in places.items()}
        return list(dict.fromkeys(trackers.printable(header) or letter for header, letter in letters.items()))


def _long_form(path: Path) -> Node:
    node = read_document(path)
    for key in (key for key in ("format", "ids", "limit") if isinstance(node.value, dict) and key in node.value):
        raise node[key].error(f"`{key}` has no effect on a table of tickets.", "Remove it.")
    return node


def _plain(cell: Node) -> Node:
    return replace(cell, value=trackers.plain_date(cell.value) or cell.value)
