"""Cuts a large file of lines into ranges, each of which its format's reader takes for a file of its own."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO

import numpy as np

from unlearn_audit.stores import parts
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.places import Items

_Reader = Callable[[Entry], Items]
Piece = tuple[_Reader, int]
"""What reads one piece, given the whole file; and the piece's size."""

_LONGEST_LINE = 32 * 2**20
_RUN_ON = 2000
"""How far a range reads into the next, so that a value on the edge is whole in it."""


def split_lines(entry: Entry, read: _Reader, read_raw: _Reader, *, records: bool) -> list[Piece]:
    """With `records`, each line stands alone. Nothing in UTF-16 tells where a line starts, so that is not cut.

    `read_raw` searches a range that `read` gives up on, as it would a whole file.
    """
    if entry.head().wide_encoding:
        return []
    size, step = entry.stream.seek(0, io.SEEK_END), parts.PART_BYTES
    return [
        (partial(_read_range, read, read_raw, start, step, records, start + step >= size), min(step, size - start))
        for start in range(0, size, step)
    ]


def _edge(stream: IO[bytes], offset: int, reach: int) -> tuple[int, bool]:
    """The first start of a line from `offset` on, and True; or if none is in reach, that of a character."""
    if not offset:
        return 0, True
    stream.seek(offset - 1)
    rest = stream.readline(reach)
    if rest.endswith(b"\n") or len(rest) < reach:
        return offset - 1 + len(rest), True
    return offset + next((index for index, byte in enumerate(rest[1:5]) if not 0x80 <= byte < 0xC0), 0), False


def _read_range(
    read: _Reader, read_raw: _Reader, offset: int, step: int, records: bool, last: bool, entry: Entry
) -> Items:
    stream, reach = entry.stream, _LONGEST_LINE if records else 2**16
    start, _ = _edge(stream, offset, reach)
    end, between_lines = (stream.seek(0, io.SEEK_END), True) if last else _edge(stream, offset + step, reach)
    if start >= end:
        return
    further = end if last or (records and between_lines) else _edge(stream, end + _RUN_ON, _RUN_ON)[0]
    stream.seek(start)
    data = stream.read(further - start)
    if entry.picker:
        entry.picker.numbered = int(np.count_nonzero(np.frombuffer(data, np.uint8)[: end - start] == ord("\n")))
    try:
        yield from read(replace(entry, stream=io.BytesIO(data), path=None))
    except Exception:
        yield from read_raw(replace(entry, stream=io.BytesIO(data), path=None))
        raise
