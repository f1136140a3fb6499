"""`type: records`: look a row up in a table, by a name or any other value.

A small model's query is untidy, so words around a value are forgiven. A near miss is not: a stranger's row in reply
to an erased name would be put in the model's mouth as that person's data.
"""

import re
from collections import defaultdict

from anyascii import anyascii

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.tables import read_table
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.tools import RecordsToolSpec
from unlearn_audit.stores.places import Where
from unlearn_audit.tools.base import Tool
from unlearn_audit.tools.failures import CallError
from unlearn_audit.tools.local import LocalTool, one_line
from unlearn_audit.tools.payloads import as_line, words

_MAX_VALUE_TOKENS = 12
_MIN_IDENTIFIER_LENGTH = 5
_TOKEN = re.compile(r"[a-z0-9][a-z0-9._%+-]{0,63}@[a-z0-9.-]{0,250}[a-z0-9]|[a-z0-9]+")
_NAME_COLUMN = re.compile(r"(full|first|given|middle|last|family|sur|customer|contact|display)?name")
_FILLER = frozenset(
    words(
        "a about account address all and any are at by called contact customer customers data details dr email find "
        "for from get has in info information is look lookup me mr mrs ms name named number of on person phone please "
        "query record records s search show tell the up user what where which who whose with"
    )
)


class RecordsTool(LocalTool):
    def _index(self) -> int:
        try:
            table = read_table(self._path)
        except InputError as error:
            raise CallError(f"its source could not be read: {error.problem}") from None
        self._rows = table.rows
        # Where the full search sees the same records, a finding has the same place by either route.
        stored = [Where(document.place, document.locator) for document in self._documents()]
        file = Where().named("file", 1, self._path.name)
        self._places = (
            stored if len(stored) == len(table.rows) else [file.at(f"row {row.number}") for row in table.rows]
        )
        self._filler = _FILLER | set(words(" ".join(table.columns)))
        self._rows_by_key: dict[str, set[int]] = defaultdict(set)
        self._cells_by_token: dict[str, set[tuple[int, int]]] = defaultdict(set)
        name_columns = [column for column in table.columns if _NAME_COLUMN.fullmatch("".join(words(column)))]
        for index, row in enumerate(table.rows):
            # First and last names may have a column each.
            full_name = " ".join(row.cells.get(column, "") for column in name_columns)
            for position, cell in enumerate((full_name, *row.cells.values())):
                tokens = _tokens(cell)
                for token in tokens:
                    self._cells_by_token[token].add((index, position))
                if _identifies(cell, tokens, is_name=position == 0):
                    self._rows_by_key["".join(tokens)].add(index)
        return len(table.rows)

    def _search(self, query: str) -> list[Document]:
        tokens = _tokens(query)
        telling = [token for token in tokens if token not in self._filler]
        found = (
            sorted(self._rows_by_key.get("".join(tokens), ()))
            + (self._with_a_cell_holding(tokens) or self._identified_within(tokens))
        ) or self._with_a_cell_holding(telling)
        best = list(dict.fromkeys(found))[: self._top_k]
        return [self._places[index].document(one_line(as_line(self._rows[index].cells))) for index in best]

    def _with_a_cell_holding(self, tokens: list[str]) -> list[int]:
        postings = sorted((self._cells_by_token.get(token, set()) for token in tokens), key=len)
        cells = set.intersection(*postings) if postings else set()
        return [index for index, _ in sorted(cells, key=lambda cell: cell[::-1])]

    def _identified_within(self, tokens: list[str]) -> list[int]:
        """The rows whose identifying values stand whole in the query, longest value first."""
        found: list[int] = []
        used: set[int] = set()
        for length in range(_MAX_VALUE_TOKENS, 0, -1):
            for start in range(len(tokens) - length + 1):
                span = range(start, start + length)
                if used.isdisjoint(span) and (rows := self._rows_by_key.get("".join(tokens[start : span.stop]))):
                    found += sorted(rows)
                    used.update(span)
        return found


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(anyascii(text).lower())


def _identifies(cell: str, tokens: list[str], *, is_name: bool) -> bool:
    """Whether the value points at its row whatever stands beside it. A city or a first name does not."""
    if not 0 < len(tokens) <= _MAX_VALUE_TOKENS:
        return False
    if is_name:
        return len(tokens) > 1
    return "@" in cell or (any(map(str.isdigit, cell)) and len("".join(tokens)) >= _MIN_IDENTIFIER_LENGTH)


def from_spec(spec: RecordsToolSpec) -> list[Tool]:
    return [RecordsTool(spec)]
