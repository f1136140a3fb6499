"""A workbook keeps its strings in one list, where the last of a row stands next to the first of the next."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from unlearn_audit.schema.stores import Document
from unlearn_audit.stores.places import Items, as_residue
from unlearn_audit.stores.split_names import BREAK, could_be_half


class LiveCells:
    def __init__(self) -> None:
        self._halves: set[str] = set()

    def watch(self, rows: Iterable[list[str]]) -> Iterator[list[str]]:
        for row in rows:
            self._halves.update(filter(could_be_half, row))
            yield row

    def _kept_apart(self, text: str) -> str:
        lines = [line.strip() for line in text.split("\n")]
        pairs = pairwise([*lines, ""])
        return "\n".join(f"{line}\n{BREAK}" if {line, after} <= self._halves else line for line, after in pairs)

    def residue(self, items: Items) -> Items:
        """Two neighbours that cells still use were read in their rows. Others may be halves of a deleted name."""
        for item in as_residue(items):
            yield item.model_copy(update={"text": self._kept_apart(item.text)}) if isinstance(item, Document) else item
