"""The runs of text in binary data. Gigabytes of programs and weights pass through here, so it works on arrays."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

_SHORTEST = 4


def _flags(pattern: bytes) -> bytes:
    """A table for `bytes.translate`, which makes a mask of any data."""
    return bytes(re.fullmatch(pattern, bytes([byte])) is not None for byte in range(256))


_PRINTABLE = _flags(rb"[^\x00-\x08\x0e-\x1f\x7f]")
_WORDY = _flags(rb"[\w .@-]")
_STRAYS = np.array([ord(bytes([byte]).decode("cp1252", "replace")) for byte in range(256)], np.uint32)


def _mask(data: bytes, flags: bytes) -> Mask:
    return np.frombuffer(data.translate(flags), np.bool_)


def mixed(data: bytes) -> str:
    """UTF-8, with each byte that is not read as Windows-1252."""
    text = data.decode(errors="surrogateescape")
    if text.isascii():
        return text
    codes = np.array([f"{text}\n"]).view(np.uint32)  # NumPy would drop zeros at the end.
    strays = np.flatnonzero(codes >> 8 == 0xDC)
    codes[strays] = _STRAYS[codes[strays] & 0xFF]
    return str(codes.view(f"U{len(codes)}")[0])[:-1]


def _in_long_runs(mask: Mask) -> Mask:
    starts = mask[:-3] & mask[1:-2] & mask[2:-1] & mask[3:]
    kept = np.zeros_like(mask)
    for shift in range(_SHORTEST):
        kept[shift : shift + len(starts)] |= starts
    return kept


def _lines(values: NDArray[Any], kept: Mask) -> bytes:
    """Each run that is kept, and a line's end in place of the value after it."""
    with_ends = kept.copy()
    with_ends[1:] |= kept[:-1]
    at = np.flatnonzero(with_ends)
    taken = values[at]
    taken[~kept[at]] = ord("\n")
    return taken.tobytes()


def _narrow(data: bytes) -> str:
    """Most printable runs in binary data are noise. One is kept if it has three plain letters or two of UTF-8."""
    codes, wordy = np.frombuffer(data, np.uint8), _mask(data, _WORDY)
    letter = (codes[:-1] - np.uint8(0xC3) <= 0xEF - 0xC3) & (codes[1:] >> 6 == 2)
    telling = np.zeros(len(data), bool)
    telling[:-2] = wordy[:-2] & wordy[1:-1] & wordy[2:]
    telling[:-5] |= letter[:-4] & (letter[2:-2] | letter[3:-1] | letter[4:])
    long_enough = _in_long_runs(_mask(data, _PRINTABLE))
    edges = np.concatenate([[0], np.flatnonzero(long_enough[1:] != long_enough[:-1]) + 1])
    wanted = np.logical_or.reduceat(telling, edges) & long_enough[edges]
    return mixed(_lines(codes, np.repeat(wanted, np.diff(edges, append=len(data)))))


def _wide(data: bytes, order: str, start: int) -> str:
    """Alphabetic scripts and punctuation. Any two ASCII letters are also a Chinese character, so those go untold."""
    units = np.frombuffer(data, f"{order}u2", (len(data) - start) // 2, start).astype("<u2", copy=False)
    letters = (units - np.uint16(0x20) < 0x700 - 0x20) | (units - np.uint16(9) < 5)
    letters |= (units >> 8 == 0x1E) | (units >> 4 == 0x201)
    return _lines(units, _in_long_runs(letters)).decode("utf-16-le")


def strings(data: bytes) -> str:
    """A line for each run of UTF-8, Windows-1252 or UTF-16."""
    data = bytes(data) + bytes(10)
    return "".join([_narrow(data), *(_wide(data, order, start) for order in "<>" for start in (0, 1))]).rstrip("\n")
