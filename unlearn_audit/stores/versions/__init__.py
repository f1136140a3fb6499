"""Folders that keep old versions: Delta, Iceberg and Lance tables, and git repositories.

Such a folder is searched a file at a time like any other, so no file is skipped because no version lists it, and its
files can be shared out among workers. Its history only says how to read a file, and which versions hold it:

    histories = Histories(source)  # Once for each search and process.
    items = histories.read(path, where, encoding)
"""

from pathlib import Path

from unlearn_audit.stores.formats import read_file
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.versions.history import History, Kept

_KINDS: tuple[type[History], ...] = ()


class Histories:
    """The tables and repositories below `source`, as they are when first asked about."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._around: dict[Path, History | None] = {}

    def _history_around(self, folder: Path) -> History | None:
        if folder not in self._around:
            kind = next((kind for kind in _KINDS if kind.is_at(folder)), None)
            if kind:
                self._around[folder] = kind(folder, self._source)
            elif self._source in folder.parents:
                self._around[folder] = self._history_around(folder.parent)
            else:
                self._around[folder] = None
        return self._around[folder]

    def about(self, path: Path) -> Kept:
        """A file with no `reader` of its own may be read in parts, each at `Kept.at` and through `Kept.with_remedy`."""
        history = self._history_around(path.parent)
        return history.about(path) if history else Kept()

    def read(self, path: Path, where: Where, encoding: str | None = None) -> Items:
        kept = self.about(path)
        if kept.reader:
            yield from kept.with_remedy(read_file(path, kept.at(where), encoding, kept.reader))
        else:
            yield from kept.with_remedy(read_file(path, kept.at(where), encoding))
