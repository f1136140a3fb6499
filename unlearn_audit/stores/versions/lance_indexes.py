"""The indexes of a Lance table. One is read, or is shown to hold nothing but what the table's data files hold."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.lance_files import using_lance
from unlearn_audit.stores.formats.table_logs import read_bounds
from unlearn_audit.stores.places import CannotRead, Items

_VALUES = {
    "page_data.lance": ["values"],
    "page_lookup.lance": ["min", "max"],
    "bitmap_page_lookup.lance": ["keys"],
    "zonemap.lance": ["min", "max"],
}
_OF_VECTORS = ("index.idx", "auxiliary.idx")
_FRAGMENT_BITS = 32


def _column(path: Path, name: str) -> Iterator[list[Any]]:
    from lance.file import LanceFileReader

    for batch in LanceFileReader(str(path.resolve()), columns=[name]).read_all(batch_readahead=1).to_batches():
        yield batch[name].to_pylist()


class LanceIndexes:
    def __init__(self) -> None:
        self.nothing_is_gone = False
        self._fragments: dict[str, set[int]] = {}
        self._only_of_data: dict[Path, bool] = {}

    def note(self, table: Any) -> None:
        """The fragments of one version that each of its indexes covers."""
        if not table.has_stable_row_ids:  # Otherwise a row's id does not tell its fragment.
            present = {fragment.fragment_id for fragment in table.get_fragments()}
            for segment in (segment for index in table.describe_indices() for segment in index.segments):
                self._fragments.setdefault(str(segment.uuid), set()).update(present.intersection(segment.fragment_ids))

    def _has_only_terms_of_data(self, folder: Path) -> bool:
        """Of a full-text index: each term is in some row, and each row is in a fragment that is still there."""
        rows, postings = list(folder.glob("*docs.lance")), list(folder.glob("*invert.lance"))
        if not (rows and postings and folder.name in self._fragments):
            return False
        indexed = {row >> _FRAGMENT_BITS for path in rows for batch in _column(path, "_rowid") for row in batch}
        used = all(all(batch) for path in postings for batch in _column(path, "_length"))
        return used and indexed <= self._fragments[folder.name]

    def read(self, entry: Entry) -> Items:
        assert entry.path
        if entry.name in _OF_VECTORS:
            yield Cleared(kind="vector index")
            return
        with using_lance():
            if entry.name in _VALUES:
                for column in _VALUES[entry.name]:
                    for values in _column(entry.path, column):
                        yield from read_bounds(values, entry.where)
                return
            folder = entry.path.parent
            if folder not in self._only_of_data:
                self._only_of_data[folder] = self.nothing_is_gone or self._has_only_terms_of_data(folder)
        if not self._only_of_data[folder]:
            raise CannotRead(
                "this index may keep terms of rows that are gone, and cannot be read; "
                "drop it, or build it anew and clean up old versions"
            )
        yield Cleared(kind="index of rows that were read")
