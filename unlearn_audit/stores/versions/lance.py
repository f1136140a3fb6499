"""A Lance table. Its data files and logs are formats of their own; this adds what only the whole can tell."""

from pathlib import Path
from typing import Any

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.lance_files import using_lance
from unlearn_audit.stores.places import CannotRead, Items
from unlearn_audit.stores.versions.history import History, Kept, span
from unlearn_audit.stores.versions.lance_indexes import LanceIndexes

_CLEAN_UP = (
    "delete the tags of old versions, commit once more, and run `cleanup_old_versions(timedelta(0), "
    "delete_unverified=True)` while nothing writes"
)
_DELETE = f"`delete` the rows, run `optimize.compact_files(materialize_deletions_threshold=0)`, then {_CLEAN_UP}"


def _read_deletions(entry: Entry) -> Items:
    if not entry.head().startswith((b"ARROW1", b"\x3a\x30\0\0", b"\x3b\x30")):  # The others are Roaring bitmaps.
        raise CannotRead("it is no list of deleted rows")
    yield Cleared(kind="list of deleted rows")


class LanceHistory(History):
    def __init__(self, root: Path, source: Path) -> None:
        super().__init__(root, source)
        self._held: dict[Path, list[int]] = {}
        self._with_deletions: set[Path] = set()
        with using_lance():
            import lance

            table = lance.dataset(str(root.resolve()))
            self._version = table.version
            self._first_manifest = min((root / "_versions").glob("*.manifest"))
            self._indexes = LanceIndexes()
            versions = [version["version"] for version in table.versions()]
            for version in versions:
                self._trace(table.checkout_version(version))
        # Then whatever an index was built from is still here, and is read.
        self._indexes.nothing_is_gone = len(versions) == self._version and all(map(Path.is_file, self._held))

    @staticmethod
    def is_at(folder: Path) -> bool:
        return any((folder / "_versions").glob("*.manifest"))

    def _trace(self, table: Any) -> None:
        bases = table.base_paths()
        for fragment in table.get_fragments():
            for file in fragment.metadata.files:
                path = self._folder_of(bases.get(file.base_id)) / file.path
                self._held.setdefault(path, [table.version, table.version])[1] = table.version
                if table.version == self._version and fragment.metadata.deletion_file:
                    self._with_deletions.add(path)
        if not bases:  # Describing an index may open it, and a base may be on another host.
            self._indexes.note(table)

    def _folder_of(self, base: Any) -> Path:
        if base is None:
            return self.root / "data"
        return self.root / base.path.removeprefix("file://") / ("data" if base.is_dataset_root else "")

    def about(self, path: Path) -> Kept:
        folder = path.relative_to(self.root).parts[0]
        if path.suffix == ".manifest":
            number = int(path.stem) if path.stem.isdigit() else 0
            version = min(number, 2**64 - 1 - number)  # Newer tables count down, so that the latest is listed first.
            reader = self._read_and_check if path == self._first_manifest else None
            return Kept(f"the manifest of Lance version {version}", _CLEAN_UP, reader)
        if path.suffix == ".txn":
            return Kept("a Lance transaction", _CLEAN_UP)
        if folder == "_deletions":
            return Kept(reader=_read_deletions)
        if folder == "_indices":
            return Kept("a Lance index", f"build it anew with `replace=True`, then {_CLEAN_UP}", self._indexes.read)
        return self._about_data(path) if folder == "data" else Kept()

    def _about_data(self, path: Path) -> Kept:
        if path.suffix == ".blob":  # In a folder named after its data file.
            path = path.parent.with_suffix(".lance")
        if path not in self._held:
            return Kept("in no Lance version", _CLEAN_UP)
        first, last = self._held[path]
        if last != self._version:
            return Kept(f"old Lance {span(first, last)}", _CLEAN_UP)
        marked = ", with rows marked as deleted" if path in self._with_deletions else ""
        return Kept(f"Lance {span(first, last)} (current{marked})", _DELETE)

    def _read_and_check(self, entry: Entry) -> Items:
        yield from entry.reader(entry)
        current = (path for path, (_, last) in self._held.items() if last == self._version)
        yield from self.check_present(current, entry.where)
