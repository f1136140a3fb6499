"""Keeps what each part gave, so that the next search can pass over the parts that are proved to be unchanged.

What is kept is from before attribution, which is therefore always done afresh. It counts only for the same values
sought, the same code and the same libraries. A part of which anything was unreadable is never kept.
"""

import hashlib
import inspect
import os
import shutil
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Protocol

from pydantic import TypeAdapter

from unlearn_audit import registry
from unlearn_audit.schema.stores import Document, Unreadable
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.seeking import HEAVIEST, Found, Seeker

SETTLED_SECONDS = 3.0
"""A file that changed more lately could change again and keep its times, which some file systems round to 2 s."""
_FLUSHED_SECONDS = 300
_PROGRAMS = ("tesseract", "git")
_KEPT = TypeAdapter(tuple[str, Found])
_MOST_IN_MEMORY = 256 * 2**20


class Shelf(Protocol):
    """Encrypted storage. What was put under a name comes back only for the same proof."""

    def get(self, name: bytes, proof: bytes) -> bytes | None: ...

    def put(self, entries: Iterable[tuple[bytes, bytes, bytes]]) -> None:
        """Each is a name, a proof and the data."""


@cache
def code_digest() -> str:
    """Of the code that reads and matches. A version number would not change with an edit."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for folder in ("stores", "matching", "inputs", "schema"):
        for path in sorted((package / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    # A worker that lacks a format's plug-in might clear its files as plain text.
    for offer in registry.providers("formats"):
        source = inspect.getfile(import_module(offer.entry_point.module))
        digest.update(str(offer).encode() + Path(source).read_bytes())
    return digest.hexdigest()


@cache
def _installed() -> list[object]:
    libraries = sorted(path.name for folder in sys.path for path in Path(folder).glob("*.dist-info"))
    programs = [Path(path).stat().st_mtime_ns for path in map(shutil.which, _PROGRAMS) if path]
    return [sys.version, libraries, programs]


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """A restored backup can have the old size and mtime, but nobody can set a ctime. None if nothing is proved."""
    try:
        # Opened, since only that makes NFS ask its server.
        file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError:
        return ()
    except OSError:
        return None
    try:
        status = os.fstat(file)
        age = time.time() - status.st_ctime
        if age < SETTLED_SECONDS or not status.st_ctime:
            return None
        if age < _FLUSHED_SECONDS:
            # A write through a memory map changes the times only if it is the first since its page was flushed.
            with suppress(OSError):
                os.fsync(file)
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    finally:
        os.close(file)


class MemoryShelf:
    """For what may not be kept under any one ticket's key: what a part gave of several tickets, or of namesakes."""

    def __init__(self) -> None:
        self._parts: dict[bytes, tuple[bytes, bytes]] = {}
        self._size = 0

    def get(self, name: bytes, proof: bytes) -> bytes | None:
        kept_proof, data = self._parts.get(name, (None, None))
        return data if kept_proof == proof else None

    def put(self, entries: Iterable[tuple[bytes, bytes, bytes]]) -> None:
        for name, proof, data in entries:
            self._size -= sum(map(len, (name, *self._parts.pop(name)))) if name in self._parts else 0
            if self._size < _MOST_IN_MEMORY:
                self._parts[name] = proof, data
                self._size += len(name) + len(proof) + len(data)


class Finished:
    """The finished parts of one store."""

    def __init__(self, shelf: Shelf | None, store: str, seeker: Seeker) -> None:
        self._shelf, self._store, self._seeker = shelf, store, seeker
        self._unwritten: list[tuple[bytes, bytes, bytes]] = []
        self._written = time.monotonic()

    @cached_property
    def _terms(self) -> str:
        control = self._seeker.control
        people = [
            [each.model_dump_json() for each in side.subjects] for side in (self._seeker.sought, control.retained)
        ]
        return hashlib.sha256(ascii([code_digest(), _installed(), people, control.check]).encode()).hexdigest()

    def proof(self, part: Part) -> bytes | None:
        """Equal only while the part is unchanged."""
        # On Windows, ctime is when a file was made.
        if not self._shelf or not part.version or (part.files and os.name != "posix"):
            return None
        stamps = [stamp_of(path) for path in part.files]
        if None in stamps:
            return None
        return hashlib.sha256(ascii([self._terms, part.version, part.files, stamps]).encode()).digest()

    def recall(self, part: Part, proof: bytes | None) -> Found | None:
        kept = self._shelf.get(self._name(part), proof) if self._shelf and proof else None
        if kept is None:
            return None
        place, found = _KEPT.validate_json(kept)
        # "file 12 (name withheld)" is file 13 once another comes before it.
        moved = place != part.where.place and any(isinstance(item, Document) for item in found.items)
        return None if moved or (self._seeker.surveys and not found.survey) else found

    def keep(self, part: Part, proof: bytes | None, found: Found) -> None:
        """`proof` is from before the part was read."""
        whole = found.weight <= HEAVIEST and not any(isinstance(item, Unreadable) for item in found.items)
        if proof and whole and proof == self.proof(part):
            self._unwritten.append((self._name(part), proof, _KEPT.dump_json((part.where.place, found))))
        # Small parts come by the thousand, and are written together.
        if time.monotonic() - self._written > 0.2:
            self.write()

    def write(self) -> None:
        if self._shelf and self._unwritten:
            self._shelf.put(self._unwritten)
        self._unwritten, self._written = [], time.monotonic()

    def _name(self, part: Part) -> bytes:
        return ascii([self._store, part.where.locator, part.piece]).encode()
