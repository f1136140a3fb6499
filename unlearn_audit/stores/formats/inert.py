"""Types that hold no records: programs, fonts and the like. They are cleared by type, and their raw bytes searched.

A type is verified by its own table of contents, so that data which was added after its end is not cleared with it.
"""

import io
import re
import struct
from collections.abc import Callable
from typing import IO
from zipfile import is_zipfile

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, has_suffix
from unlearn_audit.stores.formats.text import BLOCK, read_raw
from unlearn_audit.stores.places import CannotRead, Items

Measure = Callable[[IO[bytes]], int]
"""Where the file ends, by its own account."""

# libmagic's rules name each release's bytecode, and so miss the newest. Their port misses TrueType.
_BYTECODE = re.compile(rb".[\x0d-\x10]\r\n[\0\1\3]\0\0\0.{8}[\xe3c]", re.S)
_FONT = re.compile(rb"(\0\x01\0\0|OTTO|true)\0[\4-\x40].{6}[A-Za-z]{2}|ttcf\0[\1\2]\0\0", re.S)


def _end_of_elf(stream: IO[bytes]) -> int:
    from elftools.elf.elffile import ELFFile

    program = ELFFile(stream)
    ends = [program["e_shoff"] + program["e_shnum"] * program["e_shentsize"]]
    if not program["e_shnum"]:
        ends += [segment["p_offset"] + segment["p_filesz"] for segment in program.iter_segments()]
    ends += [part["sh_offset"] + part["sh_size"] for part in program.iter_sections() if part["sh_type"] != "SHT_NOBITS"]
    return int(max(ends))


def _end_of_windows_program(stream: IO[bytes]) -> int:
    from pefile import DIRECTORY_ENTRY, PE

    program = PE(data=stream.read(), fast_load=True)
    signature = program.OPTIONAL_HEADER.DATA_DIRECTORY[DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_SECURITY"]]
    ends = [section.PointerToRawData + section.SizeOfRawData for section in program.sections]
    return int(max(signature.VirtualAddress + signature.Size, *ends))


def _end_of_font(stream: IO[bytes]) -> int:
    from fontTools.ttLib import TTCollection, TTFont

    start = stream.read(12)
    stream.seek(0)
    if start.startswith(b"wOF"):
        return int.from_bytes(start[8:])
    fonts = TTCollection(stream, lazy=True).fonts if start.startswith(b"ttcf") else [TTFont(stream, lazy=True)]
    return int(max(table.offset + table.length for font in fonts for table in font.reader.tables.values()))


def _end_of_catalogue(stream: IO[bytes]) -> int:
    data = stream.read()
    order = "<" if data.startswith(b"\xde") else ">"
    count, *tables = struct.unpack_from(f"{order}3I", data, 8)
    entries = (entry for at in tables for entry in struct.iter_unpack(f"{order}2I", data[at : at + 8 * count]))
    return int(max((length + offset for length, offset in entries), default=28))


def _end_of_bytecode(stream: IO[bytes]) -> int:
    """Python's loader is not safe on damaged data. But code ends with a table of bytes, or a reference to one."""
    data = stream.read()
    if re.fullmatch(rb"r...\0", data[-5:], re.S):
        return len(data)
    tables = re.finditer(rb"[s\xf3](?=(...\0))", data, re.S)
    return len(data) if any(table.end(1) + int.from_bytes(table[1], "little") == len(data) for table in tables) else 0


def _end_of_profile(stream: IO[bytes]) -> int:
    return int.from_bytes(stream.read(4))


_TYPES: list[tuple[str, str, Measure | None]] = [
    (r"application/x-(sharedlib|executable|pie-executable|object)", "program", _end_of_elf),
    (r"application/vnd\.microsoft\.portable-executable", "program", _end_of_windows_program),
    (r"application/(x-mach-binary|wasm)", "program", None),
    (r"application/x-bytecode\.python", "bytecode", _end_of_bytecode),
    (r"application/x-java-applet", "bytecode", None),
    (r"font/(sfnt|ttf|otf|woff2?|collection)|application/vnd\.ms-opentype", "font", _end_of_font),
    (r"application/vnd\.ms-fontobject", "font", None),
    (r"application/x-gettext-translation", "message catalogue", _end_of_catalogue),
    (r"application/vnd\.iccprofile", "colour profile", _end_of_profile),
    (r"application/x-terminfo2?", "terminal description", None),
]


def _type_of(name: str, head: Head) -> tuple[str, Measure | None] | None:
    if head.is_text:
        return None
    if has_suffix(name, ".pyc") and _BYTECODE.match(head):
        return "bytecode", _end_of_bytecode
    if _FONT.match(head):
        return "font", _end_of_font
    if re.match(rb"TZif[\x002-4]\0{15}", head):
        return "time zone", None
    # An `ar` archive may hold anything. One that opens with a table of symbols is a static library.
    if head.startswith((b"!<arch>\n/   ", b"!<arch>\n/SYM64/")):
        return "program", None
    return next(((kind, measure) for mime, kind, measure in _TYPES if re.fullmatch(mime, head.mime)), None)


def recognises(name: str, head: Head) -> bool:
    return _type_of(name, head) is not None


def _has_more(stream: IO[bytes], measure: Measure | None) -> bool:
    if measure is None:
        return is_zipfile(stream)
    end = measure(stream)
    if end > stream.seek(0, io.SEEK_END):
        raise CannotRead("it is cut short")
    stream.seek(end)
    return any(block.strip(b"\0") for block in iter(lambda: stream.read(BLOCK), b""))


def read(entry: Entry) -> Items:
    found = _type_of(entry.name, entry.head())
    assert found
    kind, measure = found
    if _has_more(entry.random_access(), measure):
        raise CannotRead(f"data of no known format follows the end of the {kind}")
    entry.stream.seek(0)
    yield from read_raw(entry)
    yield Cleared(kind=kind)
