"""A file, or a folder with all that is below it."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from unlearn_audit.schema.stores import Document, Unreadable
from unlearn_audit.stores import parts
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.formats import Reader, read_entry, read_file, split_file, sqlite
from unlearn_audit.stores.formats.ranges import Piece
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.servers.buckets import FilesOrBucketSpec
from unlearn_audit.stores.versions import Histories
from unlearn_audit.stores.versions.history import Kept

_DAMAGED = "it is damaged or cannot be opened"
_SIDE_FILES = (*sqlite.SIDE_FILES, ".wal")
"""Where SQLite and DuckDB keep changes that the database's own file does not show yet."""


def walk(source: Path) -> Iterator[tuple[Path | Unreadable | None, Where]]:
    """Each regular file in name order; None for a folder. Links are followed, and each folder is entered once."""
    pending, files = [source], 0
    entered: set[tuple[int, int]] = set()
    while pending:
        path = pending.pop()
        name = os.fsencode(path.name if path == source else path.relative_to(source)).decode(errors="replace")
        where = Where().named("file", files + 1, name)
        try:
            status = path.stat()
            if not stat.S_ISDIR(status.st_mode):
                files += 1
                regular = stat.S_ISREG(status.st_mode)
                yield path if regular else where.unreadable("it is a pipe, socket or device, not a file"), where
                continue
            where = Where().named("folder", len(entered), name)
            if path != source:
                yield None, where
            if (status.st_dev, status.st_ino) not in entered:
                entered.add((status.st_dev, status.st_ino))
                pending += sorted(path.iterdir(), reverse=True)
        except OSError as error:
            yield where.unreadable("it is missing or cannot be opened", error), where


def _read_with_its_database(path: Path) -> bool:
    stem, dash, ending = path.name.rpartition("-")
    if dash + ending not in (*sqlite.SIDE_FILES, "-shm") or not stem or not path.with_name(stem).is_file():
        return False
    with path.with_name(stem).open("rb") as database:
        return database.read(len(sqlite.MAGIC)) == sqlite.MAGIC


def _pieces(path: Path) -> list[Piece]:
    try:
        return split_file(path)
    except Exception:  # Read whole, it will say what is wrong.
        return []


@dataclass(frozen=True)
class _File:
    path: Path
    where: Where
    encoding: str | None
    kept: Kept

    def read(self, picker: Picker | None) -> Items:
        yield self.where.document()
        yield from self.where.guard(self._through(self.kept.reader or read_entry, picker), _DAMAGED)

    def read_piece(self, reader: Reader, listed: tuple[int, int, int], first: bool, picker: Picker | None) -> Items:
        if first:
            yield self.where.document()
        yield from self.where.guard(self._through(reader, picker), _DAMAGED)
        # Its pieces were cut for the file as it was. Only what is added at its end leaves them where they were.
        now, (inode, size, time) = self.path.stat(), listed
        if (now.st_size, now.st_mtime_ns) != (size, time) and not (now.st_ino == inode and now.st_size > size):
            yield self.where.unreadable("it was rewritten while it was being read; run again")

    def _through(self, reader: Reader, picker: Picker | None) -> Items:
        return self.kept.with_remedy(read_file(self.path, self.kept.at(self.where), self.encoding, reader, picker))


class FilesStore(Store):
    may_be_vast = True

    def __init__(self, name: str, source: Path, check: str | None = None, encoding: str | None = None) -> None:
        self.name, self.source, self.check, self.encoding = name, source, check, encoding

    def read(self) -> Items:
        return (item for item in self.scan() if not isinstance(item, Document) or (item.text and not item.residue))

    def scan(self) -> Items:
        for part in self._parts(split=False):
            yield from part.read(None)

    def parts(self) -> Iterator[Part]:
        return self._parts(split=True)

    def _parts(self, *, split: bool) -> Iterator[Part]:
        histories = Histories(self.source)
        for found, where in walk(self.source):
            if not isinstance(found, Path):
                yield Part.of(found or where.document())
                continue
            try:
                yield from self._parts_of(found, where, histories, split)
            except Exception as error:
                failure = where.unreadable(str(error)) if isinstance(error, CannotRead) else None
                yield Part.of(where.document(), failure or where.unreadable(_DAMAGED, error))

    def _parts_of(self, path: Path, where: Where, histories: Histories, split: bool) -> list[Part]:
        if _read_with_its_database(path):
            return [Part.of(where.document())]
        kept, status = histories.about(path), path.stat()
        file = _File(path.absolute(), where, self.encoding, kept)
        if kept.reader:  # It reads other files of its repository too.
            return [Part(kept.at(where), file.read, status.st_size, portable=False)]
        version = ascii([self.encoding, kept.version, kept.remedy])
        real = path.resolve() if path.is_symlink() else file.path
        files = (file.path, *(real.with_name(real.name + ending) for ending in _SIDE_FILES))
        whole = Part(kept.at(where), file.read, status.st_size, version=version, files=files)
        pieces = _pieces(path) if split and status.st_size > parts.PART_BYTES else []
        listed = status.st_ino, status.st_size, status.st_mtime_ns
        return [
            replace(
                whole,
                read=partial(file.read_piece, reader, listed, not number),
                size=size,
                version=ascii([version, listed, len(pieces)]),
                piece=number,
            )
            for number, (reader, size) in enumerate(pieces)
        ] or [whole]


Spec = FilesOrBucketSpec


def from_spec(spec: FilesOrBucketSpec) -> Store:
    if not isinstance(spec.source, Path):
        return spec.open_bucket()
    return FilesStore(spec.name, spec.source, spec.check, spec.encoding)
