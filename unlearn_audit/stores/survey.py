"""What a search notes of each table on its way, so that it can be told which columns refer to which.

It keeps short ids and digests of a sample of rows, and no text.
"""

import dataclasses
import hashlib
import re
from collections.abc import Iterable, Iterator

from unlearn_audit.matching import fold
from unlearn_audit.matching.entities import entity_of, entity_of_table, label_words, says_id
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import IN_A_LIST, KEYED_BY
from unlearn_audit.stores.fields import KEY_SPACE, RecordField, fields_of, table_of

_IN_FULL, _THEN_ONE_IN = 2000, 32
"""How many of a table's rows are noted in each part, before it goes over to a sample."""
_MOST_IDS, _MOST_PEOPLE, _MOST_COLUMNS, _MOST_TABLES = 2000, 300, 200, 2000
_SHORT_ID = re.compile(r"([A-Za-z]{0,4}[-_]?\d{1,9})(?:\.0)?")
_LONGEST_SHORT_ID = 9
_IN_A_NAME = re.compile(r"([A-Za-z]{2,})[:/_.#-](\d{1,9})(?![\w.-]*\d)")
_FILE_OF_AN_ID = re.compile(r"file (?:[^,]*\W)?([A-Za-z]{2,})[/_-](\d{1,9})(?:\.\w+)*")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_PRIMARY_KEY = re.compile(r"(?:^|, )table [^,]+, (\w+) = [^,=]*$")


@dataclasses.dataclass
class ColumnSurvey:
    ids: set[str] = dataclasses.field(default_factory=set)
    """Some of its values. It is all of them only in a small table."""
    least: int | None = None
    greatest: int | None = None
    beside: dict[str, str] = dataclasses.field(default_factory=dict)
    """Its value in the rows of some people, by a digest of their email address."""

    def add(self, id_: str) -> None:
        number = int(id_) if id_.isdigit() else None
        if number is not None and (self.least is None or number < self.least):
            self.least = number
        if number is not None and (self.greatest is None or number > self.greatest):
            self.greatest = number
        if len(self.ids) < _MOST_IDS:
            self.ids.add(id_)

    def merge(self, other: "ColumnSurvey") -> None:
        for id_ in (*sorted(other.ids), *(str(end) for end in (other.least, other.greatest) if end is not None)):
            self.add(id_)
        if len(self.beside) < 4 * _MOST_PEOPLE:
            self.beside |= other.beside


@dataclasses.dataclass
class TableSurvey:
    columns: dict[str, ColumnSurvey] = dataclasses.field(default_factory=dict)
    references: dict[str, str] = dataclasses.field(default_factory=dict)
    """The declared foreign keys: each column's table."""
    long_ids: set[str] = dataclasses.field(default_factory=set)
    """The labels of columns whose ids are too long to note, as UUIDs are."""
    own_id: str = ""
    """The label of its rows' own ids."""
    rows: int = 0
    sampled: bool = False
    """Whether some rows went unnoted."""
    named_by_ids: bool = False
    """Whether its columns are the patterns of names, as `cart` is for `cart:4711` and `cart/4711.txt`."""


@dataclasses.dataclass
class Survey:
    tables: dict[str, TableSurvey] = dataclasses.field(default_factory=dict)

    def note(self, documents: Iterable[Document], *, are_a_sample: bool = False) -> None:
        for document in documents:
            in_its_name = None if document.text else _FILE_OF_AN_ID.fullmatch(document.locator)
            if document.residue or not (document.outline or document.references or in_its_name):
                continue
            name = table_of(document.locator)
            if name not in self.tables and len(self.tables) >= _MOST_TABLES:
                continue
            table = self.tables.get(name) or self.tables.setdefault(name, TableSurvey())
            table.references.update(document.references)
            table.named_by_ids |= name == KEY_SPACE or bool(in_its_name)
            if in_its_name:
                table.columns.setdefault(in_its_name[1], ColumnSurvey()).add(in_its_name[2])
            table.rows += bool(document.outline)
            table.sampled |= are_a_sample or table.rows >= _IN_FULL
            if are_a_sample or table.rows <= _IN_FULL or not table.rows % _THEN_ONE_IN:
                _note_row(table, name, document, with_person=are_a_sample)

    def merge(self, other: "Survey") -> None:
        for name, theirs in other.tables.items():
            ours = self.tables.setdefault(name, TableSurvey())
            ours.references |= theirs.references
            ours.long_ids |= theirs.long_ids
            ours.own_id = ours.own_id or theirs.own_id
            ours.named_by_ids |= theirs.named_by_ids
            ours.rows += theirs.rows
            ours.sampled |= theirs.sampled or ours.rows >= _MOST_IDS
            for label, column in theirs.columns.items():
                ours.columns.setdefault(label, ColumnSurvey()).merge(column)


def own_id_among(fields: list[RecordField], locator: str) -> RecordField | None:
    """The field that holds a row's own id: its primary key, or else one named `id` or after its table."""
    outermost = [field for field in fields if field.scope == fields[0].scope and field.value]
    if declared := _PRIMARY_KEY.search(locator):
        return next((field for field in outermost if field.label == declared[1]), None)
    entity = entity_of_table(table_of(locator))
    ids = [field for field in outermost if says_id(field.label) and field.label != KEY_SPACE]
    bare = (field for field in ids if label_words(field.label) in (("id",), ("pk",), ("uuid",), ("guid",)))
    named = (field for field in ids if entity_of(field.label) and f" {entity}".endswith(f" {entity_of(field.label)}"))
    return next(bare, None) or next(named, None)


def ids_in(field: RecordField) -> Iterator[tuple[str, str]]:
    """Each short id with its label. In `key: cart:4711` that is "cart"."""
    if field.label.isdigit() and _SHORT_ID.fullmatch(field.label):
        yield KEYED_BY, field.label
    if len(field.value) > 80:
        return
    whole = _SHORT_ID.fullmatch(field.value)
    if whole and field.label and not field.label.isdigit():
        yield field.label + IN_A_LIST * field.listed, whole[1]
    if not field.value.isdigit() and " " not in field.value and "@" not in field.value:
        yield from _IN_A_NAME.findall(field.value)


def _note_row(table: TableSurvey, name: str, document: Document, *, with_person: bool) -> None:
    fields, nesting = fields_of(document)
    if not table.own_id and name != KEY_SPACE and (own := own_id_among(fields, document.locator)):
        table.own_id = own.label
    emails = [field.value for field in fields if "@" in field.value and _EMAIL.fullmatch(field.value)]
    person = hashlib.blake2b(fold(emails[0]).encode(), digest_size=6).hexdigest() if len(emails) == 1 else None
    for field in fields:
        if field.scope in nesting and field.label and not entity_of(field.label):
            continue  # A nested object's `id` is not the row's, and its holder's name says whose it is.
        is_long_id = len(field.value) > _LONGEST_SHORT_ID and field.label not in table.long_ids and says_id(field.label)
        if is_long_id and len(table.long_ids) < _MOST_COLUMNS:
            table.long_ids.add(field.label)
        for label, id_ in ids_in(field):
            if label in table.columns or len(table.columns) < _MOST_COLUMNS:
                column = table.columns.get(label) or table.columns.setdefault(label, ColumnSurvey())
                column.add(id_)
                if person and (with_person or len(column.beside) < _MOST_PEOPLE):
                    column.beside[person] = id_
