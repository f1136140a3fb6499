"""A Lance table. Its data files are a format of their own; this reads its manifests, transactions and indexes."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.lance_files import using_lance
from unlearn_audit.stores.formats.text import strings
from unlearn_audit.stores.places import CannotRead, Items
from unlearn_audit.stores.versions.history import History, Kept, span
from unlearn_audit.stores.versions.lance_indexes import LanceIndexes

_FOOTER = 16
_FIXED_SIZES = {1: 8, 5: 4}
_VARINT, _WITH_LENGTH = 0, 2
_DEEPEST = 30
_CLEAN_UP = (
    "delete the tags of old versions, commit once more, and run `cleanup_old_versions(timedelta(0), "
    "delete_unverified=True)` while nothing writes"
)
_DELETE = f"`delete` the rows, run `optimize.compact_files(materialize_deletions_threshold=0)`, then {_CLEAN_UP}"


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError("not a number")


def _texts(message: bytes, depth: int = 0) -> Iterator[str]:
    """The strings in a protocol buffer. Lance publishes no schema for Python, and the wire format needs none."""
    stream = io.BytesIO(message)
    while stream.tell() < len(message):
        kind = _varint(stream) & 7
        if kind == _VARINT:
            _varint(stream)
            continue
        size = _varint(stream) if kind == _WITH_LENGTH else _FIXED_SIZES[kind]
        if size > len(message) - stream.tell() or depth > _DEEPEST:
            raise ValueError("not a message")
        value = stream.read(size)
        if kind == _WITH_LENGTH:
            yield from _field_texts(value, depth)


def _field_texts(value: bytes, depth: int) -> list[str]:
    text = value.decode(errors="surrogateescape")
    if text.isprintable():
        return [text]
    try:
        return [*_texts(value, depth + 1), *([strings(value)] if "".join(text.split()).isprintable() else [])]
    except (ValueError, LookupError):
        return [strings(value)]


def _read_message(message: bytes, entry: Entry) -> Items:
    """A transaction keeps the predicate of a deletion, so it may name the very person who was deleted."""
    return (entry.where.document(text) for text in dict.fromkeys(_texts(message)))


def _read_transaction(entry: Entry) -> Items:
    return _read_message(entry.whole(), entry)


def _read_manifest(entry: Entry) -> Items:
    """Messages, each after its length, and a footer."""
    stream = io.BytesIO(entry.whole()[:-_FOOTER])
    while size := stream.read(4):
        yield from _read_message(stream.read(int.from_bytes(size, "little")), entry)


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
            reader = self._read_and_check if path == self._first_manifest else _read_manifest
            return Kept(f"the manifest of Lance version {version}", _CLEAN_UP, reader)
        if path.suffix == ".txn":
            return Kept("a Lance transaction", _CLEAN_UP, _read_transaction)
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
        yield from _read_manifest(entry)
        current = (path for path, (_, last) in self._held.items() if last == self._version)
        yield from self.check_present(current, entry.where)
