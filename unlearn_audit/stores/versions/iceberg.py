"""An Iceberg table. Its metadata has full addresses, which are read as relative to its folder: it may have moved."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.versions.history import History, Kept

_METADATA = re.compile(r"[^.].*\.metadata\.json(\.gz)?")
_DELETED = 2
_EXPIRE = "call `rewrite_manifests`, then `expire_snapshots` and `remove_orphan_files` with `older_than` set to now"
_DELETE = f"`DELETE` the rows, call `rewrite_data_files` with `delete-file-threshold` 1, and {_EXPIRE}"
_DROP_METADATA = (
    "set `write.metadata.delete-after-commit.enabled` to true and `write.metadata.previous-versions-max` to 1, "
    f"and {_EXPIRE}"
)


def _load(path: Path) -> dict[str, Any]:
    data = path.read_bytes()
    return dict(json.loads(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data))


def _records(path: Path) -> Iterator[Any]:
    import fastavro

    with path.open("rb") as stream:
        yield from fastavro.reader(stream)


class IcebergHistory(History):
    def __init__(self, root: Path, source: Path) -> None:
        super().__init__(root, source)
        snapshots: dict[int, dict[str, Any]] = {}
        newest: dict[str, Any] = {}
        self._newest = root
        for path in sorted((root / "metadata").iterdir()):
            if _METADATA.fullmatch(path.name):
                metadata = _load(path)
                snapshots |= {snapshot["snapshot-id"]: snapshot for snapshot in metadata.get("snapshots", ())}
                if metadata["last-updated-ms"] >= newest.get("last-updated-ms", 0):
                    newest, self._newest = metadata, path
        self._location = newest["location"].rstrip("/") + "/"
        self._current = newest.get("current-snapshot-id")
        self._unexpired = {snapshot["snapshot-id"] for snapshot in newest.get("snapshots", ())}
        self._snapshot_of: dict[Path, int] = {}
        for snapshot in sorted(snapshots.values(), key=self._precedence, reverse=True):
            self._trace(snapshot)

    @staticmethod
    def is_at(folder: Path) -> bool:
        metadata = folder / "metadata"
        if not metadata.is_dir():
            return False
        # Other programs have such names too.
        candidate = next((path for path in metadata.iterdir() if _METADATA.fullmatch(path.name)), None)
        try:
            return candidate is not None and {"format-version", "location"} <= _load(candidate).keys()
        except (ValueError, TypeError, EOFError):
            return False

    def _precedence(self, snapshot: dict[str, Any]) -> tuple[bool, int]:
        return snapshot["snapshot-id"] == self._current, snapshot["timestamp-ms"]

    def _file(self, address: str) -> Path:
        if address.startswith(self._location):
            return self.root / address.removeprefix(self._location)
        within = re.search(r"/((?:data|metadata)/(?!.*/(?:data|metadata)/).*)", address)
        if within and (self.root / within[1]).is_file():
            return self.root / within[1]
        return self.root / re.sub("^file:(//)?", "", address)

    def _is_new(self, path: Path, snapshot: int) -> bool:
        """Gives a file to the first snapshot that asks, and says whether there is more to trace in it."""
        new = path not in self._snapshot_of
        self._snapshot_of.setdefault(path, snapshot)
        return new and path.is_relative_to(self.root) and path.is_file()

    def _trace(self, snapshot: dict[str, Any]) -> None:
        number, manifests = snapshot["snapshot-id"], snapshot.get("manifests", [])
        if "manifest-list" in snapshot and self._is_new(self._file(snapshot["manifest-list"]), number):
            manifests = [record["manifest_path"] for record in _records(self._file(snapshot["manifest-list"]))]
        for manifest in map(self._file, manifests):
            for record in _records(manifest) if self._is_new(manifest, number) else ():
                if record["status"] != _DELETED:
                    self._snapshot_of.setdefault(self._file(record["data_file"]["file_path"]), number)

    def about(self, path: Path) -> Kept:
        in_metadata = path.parent == self.root / "metadata"
        if in_metadata and path.suffix != ".avro":
            return Kept("Iceberg metadata", _DROP_METADATA, self._read_newest if path == self._newest else None)
        snapshot = self._snapshot_of.get(path)
        if snapshot is None:
            return Kept("in no Iceberg snapshot", _EXPIRE)
        if snapshot == self._current:
            return Kept(f"Iceberg snapshot {snapshot} (current)", _EXPIRE if in_metadata else _DELETE)
        age = "old" if snapshot in self._unexpired else "expired"
        return Kept(f"{age} Iceberg snapshot {snapshot}", _EXPIRE)

    def _read_newest(self, entry: Entry) -> Items:
        yield from entry.reader(entry)
        current = (path for path, snapshot in self._snapshot_of.items() if snapshot == self._current)
        yield from self.check_present(current, entry.where)
