"""Seeded ways to damage a file. Readers get a few seconds each, which is too little for a coverage-guided fuzzer."""

import io
import random
import re
import zipfile
from collections.abc import Callable
from typing import NamedTuple

_LONGEST_REPEAT = 60_000
_EXTREMES = (0, 1, 0x7F, 0x80, 0xFF, 0x7FFF, 0xFFFF, 2**28, 2**31 - 1, 2**31, 2**32 - 1, 2**40, 2**63 - 1, 2**64 - 1)
_NUMBERS = (b"0", b"-1", b"1e999", b"NaN", b"2147483648", b"9" * 12, b"9" * 20, b"9" * 5000)
_SYNTAX = (
    *(bytes([byte]) for byte in b"\"'\\{}[]()<>&%=,;:#*!|@$-/ \t\r\n\0\x1b\xff"),
    *(b"\xef\xbb\xbf", b"\xed\xa0\x80", b"\\ud800", b"\\u0000", b"&#x110000;", b"<!--", b"<![CDATA[", b"/*", b"&a *a"),
    *("\u00b2\u0663\u2028\u202e\u0130".encode(),),
)
_VALUES = (b"null", b"true", b"7", b"[]", b"{}", b'""', b'"x"', b"[null]", b"[[]]", b'[{"a": {}}]', b'{"a": null}')
_VALUE = re.compile(rb'(?<=: )(?:"(?:[^"\\]|\\.)*"|\[[^][]*\]|\{[^{}]*\}|[^\s,{}\[\]"][^\n,}\]]*)')


class Damaged(NamedTuple):
    data: bytes
    how: str
    plain: bytes
    """`data`; or, if one member of a ZIP file was damaged and the file packed again, all members."""


def _place(data: bytes, chance: random.Random) -> int:
    """Headers and footers say how to read the rest, so they get half of the damage."""
    near = min(int(chance.expovariate(1 / 40)), len(data))
    return chance.choice([near, len(data) - near, chance.randint(0, len(data)), chance.randint(0, len(data))])


def _splice(data: bytes, chance: random.Random, new: bytes, over: int) -> bytes:
    at = _place(data, chance)
    return data[:at] + new + data[at + over :]


def flip_a_bit(data: bytes, chance: random.Random) -> bytes:
    at = _place(data, chance)
    return data[:at] + bytes(byte ^ 1 << chance.randrange(8) for byte in data[at : at + 1]) + data[at + 1 :]


def write_an_extreme_length(data: bytes, chance: random.Random) -> bytes:
    width = chance.choice([1, 2, 4, 8])
    number = (chance.choice(_EXTREMES) % 256**width).to_bytes(width, chance.choice(["little", "big"]))
    return _splice(data, chance, number, width)


def insert_syntax(data: bytes, chance: random.Random) -> bytes:
    return _splice(data, chance, chance.choice(_SYNTAX) * chance.choice([1, 1, 1, 2, 20_000]), 0)


def repeat_a_stretch(data: bytes, chance: random.Random) -> bytes:
    """Long runs show a pattern that backtracks, and openings without their ends show recursion."""
    at = _place(data, chance)
    stretch = data[at : at + chance.choice([1, 2, 3, 5, 8, 13, 21, 34, 200])] or b" "
    return data[:at] + stretch * chance.choice([1, _LONGEST_REPEAT // len(stretch)]) + data[at:]


def _replace_one(pattern: re.Pattern[bytes], others: tuple[bytes, ...], data: bytes, chance: random.Random) -> bytes:
    if not (spans := [match.span() for match in pattern.finditer(data[:_LONGEST_REPEAT])]):
        return flip_a_bit(data, chance)
    start, end = chance.choice(spans)
    return data[:start] + chance.choice(others) + data[end:]


def change_a_number(data: bytes, chance: random.Random) -> bytes:
    return _replace_one(re.compile(rb"\d+"), _NUMBERS, data, chance)


def change_a_values_type(data: bytes, chance: random.Random) -> bytes:
    return _replace_one(_VALUE, _VALUES, data, chance)


def drop_a_stretch(data: bytes, chance: random.Random) -> bytes:
    return _splice(data, chance, b"", chance.choice([1, 2, 4, 16]))


def cut_short(data: bytes, chance: random.Random) -> bytes:
    return data[: _place(data, chance)]


MUTATIONS: tuple[Callable[[bytes, random.Random], bytes], ...] = (
    flip_a_bit,
    write_an_extreme_length,
    insert_syntax,
    repeat_a_stretch,
    change_a_number,
    change_a_values_type,
    drop_a_stretch,
    cut_short,
)


def damage(data: bytes, chance: random.Random) -> Damaged:
    if data.startswith(b"PK\3\4") and chance.random() < 0.6:
        return _damage_a_member(data, chance)
    chosen = chance.choices(MUTATIONS, k=chance.choice([1, 1, 1, 2]))
    for mutation in chosen:
        data = mutation(data, chance)
    return Damaged(data, " and ".join(mutation.__name__.replace("_", " ") for mutation in chosen), data)


def _damage_a_member(data: bytes, chance: random.Random) -> Damaged:
    """With right checksums, so that the reader of what is inside gets to see it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = chance.choice(sorted(members))
    members[name], how, _ = damage(members[name], chance)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for each, content in members.items():
            archive.writestr(zipfile.ZipInfo(each), content, zipfile.ZIP_DEFLATED)
    return Damaged(packed.getvalue(), f"{how}, in {name}", b"\n".join(members.values()))
