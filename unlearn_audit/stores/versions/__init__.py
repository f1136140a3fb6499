"""Folders that keep old versions: Delta, Iceberg and Lance tables, and git repositories.

Such a folder is searched a file at a time like any other, so no file is skipped because no version lists it, and its
files can be shared out among workers. Its history only says how to read a file, and which versions hold it:

    histories = Histories(source)  # Once for each search.
    kept = histories.about(path)
"""

from pathlib import Path

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.places import CannotRead, Items, lacking
from unlearn_audit.stores.versions.delta import DeltaHistory
from unlearn_audit.stores.versions.git import GitHistory, LinkedWorkTree
from unlearn_audit.stores.versions.history import History, Kept
from unlearn_audit.stores.versions.iceberg import IcebergHistory
from unlearn_audit.stores.versions.lance import LanceHistory

_KINDS: tuple[type[History], ...] = (GitHistory, DeltaHistory, IcebergHistory, LanceHistory, LinkedWorkTree)


class _DamagedHistory(History):
    """Its files are still read by their formats, and the first of them says that this is not enough."""

    def __init__(self, root: Path, source: Path, error: Exception) -> None:
        super().__init__(root, source)
        damaged = f"the history of the table that it belongs to cannot be read ({type(error).__name__})"
        self._reason = str(error) if isinstance(error, CannotRead) else damaged
        if isinstance(error, ModuleNotFoundError):
            self._reason = lacking(error.name or "")
        self._first: Path | None = None

    @staticmethod
    def is_at(folder: Path) -> bool:
        return False

    def about(self, path: Path) -> Kept:
        self._first = self._first or path
        return Kept(reader=self._read_first) if path == self._first else Kept()

    def _read_first(self, entry: Entry) -> Items:
        yield entry.where.unreadable(self._reason)
        yield from entry.reader(entry)


def _history_at(folder: Path, source: Path) -> History | None:
    try:
        return next((kind(folder, source) for kind in _KINDS if kind.is_at(folder)), None)
    except Exception as error:  # Libraries raise every kind of error on damaged metadata.
        return _DamagedHistory(folder, source, error)


class Histories:
    """The tables and repositories below `source`, as they are when first asked about."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._around: dict[Path, History | None] = {}

    def _history_around(self, folder: Path) -> History | None:
        if folder not in self._around:
            history = _history_at(folder, self._source)
            if not history and self._source in folder.parents:
                history = self._history_around(folder.parent)
            self._around[folder] = history
        return self._around[folder]

    def about(self, path: Path) -> Kept:
        """A file with no `reader` of its own may be read in parts, each at `Kept.at` and through `Kept.with_remedy`."""
        history = self._history_around(path.parent) if path != self._source else None
        return history.about(path) if history else Kept()
