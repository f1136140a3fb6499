"""Finds the records in running text (log lines, forms, tables), and adds the names whose halves they keep apart."""

import re
from collections.abc import Iterator

from unlearn_audit.stores.labels import is_half
from unlearn_audit.stores.split_names import BREAK, Field, could_be_half, joined_names

_KEYED = re.compile(
    r"""(?<![\w.-])(?P<key>[^\W\d][\w.\[\]-]{0,60}+)["']?[ ]?(?:=>|[=:])[ ]?"""
    r"""(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>[^\s,;&"'{}()\[\]]*))|(?P<edge>[{}])"""
)
_FORM_LINE = re.compile(r"""[\s>*#-]*["']?([^\W\d][\w ()'./-]{0,50}?)["'*]*\s*[:=：]\**\s*["']?([^:=]*?)["']?,?\s*""")
_CELL_EDGE = re.compile(r"[|\t│\x01]")
_LISTED = re.compile(r"\s*(- |[\[\]{}]|---|BEGIN|END)")
# Without one of these there is no label's value, nor any cell.
FIELD_MARKS = ":=：|\t│\x01"
_WORTH_A_LOOK = re.compile(f"[{FIELD_MARKS}]")


def _keyed_fields(line: str) -> list[Field]:
    """As in `first=Ann city=Lyon`, a query string, or an object that was logged."""
    fields = []
    scope = 0
    for found in _KEYED.finditer(line):
        if found["edge"]:
            scope += 1
        else:
            value = found["double"] or found["single"] or found["bare"] or ""
            fields.append(Field(found["key"], value.replace("+", " ").strip(), scope))
    return fields


def _capitalised(fields: list[Field]) -> list[Field]:
    """Logs and code are full of plain words under keys. Unless its label says so, none is taken for half a name."""
    return [field for field in fields if not field.value.islower() or is_half(field.label)]


def _fields_of(line: str) -> tuple[list[Field], bool]:
    """The line's fields, and whether they make a record by themselves."""
    if not _WORTH_A_LOOK.search(line):
        return [], False
    cells = [cell.strip() for cell in _CELL_EDGE.split(line.strip("|│ \t\r\n"))]
    if len(cells) == 2 and not is_half(cells[1]) and (is_half(cells[0]) or cells[0].endswith(":")):
        return [Field(cells[0], cells[1])], False
    if len(cells) > 1 and any(map(could_be_half, cells)):
        labels = [cell if is_half(cell) else "" for cell in ["", *cells]]
        return [Field(label, cell) for label, cell in zip(labels, cells, strict=False) if not is_half(cell)], True
    if len(line) < 200 and (form := _FORM_LINE.fullmatch(line)):
        return [Field(form[1], form[2])], False
    fields = _capitalised(_keyed_fields(line))
    return fields, len(fields) > 1 or line.count("=") > 1


def _records(lines: list[str]) -> Iterator[tuple[int, list[Field]]]:
    """Each with the index of its first line. One of a field a line ends where a label comes again."""
    start, in_a_row = 0, 0
    form: dict[str, Field] = {}
    for index, line in enumerate(lines):
        fields, alone = _fields_of(line)
        # A form with a blank line after every field is still one record.
        ends = (not line.strip() and in_a_row > 1) or _LISTED.match(line) or any(f.label in form for f in fields)
        if form and ends and not alone:
            yield start, list(form.values())
            form = {}
        in_a_row = in_a_row + 1 if line.strip() else 0
        if alone:
            yield index, fields
        elif fields:
            start = start if form else index
            form[fields[0].label] = fields[0]
    yield start, list(form.values())


def _runs_on(before: list[Field], after: list[Field]) -> bool:
    """Whether the matcher could read the end of one record and the start of the next as one name."""
    if len(before) < 2 or len(after) < 2:
        return False
    bare = not after[0].label or is_half(after[0].label)
    return bare and could_be_half(before[-1].value) and could_be_half(after[0].value)


def with_joined_names(text: str) -> str:
    """It looks at every line, so a search that sifts in bulk calls it only on text that holds some name's halves."""
    if not _WORTH_A_LOOK.search(text):
        return text
    lines = text.splitlines(keepends=True)
    joined: set[str] = set()
    before: list[Field] = []
    for start, fields in _records(list(lines)):
        if len(fields) > 1:
            has_labels = any(is_half(field.label) for field in fields)
            joined.update(joined_names(fields if has_labels else _capitalised(fields)))
        if _runs_on(before, fields):
            lines[start] = f"{BREAK}\n{lines[start]}"
        before = fields
    return "\n".join(["".join(lines), *sorted(joined)])
