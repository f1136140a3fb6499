"""A Delta table. Its log says which versions hold each data file, and itself keeps values: bounds and predicates."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.table_logs import DELTA_LOG, delta_actions, read_delta_log
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.versions.history import History, Kept, span

_LOG = "_delta_log"
_VERSIONED = re.compile(r"(\d{20})\.(checkpoint\..*|json)")
_CLEAN_LOG = (
    "set `delta.logRetentionDuration` and `delta.deletedFileRetentionDuration` to `interval 0 seconds`, "
    "write a checkpoint, and clean up the log (`create_checkpoint()` and `cleanup_metadata()` in deltalake)"
)
_VACUUM = f"run `VACUUM table RETAIN 0 HOURS` (`vacuum(0, full=True)` in deltalake); then {_CLEAN_LOG}"
_DELETE = f"`DELETE` the rows, run `REORG TABLE table APPLY (PURGE)` if it has deletion vectors, and {_VACUUM}"


def _actions(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as stream:
        yield from delta_actions(stream, path.suffix)


class DeltaHistory(History):
    """The log is replayed here, since the library opens only the versions that it still supports and can rebuild."""

    def __init__(self, root: Path, source: Path) -> None:
        super().__init__(root, source)
        self._added: dict[Path, int] = {}
        self._removed: dict[Path, int] = {}
        self._changes: dict[Path, int] = {}
        self._with_deletions: set[Path] = set()
        log = sorted(path for path in (root / _LOG).iterdir() if _VERSIONED.fullmatch(path.name))
        self._newest = log[-1] if log else None
        self._version = int(log[-1].name[:20]) if log else 0
        first = min((int(path.name[:20]) for path in log), default=0)
        for path in log:
            # Later checkpoints only repeat the commits.
            if int(path.name[:20]) == first or "checkpoint" not in path.name:
                self._replay(path, int(path.name[:20]))

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / _LOG).is_dir()

    def _file(self, action: dict[str, Any]) -> Path:
        address = action["path"]
        return self.root / unquote(urlsplit(address).path if address.startswith("file:") else address)

    def _replay(self, path: Path, version: int) -> None:
        added = set()
        for action in _actions(path):
            if "sidecar" in action:
                self._replay(self.root / _LOG / "_sidecars" / self._file(action["sidecar"]).name, version)
            elif "cdc" in action:
                self._changes[self._file(action["cdc"])] = version
            elif "add" in action:
                file = self._file(action["add"])
                added.add(file)
                self._added.setdefault(file, version)
                self._removed.pop(file, None)
                if action["add"].get("deletionVector"):
                    self._with_deletions.add(file)
            # A commit that marks rows as deleted both removes and adds their file, in either order.
            elif "remove" in action and self._file(action["remove"]) not in added:
                self._removed[self._file(action["remove"])] = version

    def about(self, path: Path) -> Kept:
        if path.is_relative_to(self.root / _LOG):
            return self._about_log(path)
        if path in self._changes:
            return Kept(f"change data of Delta version {self._changes[path]}", _VACUUM)
        if path not in self._added:
            return Kept("in no Delta version that the log still has", _VACUUM) if path.suffix == ".parquet" else Kept()
        if path in self._removed:
            return Kept(f"old Delta {span(self._added[path], self._removed[path] - 1)}", _VACUUM)
        marked = ", with rows marked as deleted" if path in self._with_deletions else ""
        return Kept(f"Delta {span(self._added[path], self._version)} (current{marked})", _DELETE)

    def _about_log(self, path: Path) -> Kept:
        version = f"the log of Delta version {int(path.name[:20])}" if path.name[:20].isdigit() else "the Delta log"
        if path == self._newest:
            return Kept(version, _CLEAN_LOG, self._read_newest)
        return Kept(version, _CLEAN_LOG, read_delta_log if DELTA_LOG.search(path.as_posix()) else None)

    def _read_newest(self, entry: Entry) -> Items:
        yield from read_delta_log(entry)
        yield from self.check_present((path for path in self._added if path not in self._removed), entry.where)
