"""The postings in the segments of SQLite's FTS3, FTS4 and FTS5.

SQLite's own vocabulary tables leave out a deleted row's postings, which stay in an older segment until it is merged.
The layouts are those that the headers of SQLite's fts3.c and fts5_index.c describe. A segment has no checksum,
and a wrong length would hide all that follows it. So each length must fit, and the terms must rise.
"""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

_COLUMN_MARK = 1
_MAIN_INDEX = ord("0")
COLUMN_STEP = 2**24


class Posting(NamedTuple):
    term: bytes
    row: int
    places: list[int]
    """Each is the column times COLUMN_STEP, plus the position. None are left if the posting only marks a deletion."""


def _varint5(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index in range(at, at + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[at + 8], at + 9


def _varint3(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index in range(10):
        value |= (data[at + index] & 0x7F) << 7 * index
        if data[at + index] < 0x80:
            break
    return value, at + index + 1


def _varints5(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        value, at = _varint5(data, at)
        yield value


def _signed(row: int) -> int:
    return (row + 2**63) % 2**64 - 2**63


def _next_term(last: bytes, shared: int, rest: bytes) -> bytes:
    term = last[:shared] + rest
    if shared > len(last) or term <= last:
        raise ValueError("a term is out of order")
    return term


def _places(numbers: Iterator[int]) -> list[int]:
    """Both versions write each position as 2 more than its distance from the last. FTS3 ends them with a zero."""
    places, place = [], 0
    for number in numbers:
        if not number:
            break
        if number == _COLUMN_MARK:
            place = next(numbers) * COLUMN_STEP
        else:
            place += number - 2
            places.append(place)
    return places


class _Leaves5:
    """A list of positions can run on over several pages, so what is read of it is carried from one to the next."""

    def __init__(self, detail: str) -> None:
        self._detail = detail
        self._term, self._row = b"", 0
        self._positions, self._missing = b"", 0

    def _finished(self) -> Iterator[Posting]:
        if not self._missing and self._term[0] == _MAIN_INDEX:  # The others index prefixes.
            places = _places(_varints5(self._positions)) if self._detail == "full" else [0] * bool(self._positions)
            yield Posting(self._term[1:], _signed(self._row), places)

    def _rows(self, data: bytes) -> Iterator[Posting]:
        at = self._row = 0
        while at < len(data):
            step, at = _varint5(data, at)
            self._row += step
            if self._detail == "none":  # One zero marks a deletion, and two a replacement.
                zeros = 2 - len(data[at : at + 2].ljust(2, b"\1").lstrip(b"\0"))
                self._positions, at = b"" if zeros == 1 else b"\2", at + zeros
            else:
                size, at = _varint5(data, at)
                self._positions = data[at : at + size // 2]
                self._missing, at = size // 2 - len(self._positions), at + size // 2
            yield from self._finished()

    def read(self, page: bytes) -> Iterator[Posting]:
        first_row, end = int.from_bytes(page[:2]), int.from_bytes(page[2:4])
        bounds = [*accumulate(_varints5(page[end:])), end]
        if end > len(page) or any(stop <= at for at, stop in pairwise([3, *bounds])):
            raise ValueError("the terms do not fit their page")
        if self._missing:
            rest = page[4 : first_row or bounds[0]][: self._missing]
            self._positions += rest
            self._missing -= len(rest)
            yield from self._finished()
        if first_row and self._term:
            yield from self._rows(page[first_row : bounds[0]])
        for at, stop in pairwise(bounds):
            shared, at = (0, at) if at == bounds[0] else _varint5(page, at)
            size, at = _varint5(page, at)
            if self._missing or at + size > stop:
                raise ValueError("a length runs into the next term")
            self._term = _next_term(self._term, shared, page[at : at + size])
            yield from self._rows(page[at + size : stop])


def fts5_postings(leaves: Iterable[bytes], detail: str) -> Iterator[Posting]:
    """Of one segment."""
    reader = _Leaves5(detail)
    for page in leaves:
        yield from reader.read(page)


def _varints3(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        value, at = _varint3(data, at)
        yield value


def fts3_postings(nodes: Iterable[bytes], descending: bool) -> Iterator[Posting]:
    """Of one segment. A node starts with its height, which for a leaf is zero and stands for no shared prefix."""
    term = b""
    for node in filter(None, nodes):
        if node[0]:
            raise ValueError("this is no leaf")
        at = 0
        while at < len(node):
            shared, at = _varint3(node, at)
            size, at = _varint3(node, at)
            term = _next_term(term, shared, node[at : at + size])
            size, at = _varint3(node, at + size)
            numbers, row = _varints3(node[at : at + size]), None
            at += size
            if node[at - 1 : at] != b"\0":
                raise ValueError("a term's rows do not end where they should")
            for step in numbers:
                row = step if row is None else row + (-step if descending else step)
                yield Posting(term, _signed(row), _places(numbers))
