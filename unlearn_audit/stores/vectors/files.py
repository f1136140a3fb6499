"""The vectors in a folder. A file in a format that is not read here is searched as raw bytes."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from unlearn_audit.stores.formats import arrow, faiss_indexes
from unlearn_audit.stores.formats.heads import HEAD_SIZE, Head
from unlearn_audit.stores.formats.sqlite import MAGIC, SIDE_FILES
from unlearn_audit.stores.kinds.files import walk
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.resuming import stamp_of
from unlearn_audit.stores.vectors import sqlite, written
from unlearn_audit.stores.vectors.companions import Companions
from unlearn_audit.stores.vectors.rows import (
    AT_ONCE,
    LONGEST,
    SHORTEST,
    Floats,
    Holdings,
    NotSought,
    VectorBatch,
    VectorRecord,
    Wanted,
    gathered,
    guarded,
    raw_file,
)
from unlearn_audit.stores.versions import Histories

_REBUILD = "build the index or the file anew, without that vector"
_FAISS = "call `remove_ids`, or build the index anew where its type has none, and save it again"
# A file of bare vectors holds no text, so the search of the text never leads to it.
_BARE = (".faiss", ".index", ".idx", ".bin", ".npy", ".json", "")
_LARGE = 2**18
_without_vectors: set[tuple[int, ...]] = set()
"""The stamps of the large text files that were read to their end and had none."""


def read(source: Path, wanted: Wanted) -> Holdings:
    histories = Histories(source)
    for path, where in walk(source):
        if isinstance(path, Path) and (wanted(where) or path.suffix.lower() in _BARE):
            kept = histories.about(path)
            yield from guarded(_read_file(path, kept.at(where), kept.remedy, wanted), where)


def _read_file(path: Path, where: Where, remedy: str, wanted: Wanted) -> Holdings:
    with path.open("rb") as file:
        head = Head(file.read(HEAD_SIZE))
    if faiss_indexes.recognises(path.name, head):
        yield from _read_faiss(path, where)
    elif head.startswith(np.lib.format.MAGIC_PREFIX):
        yield from _read_array(path, where)
    elif head.startswith(MAGIC):
        yield from sqlite.read(path, where, wanted)
    elif reader := _of_columns(path, head):
        yield from reader(path, where, remedy)
    elif head.is_text:
        yield from _read_text(path, where, remedy)
    elif not (path.name.endswith(SIDE_FILES) and path.with_name(path.name.rpartition("-")[0]).is_file()):
        yield raw_file(path, where, remedy or _REBUILD)


def _read_text(path: Path, where: Where, remedy: str) -> Holdings:
    """Each ticket of a batch asks for the same large logs, and nearly none of them has a vector."""
    # On Windows, ctime is when a file was made.
    stamp = stamp_of(path) if os.name == "posix" and path.stat().st_size >= _LARGE else None
    if stamp in _without_vectors:
        return
    holds_any = False
    for each in gathered(written.read(path, where), where, remedy):
        holds_any = True
        yield each
    if stamp and not holds_any and stamp == stamp_of(path):
        _without_vectors.add(stamp)


def _of_columns(path: Path, head: Head) -> Callable[[Path, Where, str], Iterator[VectorBatch]] | None:
    is_lance = path.suffix == ".lance" and "_indices" not in path.parts
    is_arrow = arrow.recognises(path.name, head)
    if not (is_lance or is_arrow or head.startswith(b"PAR1")) or path.name.endswith("_metadata"):
        return None
    from unlearn_audit.stores.vectors import columns

    return columns.read_lance if is_lance else columns.read_arrow if is_arrow else columns.read_parquet


def _read_faiss(path: Path, where: Where) -> Holdings:
    with path.open("rb") as file:
        index = faiss_indexes.FaissIndex(file)
    if not index.gives_vectors:
        yield NotSought("a FAISS index in it is of a type that does not give its vectors back")
        return
    companions = Companions(path)
    for first in range(0, index.count, AT_ONCE):
        positions = range(first, min(first + AT_ONCE, index.count))
        records = partial(_records, companions, where, positions, index.count, index.ids)
        yield VectorBatch(where, index.vectors(positions), records, _FAISS)


def _read_array(path: Path, where: Where) -> Holdings:
    yield raw_file(path, where, _REBUILD)
    try:
        matrix: Floats = np.load(path, mmap_mode="r")
    except ValueError:  # It holds objects, or nothing.
        return
    if matrix.ndim == 2 and matrix.dtype.kind == "f" and SHORTEST <= matrix.shape[1] <= LONGEST:
        companions = Companions(path)
        for first in range(0, len(matrix), AT_ONCE):
            positions = range(first, min(first + AT_ONCE, len(matrix)))
            records = partial(_records, companions, where, positions, len(matrix), None)
            yield VectorBatch(where, np.array(matrix[first : first + AT_ONCE]), records, _REBUILD)


def _records(
    companions: Companions, where: Where, positions: range, count: int, ids: list[int] | None, asked: Sequence[int]
) -> list[VectorRecord]:
    return [companions.record(where, at, count, ids[at] if ids else None) for at in map(positions.__getitem__, asked)]
