"""A file, or a folder with all that is below it."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from unlearn_audit.schema.stores import Document, FilesStoreSpec, Unreadable
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.formats import sqlite
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.versions import Histories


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


class FilesStore(Store):
    def __init__(self, name: str, source: Path, check: str | None = None, encoding: str | None = None) -> None:
        self.name, self.source, self.check, self.encoding = name, source, check, encoding

    def read(self) -> Items:
        return (item for item in self.scan() if not isinstance(item, Document) or (item.text and not item.residue))

    def scan(self) -> Items:
        histories = Histories(self.source)
        for found, where in walk(self.source):
            yield found if isinstance(found, Unreadable) else where.document()
            if isinstance(found, Path):
                yield from where.guard(self._read_file(found, where, histories), "it is damaged or cannot be opened")

    def _read_file(self, path: Path, where: Where, histories: Histories) -> Items:
        if not _read_with_its_database(path):
            yield from histories.read(path, where, self.encoding)


Spec = FilesStoreSpec


def from_spec(spec: FilesStoreSpec) -> Store:
    return FilesStore(spec.name, spec.source, spec.check, spec.encoding)
