"""HTML, and the XML of office files: the words that formatting splits are joined, and long tables are read by row."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import count, groupby

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.tables import read_rows
from unlearn_audit.stores.formats.text import read_running, text_blocks
from unlearn_audit.stores.places import Items

RANK = Rank.GUESS

_OPENING = re.compile(rb"\s*<(!doctype html|html|table|div|\?xml)", re.I)
_INLINE = frozenset({"a", "abbr", "b", "em", "font", "i", "mark", "s", "small", "span", "strong", "u", "wbr"})
# Word, Excel, PowerPoint and OpenDocument cut a paragraph into runs at any letter.
_OFFICE_BREAKS = frozenset({"p", "h", "br", "cr", "tab", "s", "line-break", "si", "c", "comment", "instrtext"})
_OFFICE_RUNS = re.compile(r"(w|w14|a|m|text):.*|[rtbiu]|rpr|rfont|sz|color|family|scheme|charset")
# The other attributes of an office file are layout, full of numbers that could pass for a subject's.
OFFICE_ATTRIBUTES = "author|target|descr|title|instr|displayname|userid|href|name|v|string-value"
_OFFICE_ATTRIBUTE = re.compile(rf"(.*:)?({OFFICE_ATTRIBUTES})")
_TABLES = frozenset({"table", "w:tbl", "a:tbl", "table:table"})
_ROWS = frozenset({"tr", "w:tr", "a:tr", "table:table-row"})
_CELLS = frozenset({"td", "th", "w:tc", "a:tc", "table:table-cell", "table:covered-table-cell"})
_ROWS_OF_A_FORM = 8
"""A table of no more rows, or of two columns, is likely about one thing. It stays with the text around it."""
_MOST_REPEATS = 100

Piece = tuple[int, str | list[str]]
"""Running text, with 0; or a row, with its table's number."""


@dataclass
class _Table:
    number: int
    rows: list[list[str]] = field(default_factory=list)
    row: list[str] = field(default_factory=list)
    cell: list[str] | None = None
    repeats: int = 1
    is_data: bool = False


def _tidy(text: str) -> str:
    return re.sub(r"\s{2,}|[^\S\n ]", lambda space: "\n" if "\n" in space[0] else " ", text)


class TextParser(HTMLParser):
    def __init__(self, *, office: bool = False) -> None:
        super().__init__()
        self._office = office
        self._body: list[str] = []
        self._asides: list[str] = []
        self._pieces: list[Piece] = []
        self._tables: list[_Table] = []
        self._numbers = count(1)
        self._in_cell_value = False

    def write(self, text: str) -> None:
        cell = next((table.cell for table in reversed(self._tables) if table.cell is not None), self._body)
        cell.append(text)

    def _end_cell(self, table: _Table) -> None:
        if table.cell is not None:
            table.row += [_tidy("".join(table.cell)).strip()] * table.repeats
            table.cell = None

    def _end_row(self, table: _Table) -> None:
        self._end_cell(table)
        while table.row and not table.row[-1]:
            table.row.pop()
        if table.row:
            table.rows.append(table.row)
            table.row = []
        if len(table.rows) > _ROWS_OF_A_FORM and len(table.rows[-1]) > 2 and not table.is_data:
            table.is_data = True
            self._cut_text(whole=True)
        if table.is_data:
            self._pieces += [(table.number, row) for row in table.rows]
            table.rows.clear()

    def _end_table(self) -> None:
        self._end_row(self._tables[-1])
        for row in self._tables.pop().rows:
            self.write(f"\n{' | '.join(row)}\n")

    def _lay_out(self, tag: str, *, opens: bool, repeats: str = "") -> None:
        """HTML may leave out the end of a cell or a row."""
        if tag in _TABLES and opens:
            self._tables.append(_Table(next(self._numbers)))
        elif self._tables and tag in _TABLES:
            self._end_table()
        elif self._tables and tag in _ROWS:
            self._end_row(self._tables[-1])
        elif self._tables and tag in _CELLS:
            table = self._tables[-1]
            self._end_cell(table)
            table.cell = [] if opens else None
            table.repeats = min(int(repeats), _MOST_REPEATS) if repeats.isdecimal() else 1
        elif not self._is_inline(tag):
            self.write(" " if tag == "text:s" else "\n")

    def _is_inline(self, tag: str) -> bool:
        if not self._office:
            return tag in _INLINE
        return _OFFICE_RUNS.fullmatch(tag) is not None and tag.rpartition(":")[2] not in _OFFICE_BREAKS

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._lay_out(tag, opens=True, repeats=dict(attrs).get("table:number-columns-repeated") or "")
        # A cell's <v> may be an index into the shared strings. Cells are read as rows instead.
        self._in_cell_value = self._office and tag == "v"
        self._asides += [
            value for key, value in attrs if value and (not self._office or _OFFICE_ATTRIBUTE.fullmatch(key))
        ]

    def handle_endtag(self, tag: str) -> None:
        self._lay_out(tag, opens=False)
        self._in_cell_value = False

    def handle_data(self, data: str) -> None:
        if not self._in_cell_value:
            self.write(data)

    def handle_comment(self, data: str) -> None:
        self._asides.append(data)

    handle_pi = handle_comment

    def handle_decl(self, decl: str) -> None:
        self._asides.append(decl)

    def unknown_decl(self, data: str) -> None:
        self.write(data.removeprefix("CDATA["))

    def _cut_text(self, *, whole: bool) -> None:
        """Attributes and comments follow the last whole line, so as to split no sentence."""
        body = "".join(self._body)
        cut = len(body) if whole else body.rfind("\n") + 1
        text = body[:cut]
        if self._asides:
            # The text's end is repeated after them, for a name that runs on into the next line.
            text = "\n".join([text, *self._asides, "" if whole else text[-400:]])
        if text.strip():
            self._pieces.append((0, _tidy(text)))
        self._body[:] = [body[cut:]]
        self._asides = []

    def pieces(self, blocks: Iterable[str]) -> Iterator[Piece]:
        for number, block in enumerate(blocks):
            if number and not any(table.is_data for table in self._tables):
                self._cut_text(whole=False)
            yield from self._pieces
            self._pieces = []
            self.feed(block)
        unfinished, self.rawdata = self.rawdata, ""  # An unclosed tag or comment, which `close` would drop.
        while self._tables:
            self._end_table()
        self._body.append(unfinished)
        self._cut_text(whole=True)
        yield from self._pieces


def _as_text(piece: str | list[str]) -> str:
    return piece if isinstance(piece, str) else f"\n{' | '.join(piece)}\n"


def markup_text(blocks: Iterable[str], parser: TextParser | None = None) -> Iterator[str]:
    return (_as_text(piece) for _, piece in (parser or TextParser()).pieces(blocks))


def read_pieces(pieces: Iterable[Piece], entry: Entry) -> Items:
    for table, group in groupby(pieces, key=lambda piece: piece[0]):
        if table:
            yield from read_rows((row for _, row in group), entry.where.at(f"table {table}"), entry.read_blob)
        else:
            yield from read_running((_as_text(text) for _, text in group), entry, entry.where)


def recognises(name: str, head: Head) -> bool:
    named = has_suffix(name, ".html", ".htm", ".xhtml", ".xml", ".svg")
    return head.is_text and (named or _OPENING.match(head) is not None)


def read(entry: Entry) -> Items:
    return read_pieces(TextParser().pieces(text_blocks(entry)), entry)
