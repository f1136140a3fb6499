"""NumPy's .npy files, and so the members of .npz files. Arrays of objects are never unpickled."""

import io
import math
import pickletools
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import MAX_WHOLE, Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.packed import from_pickle
from unlearn_audit.stores.formats.text import BLOCK, read_prose
from unlearn_audit.stores.formats.unpacking import Unpacked
from unlearn_audit.stores.number_lists import FLOATS, NumberLists, may_be_ids
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.records import Pairs, read_record
from unlearn_audit.stores.token_ids import TOKEN_IDS, fits_a_vocabulary

_WIDEST_ROW = 200
_SMALLEST_SOUGHT = 10**5
_LABELS = bytes([*range(26), 255])

warnings.filterwarnings("ignore", "Reading `.npy` or `.npz` file required additional header parsing")


def recognises(name: str, head: Head) -> bool:
    return head.startswith(npy.MAGIC_PREFIX)


def chunks(stream: IO[bytes], dtype: np.dtype[Any], count: int, width: int = 1) -> Iterator[NDArray[Any]]:
    """The next `count` values of a stream, as arrays of whole rows."""
    if dtype.itemsize * width > MAX_WHOLE:
        raise CannotRead(f"one value in it is over the limit of {MAX_WHOLE // 2**20} MiB")
    step = max(1, BLOCK // max(dtype.itemsize * width, 1)) * width
    for start in range(0, count if dtype.itemsize else 0, step):
        size = min(step, count - start) * dtype.itemsize
        data = stream.read(size)
        if len(data) < size:
            raise CannotRead("it is cut short")
        yield np.frombuffer(data, dtype).reshape(-1, width)


def _as_lines(numbers: NDArray[Any]) -> str:
    return "".join(f"value: {number}\n" for number in np.unique(numbers).tolist())


def _read_floats(parts: Iterable[NDArray[Any]], where: Where) -> Items:
    exact = (part for part in parts if part.dtype.kind == "f" and part.itemsize >= 4)
    yield from read_prose((_as_lines(part[may_be_ids(part)].astype(np.int64)) for part in exact), where)
    yield Cleared(kind=FLOATS)


def _read_integers(parts: Iterable[NDArray[Any]], where: Where) -> Items:
    """Searched as numbers. That clears them only if they cannot be text in a tokenizer's code."""
    may_be_tokens = False
    for part in parts:
        values = part.ravel()
        rises = bool((values[1:] >= values[:-1]).all())
        may_be_tokens |= not rises and fits_a_vocabulary(int(values.min()), int(values.max()))
        yield from read_prose([_as_lines(values[values >= _SMALLEST_SOUGHT])], where)
    if may_be_tokens:
        yield where.unreadable(TOKEN_IDS)


def _plain(array: NDArray[Any]) -> list[Any]:
    if array.dtype.names:
        columns = [_plain(array[name]) for name in array.dtype.names]
        return [dict(zip(array.dtype.names, row, strict=True)) for row in zip(*columns, strict=True)]
    if array.dtype.kind == "U":  # NumPy makes a string of any numbers, on which Python's own functions then break.
        codes = np.frombuffer(array.tobytes(), f"{array.dtype.byteorder}u4")
        if codes.max(initial=0) > sys.maxunicode:
            raise CannotRead("a string in it is damaged")
    return list((array.astype(str) if array.dtype.kind in "Mm" else array).tolist())


def _read_rows(rows: Iterable[Any], entry: Entry) -> Items:
    numbers = NumberLists()
    for number, row in enumerate(rows, 1):
        yield from read_record(numbers.searchable(row), entry.where.at(f"row {number}"), entry.read_blob)
    yield from numbers.report(entry.where)


def pickled_type(value: Any) -> str | None:
    """A type that was pickled before is referred to without its state, which has its byte order."""
    match value:
        case [[_, [str(code), _, _]], [_, str(order), *_]]:
            return order + code
        case [_, [str(code), int(), int()]]:
            return code
    return None


def restored(value: Any) -> Any:
    """Makes lists of values out of what `from_pickle` leaves of arrays: an object is [its class, its state]."""
    match value:
        case Pairs():
            return {str(key): restored(member) for key, member in value}
        case [_, [1, list(shape), kind, by_column, bytes(data)]] if pickled_type(kind):
            array = np.frombuffer(data, pickled_type(kind))
            return _plain(array.reshape(shape or 1, order="F" if by_column else "C"))
        case [_, [1, list(shape), kind, _, list(objects)]] if pickled_type(kind):
            return _plain(np.fromiter(map(restored, objects), object).reshape(shape or 1))
        case [_, [kind, bytes(scalar)]] if pickled_type(kind):
            return _plain(np.frombuffer(scalar, pickled_type(kind)))[0] if scalar else ""
        case list():
            return list(map(restored, value))
    return value


def _read_objects(entry: Entry) -> Items:
    start = entry.stream.tell()
    data = entry.whole()
    yield from _read_rows(restored(from_pickle(data)), entry)
    entry.stream.seek(start + max(position or 0 for _, _, position in pickletools.genops(data)) + 1)


def _read_bytes(entry: Entry, count: int) -> Items:
    """Small labels, or else a file held as an array."""
    start = entry.stream.tell()

    def blocks() -> Iterator[bytes]:
        entry.stream.seek(start)
        return (part.tobytes() for part in chunks(entry.stream, np.dtype("u1"), count))

    if any(block.translate(None, _LABELS) for block in blocks()):
        yield from entry.read_member(Unpacked(blocks).stream, "", entry.where)
    entry.stream.seek(start + count)


def _read_records(entry: Entry, dtype: np.dtype[Any], shape: tuple[int, ...], by_column: bool) -> Items:
    count, width = math.prod(shape), math.prod(shape[1:])
    parts: Iterator[NDArray[Any]]
    if not 1 < width <= _WIDEST_ROW:
        parts = (part.ravel() for part in chunks(entry.stream, dtype, count))
    elif by_column:
        parts = (part.reshape(-1, width, order="F") for part in chunks(entry.stream, dtype, count, max(count, 1)))
    else:
        parts = chunks(entry.stream, dtype, count, width)
    return _read_rows((row for part in parts for row in _plain(part)), entry)


def read_values(entry: Entry, dtype: np.dtype[Any], shape: tuple[int, ...], by_column: bool = False) -> Items:
    """An array that starts where the stream stands, and leaves the stream at its end."""
    count = math.prod(shape)
    if dtype.hasobject:
        return _read_objects(entry)
    if dtype.kind in "fc":
        return _read_floats(chunks(entry.stream, dtype, count), entry.where)
    if dtype.kind in "iub" and dtype.itemsize == 1:
        return _read_bytes(entry, count)
    if dtype.kind in "iu":
        return _read_integers(chunks(entry.stream, dtype, count), entry.where)
    return _read_records(entry, dtype, shape, by_column)


def read(entry: Entry) -> Items:
    """`numpy.save` to an open file appends, and `numpy.load` gives back only the first array."""
    while entry.stream.read(1):
        entry.stream.seek(-1, io.SEEK_CUR)
        first_version = npy.read_magic(entry.stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(entry.stream)
        yield entry.where.at("its fields", f"fields {dtype.names}").document()
        yield from read_values(entry, dtype, shape, by_column)
