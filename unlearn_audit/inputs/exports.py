"""People from a table or a JSON export: one record each, with a column for each fact."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.columns import ROLES, Column, Mapping, is_ordinary, words
from unlearn_audit.inputs.dates import column_order
from unlearn_audit.inputs.documents import Node
from unlearn_audit.inputs.entries import ListedSubject, entry
from unlearn_audit.inputs.forms import DateOrder, SubjectFile
from unlearn_audit.inputs.people import field_name, person_name
from unlearn_audit.inputs.tables import Table, read_table
from unlearn_audit.inputs.values import is_placeholder, sound_name, typed_facts
from unlearn_audit.inputs.workbooks import MAX_COLUMNS, NumberText, too_large
from unlearn_audit.matching import fold
from unlearn_audit.schema.subjects import Fact

YES, NO = ("yes", "true", "y", "ja", "wahr"), ("no", "false", "n", "nein", "falsch")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)[ :\d]*", re.IGNORECASE)
_SURNAME_FIRST = re.compile(r"([^,]+), ?(?!(?:jr|sr|i+|iv|phd|md|esq|inc|ltd|llc)\b)([^,]+)", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class ExportedRecord:
    where: Node
    cells: list[tuple[str, Node]]
    strays: tuple[Node, ...] = ()
    """The cells that have no header above them."""


def read_exported_table(path: Path, options: SubjectFile, mapping: Mapping) -> list[ListedSubject]:
    table = read_table(path, encoding=options.encoding, sheet=options.sheet, is_header=mapping.is_header)
    if not table.columns:
        return []
    headers = tuple(column for column in table.columns if column not in table.unnamed)
    plan = plan_with_names(path, headers, mapping)
    return _people(list(table_records(path, table)), plan, options)


def read_exported_json(rows: list[Node], options: SubjectFile, mapping: Mapping) -> list[ListedSubject]:
    records, headers = json_records(rows)
    return _people(records, plan_with_names(rows[0].file, headers, mapping), options)


def json_records(rows: list[Node]) -> tuple[list[ExportedRecord], tuple[str, ...]]:
    """With all the headers that they have."""
    records = [ExportedRecord(row, list(_flattened("", row))) for row in rows]
    headers = tuple(dict.fromkeys(header for record in records for header, _ in record.cells))
    if len(headers) > MAX_COLUMNS:
        raise too_large(rows[0].file)
    return records, headers


def _flattened(header: str, node: Node) -> Iterator[tuple[str, Node]]:
    if isinstance(node.value, dict):
        for key in node.value:
            # {"name": {"first": ..., "last": ...}} gives the columns `first` and `last`.
            yield from _flattened(key if words(header) in ("", "name") else f"{header}.{key}", node[key])
    elif isinstance(node.value, list):
        for item in node.each():
            yield from _flattened(header, item)
    else:
        text = "" if node.value is None else str(node.value).strip()
        yield header, Node(text, node.file, f"{node.place or 'the record'}{_label(header)}")


def _label(header: str) -> str:
    return f" ({words(header)})" if is_ordinary(header) else ""


def table_records(path: Path, table: Table) -> Iterator[ExportedRecord]:
    from openpyxl.utils import get_column_letter

    places = {
        column: f"column {get_column_letter(number)}{_label(column)}"
        for number, column in enumerate(table.columns, start=1)
    }
    for row in table.rows:
        if row is table.rows[-1] and _TOTAL.fullmatch(next(iter(row.cells.values()))):
            continue
        cells = [
            (column, Node(text, path, f"row {row.number}, {places[column]}")) for column, text in row.cells.items()
        ]
        unnamed = [(column, cell) for column, cell in cells if column in table.unnamed]
        strays = (cell for column, cell in unnamed if not (column == table.columns[0] and cell.value.isdigit()))
        yield ExportedRecord(Node(None, path, f"row {row.number}"), cells, tuple(strays))


def plan_with_names(path: Path, headers: tuple[str, ...], mapping: Mapping) -> dict[str, Column]:
    plan = mapping.plan(headers)
    fields = {column.field for column in plan.values()}
    if "name" not in fields and not fields >= {"first name", "last name"}:
        fix = "Head one `name` (or `first name` and `last name`), or write `{file: ..., columns: {name: Header}}`."
        raise InputError("No column or key holds the names.", fix=fix, file=path)
    return plan


def _people(records: list[ExportedRecord], plan: dict[str, Column], options: SubjectFile) -> list[ListedSubject]:
    return list(map(person_reader(records, plan, options), records[: options.limit]))


def person_reader(
    records: list[ExportedRecord], plan: dict[str, Column], options: SubjectFile
) -> Callable[[ExportedRecord], ListedSubject]:
    """Reads any one of the records, by what whole columns show of their dates and numbers."""
    texts = defaultdict(list)
    for header, cell in (cell for record in records for cell in record.cells):
        texts[header].append(cell.value)
    orders = {header: options.date_order or column_order(texts[header]) for header in plan}
    widths = {header: max((len(text) for text in texts[header] if text.isdigit()), default=0) for header in plan}
    rank = {header: index for index, header in enumerate(plan)}

    def read(record: ExportedRecord) -> ListedSubject:
        for cell in record.strays:
            fix = "Give the column a header. If a cell holds a comma or a semicolon, put it in quotes."
            raise cell.error("This cell has no header above it, so the row's cells may have shifted.", fix)
        roles, facts = defaultdict(list), []
        filled = [(header, cell) for header, cell in record.cells if header in plan and cell.value]
        for header, cell in sorted(filled, key=lambda pair: rank[pair[0]]):
            if (column := plan[header]).field in ROLES:
                roles[column.field].append(cell)
            else:
                facts += [(fact, cell) for fact in _cell_facts(column, cell, orders[header], widths[header])]
        name, *aliases = _names(record.where, roles)
        return entry(record.where, facts, name=name, aliases=tuple(aliases), namesake=_namesake(roles))

    return read


def _cell_facts(column: Column, cell: Node, order: DateOrder | None, width: int) -> list[Fact]:
    if cell.value.lower() in YES + NO or is_placeholder(column.field, cell.value):
        return []
    facts = typed_facts(field_name(column.field, cell), cell, column.kind, order)
    if isinstance(cell.value, NumberText):
        kind, digits = facts[0].kind, len(cell.value)
        is_code = kind == "identifier" or re.search(r"zip|post|plz", column.field)
        if digits > 15 and cell.value.isdigit():
            fix = "Take the value from its source again, into a column formatted as text."
            raise cell.error("This cell is stored as a number, which keeps only 15 digits.", fix)
        if not column.kind and (kind == "phone" or (is_code and digits < width)):
            fix = (
                "Format the column as text and enter the value again."
                " If nothing is missing, say so with `columns: {field: {column: Header, type: ...}}`."
            )
            raise cell.error("This cell is stored as a number, so it may have lost a leading 0 or +.", fix)
    return facts


def _names(where: Node, roles: dict[str, list[Node]]) -> list[str]:
    """The full name, then the other names."""

    def joined(role: str) -> str:
        # Na and Null are real names, so only what cannot be one is taken for a placeholder.
        cells = (cell for cell in roles[role] if cell.value in ("Na", "Nan", "Nat", "Nil", "Null") or _is_given(cell))
        return " ".join(map(sound_name, cells))

    whole, first, middle, last = map(joined, ("name", "first name", "middle name", "last name"))
    if (
        whole
        and bool(first) != bool(last)
        and not set(fold(first + last).split()) <= set(re.split("[ ,]", fold(whole)))
    ):
        # Beside Vorname, Name is the last name. Beside Surname, it is the first.
        whole, first, last = "", first or whole, last or whole
    names = [f"{match[2]} {match[1]}".strip(), whole] if (match := _SURNAME_FIRST.fullmatch(whole)) else [whole]
    if first and last:
        names += [" ".join(filter(None, (first, middle, last))), f"{first} {last}"]
    names = list(filter(None, names))
    if not names:
        raise where.error("This record has no full name.", "Fill the name in, or remove the record.")
    if is_ordinary(names[0]):
        raise where.error("A field's name stands where a person's belongs.", "Give each person a row, not a column.")
    for cell in filter(_is_given, roles["aliases"]):
        names += [sound_name(Node(alias, cell.file, cell.place)) for alias in _aliases(cell.value)]
    if maiden := joined("maiden name"):
        given = first or names[0].split()[0]
        names.append(maiden if maiden.startswith(f"{given} ") else f"{given} {maiden}")
    return [person_name(Node(name, where.file, where.place)) for name in dict.fromkeys(names)]


def _is_given(cell: Node) -> bool:
    return not is_placeholder("name", cell.value)


def _aliases(text: str) -> Iterator[str]:
    for part in filter(str.strip, re.split(r"[;|\n]", text)):
        pieces = part.split(",")
        yield from pieces if all(len(piece.split()) > 1 for piece in pieces) else [part]


def _namesake(roles: dict[str, list[Node]]) -> bool:
    for cell in roles["namesake"]:
        if cell.value.lower() not in YES + NO:
            raise cell.error("`namesake` is neither yes nor no.", "Write yes, or leave it blank.")
    return any(cell.value.lower() in YES for cell in roles["namesake"])
