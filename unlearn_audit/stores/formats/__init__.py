"""Reads a file of any format, and clears only what a reader understood.

A format is one module in this folder, and adding one edits no other:

    def recognises(name: str, head: Head) -> bool:
        return head.mime == "application/x-diary"

    def read(entry: Entry) -> Items:
        yield entry.where.at("day 1").document(...)

It may set `RANK` (see `heads.Rank`) to be asked earlier or later than the others. Import its library inside `read`.
It may have a `split(entry)`, which lists the pieces of a large file that several workers can read at once.
What no format recognises is unreadable, and so is whatever makes its reader raise. The raw bytes of both are still
searched: that can find a person, and can never clear a file.
"""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from unlearn_audit import registry
from unlearn_audit.schema.stores import Document
from unlearn_audit.stores.formats import outside
from unlearn_audit.stores.formats.entry import Allowance, Entry
from unlearn_audit.stores.formats.heads import Head, Rank
from unlearn_audit.stores.formats.ranges import Piece
from unlearn_audit.stores.formats.text import read_raw
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import CannotRead, Items, Where, as_residue

Reader = Callable[[Entry], Items]


class _Format(NamedTuple):
    rank: Rank
    recognises: Callable[[str, Head], bool]
    read: Reader
    split: Callable[[Entry], list[Piece]] | None


@cache
def _formats() -> list[_Format]:
    modules = [registry.load_built_in("formats", name) for name in registry.built_in("formats")]
    formats = [
        _Format(getattr(module, "RANK", Rank.SIGNATURE), module.recognises, module.read, getattr(module, "split", None))
        for module in modules
        if hasattr(module, "recognises")
    ]
    return sorted(formats, key=lambda found: found.rank)


def _read_by_format(entry: Entry) -> Items:
    head = entry.head()
    for candidate in _formats():
        if candidate.recognises(entry.name, head):
            return candidate.read(entry)
    raise CannotRead("it is binary data of no known format, perhaps compressed or encrypted; export it as text")


def _read_by_plugins(claimants: list[registry.Provider], entry: Entry) -> Items:
    """The plug-ins answer for the file. Our own reader still looks, so installing one can never hide a person."""
    for claimant in claimants:
        yield from outside.read_with(claimant, entry)
    entry.stream.seek(0)
    entry = replace(entry, picker=None)  # Residue is no record, and no control.
    with suppress(Exception):
        yield from as_residue(item for item in _read_built_in(entry) if isinstance(item, Document))


def read_entry(entry: Entry) -> Items:
    claimants = outside.claimants(entry)
    yield from _read_by_plugins(claimants, entry) if claimants else _read_built_in(entry)


def _read_built_in(entry: Entry) -> Items:
    try:
        yield from _read_by_format(entry)
    except Exception:
        # The caller's guard reports the first error. A second one, from a stream that is cut short, adds nothing.
        with suppress(Exception):
            entry.stream.seek(0)
            yield from read_raw(entry)
        raise


def read_file(
    path: Path, where: Where, encoding: str | None = None, reader: Reader = read_entry, picker: Picker | None = None
) -> Items:
    with path.open("rb") as stream:
        allowance = Allowance.for_size(path.stat().st_size)
        yield from reader(Entry(stream, path.name, where, allowance, read_entry, encoding, path, picker=picker))


def split_file(path: Path) -> list[Piece]:
    """The pieces in which a large file can be read, if its format has a `split`."""
    with path.open("rb") as stream:
        entry = Entry(stream, path.name, Where(), Allowance.for_size(0), read_entry, path=path)
        if outside.claimants(entry):
            return []
        head = entry.head()
        found = next((candidate for candidate in _formats() if candidate.recognises(entry.name, head)), None)
        return found.split(entry) if found and found.split else []


def read_blob(data: bytes, where: Where) -> Items:
    entry = Entry(io.BytesIO(data), "", where, Allowance.for_size(len(data)), read_entry)
    return where.guard(read_entry(entry), "a blob in it is damaged")
