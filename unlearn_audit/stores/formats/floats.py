"""Bare arrays of floating-point numbers, as embeddings are kept in blobs and files."""

from functools import partial

import numpy as np

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.text import BLOCK, read_raw
from unlearn_audit.stores.places import CannotRead, Items

RANK = Rank.FIRST

# Type: the fewest values, and the usual range of their sizes. Random bytes pass less than once in a billion times.
# Whole numbers and text, read as floats, are far too small or too large.
_TYPES = {"<f4": (16, 1e-7, 1e4), "<f8": (8, 1e-12, 1e12), "<f2": (64, 2e-4, 16.0)}
_SHARE_TOO_SMALL = 0.1


def _fits(data: bytes, dtype: str) -> bool:
    _, smallest, largest = _TYPES[dtype]
    if len(data) % np.dtype(dtype).itemsize:
        return False
    values = np.frombuffer(data, dtype)
    with np.errstate(invalid="ignore"):
        sizes = np.abs(values[values != 0])
        if not (sizes <= largest).all():
            return False
    # Half floats have so short a range that UTF-16 and small integers can fit it, but those are never negative.
    if dtype == "<f2" and np.count_nonzero(values < 0) < len(sizes) / 5:
        return False
    return bool(np.count_nonzero(sizes < smallest) <= _SHARE_TOO_SMALL * len(sizes))


def _type_of(head: Head) -> str | None:
    filled = len(head) - head.count(0)
    for dtype, (fewest, _, _) in _TYPES.items():
        if filled >= fewest * np.dtype(dtype).itemsize / 2 and _fits(head, dtype):
            return dtype
    return None


def recognises(name: str, head: Head) -> bool:
    # A Lance file has its signature at its end, and may start with a column of vectors.
    return not head.is_text and not has_suffix(name, ".lance") and _type_of(head) is not None


def read(entry: Entry) -> Items:
    dtype = _type_of(entry.head())
    if not dtype or not all(_fits(block, dtype) for block in iter(partial(entry.stream.read, BLOCK), b"")):
        raise CannotRead("it starts as an array of floats, and goes on as data of no known format")
    entry.stream.seek(0)
    yield from read_raw(entry)
    yield Cleared(kind="array of floats")
