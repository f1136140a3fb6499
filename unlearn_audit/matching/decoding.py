"""Finds the text inside base64 and hex."""

import binascii
import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

# A wrapped line may be indented, as in YAML and LDIF, or quoted in a reply.
_BASE64 = re.compile(rb"[\w+/-]{7,}(?:(?<=[\w+/-]{40})\r?\n[ \t>]{0,32}[\w+/-]+)*={0,2}")
_HEX = re.compile(b"[0-9a-fA-F]+")
_SPACED_HEX = re.compile(b"[0-9a-fA-F]{2}(?:[ :][0-9a-fA-F]{2})+")
_ANY_SHAPE = re.compile(b"[a-z0-9][A-Z]|(?:[0-9a-fA-F]{2}[ :]?){6}")
_HEX_OF_TEXT = re.compile(b"(?:[2-7][0-9a-f]|[c-e][0-9a-f](?:[89ab][0-9a-f]){1,2}){4}", re.IGNORECASE)
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_LEGIBLE = re.compile(r"[^\x00-\x08\x0e-\x1f\x7f\ufffd]{5,}")


def _legible(data: bytes) -> list[str]:
    """The stretches of text in decoded bytes. Noise holds short ones by chance, so those must fill the blob."""
    text = data.decode("utf-8", "replace")
    return [stretch for stretch in _LEGIBLE.findall(text) if len(stretch) >= min(10, len(text) - 2)]


def _from_base64(run: bytes) -> str:
    data = run.translate(_URL_SAFE, b"\r\n \t>=")
    alignments = (data[skip:] for skip in range(4))
    decoded = (binascii.a2b_base64((part[:-1] if len(part) % 4 == 1 else part) + b"==") for part in alignments)
    return "\n|\n".join(stretch for part in decoded for stretch in _legible(part))


# camelCase keys look like base64, and come back in every record.
_from_short_base64 = lru_cache(maxsize=4096)(_from_base64)


def _from_hex(run: bytes) -> str:
    digits = run.translate(None, b" :")
    if not _HEX_OF_TEXT.search(digits):
        return ""
    decoded = (binascii.a2b_hex(digits[skip : len(digits) - (len(digits) - skip) % 2]) for skip in (0, 1))
    return "\n|\n".join(stretch for part in decoded for stretch in _legible(part))


Mask = NDArray[np.bool_]


def _then(first: Mask, distance: int, second: Mask) -> Mask:
    """Where `first` holds, and `second` holds that much further on."""
    return first[: len(second) - distance] & second[distance:]


def _base64_starts(codes: NDArray[np.uint8], digit: Mask) -> list[int]:
    """Where each run of base64's characters starts that has a capital after a small letter or a digit."""
    small, capital = digit | (codes - ord("a") < 26), codes - ord("A") < 26
    mixed = _then(small, 1, capital).nonzero()[0]
    if not len(mixed):
        return []
    member = small | capital
    for sign in b"+/_-":
        member |= codes == sign
    starts = _then(~member, 1, member).nonzero()[0] + 1
    return starts[np.unique(starts.searchsorted(mixed, "right") - 1)].tolist()


def _hex_starts(codes: NDArray[np.uint8], digit: Mask) -> tuple[list[int], list[int]]:
    """Where six bytes or more start in hex: side by side, and with a space or a colon between them."""
    one = digit | ((codes | 0x20) - ord("a") < 6)
    two = _then(one, 1, one)
    four = _then(two, 2, two)
    solid = _then(~one, 1, _then(four, 4, _then(four, 4, four))).nonzero()[0] + 1
    # Logs are full of UUIDs, and the twelve digits that end one are no text.
    in_uuid = (codes.take(solid[:, None] - (1, 6, 11, 16), mode="clip") == ord("-")).all(axis=1) & ~one[solid + 12]
    spaced_pair = _then(two, 2, (codes == ord(" ")) | (codes == ord(":")))
    two_pairs = _then(spaced_pair, 3, spaced_pair)
    spaced = _then(_then(two_pairs, 6, two_pairs), 12, _then(spaced_pair, 3, two))
    return solid[~in_uuid].tolist(), spaced.nonzero()[0].tolist()


def _runs(data: bytes, starts: list[int], pattern: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
    end = 0
    for start in starts:
        if start >= end and (run := pattern.match(data, start)):
            end = run.end()
            yield run


def blobs(data: bytes) -> Iterator[tuple[int, int, str, str]]:
    """Start, end, encoding and content of each base64 or hex run that holds text."""
    if len(data) < 1000 and not _ANY_SHAPE.search(data):
        return  # On a short text, the arrays would cost more than all the rest of a search.
    # The margins give every run an edge, and every shape its length.
    data = b"".join((b".", data, b"." * 17))
    codes = np.frombuffer(data, np.uint8)
    digit = codes - ord("0") < 10  # Lower codes wrap round to high ones.
    for run in _runs(data, _base64_starts(codes, digit), _BASE64):
        if content := (_from_short_base64 if len(run[0]) < 40 else _from_base64)(run[0]):
            yield run.start() - 1, run.end() - 1, "base64", content
    for starts, pattern in zip(_hex_starts(codes, digit), (_HEX, _SPACED_HEX), strict=True):
        for run in _runs(data, starts, pattern):
            if content := _from_hex(run[0]):
                yield run.start() - 1, run.end() - 1, "hex", content
