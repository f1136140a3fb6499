"""What the readers of vectors give."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unlearn_audit.schema.stores import Unreadable
from unlearn_audit.stores.places import CannotRead, Where, lacking

Floats = NDArray[np.floating[Any]]
Wanted = Callable[[Where], bool]

SHORTEST, LONGEST = 8, 2**14
AT_ONCE = 1024
_BLOCK = 4 * 2**20
_NUMBER = r"""\s*-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?\s*"""
WRITTEN = re.compile(rf"[\[{{](?:{_NUMBER},){{{SHORTEST - 1},}}+{_NUMBER}[\]}}]")
"""A vector as JSON, pgvector and Python write it."""


class VectorRecord(NamedTuple):
    """What stands with a vector."""

    where: Where
    fields: Any = None
    """As `read_record` takes them, less the vector. None if it stands alone."""
    residue: bool = False
    by_position: bool = False
    """Whether the fields are from a list beside an index, which may have got out of step with it."""


class VectorBatch(NamedTuple):
    table: Where
    matrix: Floats
    records: Callable[[Sequence[int]], list[VectorRecord]]
    """Of these rows of the matrix. Most are never asked for."""
    remedy: str = ""
    numbers: Sequence[int] | None = None
    """In a file whose rows never move: each one's number, as the search of its text gives it."""


class RawBytes(NamedTuple):
    where: Where
    blocks: Callable[[], Iterator[bytes]]
    remedy: str


class NotSought(NamedTuple):
    why: str
    """Our own words, and safe to print."""


Holdings = Iterator[VectorBatch | RawBytes | NotSought | Unreadable]


def guarded(items: Iterable[Any], where: Where) -> Iterator[Any]:
    try:
        yield from items
    except CannotRead as error:
        yield where.unreadable(str(error))
    except ModuleNotFoundError as error:
        yield where.unreadable(lacking(error.name or ""))
    except Exception as error:  # Parsers and drivers raise every kind of error on damaged input.
        yield where.unreadable("its vectors could not be read", error)


def as_vector(value: Any) -> Floats | None:
    """Of a list of numbers, of its text, or of its bytes as 32-bit floats."""
    if isinstance(value, bytes | memoryview):
        vector: Floats = np.frombuffer(value, "<f4", len(value) // 4)
        with np.errstate(invalid="ignore"):
            plausible = len(value) % 4 == 0 and bool((np.abs(vector) < 1e4).all())
    elif isinstance(value, str) and value.startswith(("[", "{")) and WRITTEN.fullmatch(value):
        vector = np.array(value[1:-1].split(","), np.float64)
        plausible = bool((vector % 1).any())
    elif isinstance(value, list) and len(value) >= SHORTEST and set(map(type, value)) <= {float, int}:
        vector = np.array(value, np.float64)
        plausible = float in map(type, value)
    else:
        return None
    return vector if plausible and SHORTEST <= len(vector) <= LONGEST else None


def vectors_in(value: Any) -> Iterator[Floats]:
    """One vector, or several under names or in a list."""
    if (vector := as_vector(value)) is not None:
        yield vector
    elif isinstance(value, list | tuple | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from vectors_in(member) if isinstance(member, list | tuple | dict) else ()


def gathered(rows: Iterable[tuple[Floats, VectorRecord]], table: Where, remedy: str = "") -> Iterator[VectorBatch]:
    """In batches, each of vectors of one length."""
    waiting: dict[int, list[tuple[Floats, VectorRecord]]] = defaultdict(list)

    def batch(length: int) -> VectorBatch:
        vectors, records = zip(*waiting.pop(length), strict=True)
        return VectorBatch(table, np.array(vectors), lambda rows: [records[row] for row in rows], remedy)

    for row in rows:
        waiting[len(row[0])].append(row)
        if len(waiting[len(row[0])]) == AT_ONCE:
            yield batch(len(row[0]))
    yield from map(batch, list(waiting))


def raw_file(path: Path, where: Where, remedy: str) -> RawBytes:
    def blocks() -> Iterator[bytes]:
        with path.open("rb") as file:
            yield from iter(partial(file.read, _BLOCK), b"")

    return RawBytes(where, blocks, remedy)
