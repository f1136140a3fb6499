"""Compressed streams: gzip, deflate, bzip2, xz, Zstandard, LZ4, Snappy, Brotli. What they hold is read as a file.

Each frame is followed to its end, and each byte after it has to belong to another. The libraries' own file classes stop
in silence at a damaged second frame.
"""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import PurePosixPath
from typing import IO, Any

from unlearn_audit.stores.formats.entry import MAX_WHOLE, Entry
from unlearn_audit.stores.formats.heads import HEAD_SIZE, Head, has_suffix, is_text
from unlearn_audit.stores.formats.text import BLOCK, read_bytes, to_text
from unlearn_audit.stores.formats.unpacking import Unpacked
from unlearn_audit.stores.places import CannotRead, Items

Blocks = Callable[[IO[bytes]], Iterator[bytes]]

_LARGEST_WINDOW_BITS = 29
_NO_HEADER = -zlib.MAX_WBITS
_SKIPPABLE = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_SEEK_TABLE = b"\x5e"
_SNAPPY = b"\xff\x06\0\0sNaPpY"
_GZIP = b"\x1f\x8b\x08"
GIT_OBJECT = re.compile(rb"(blob|tree|commit|tag) (\d+)\0")
_CUT_SHORT = "it is cut short"


def _exactly(stream: IO[bytes], size: int) -> bytes:
    if size > MAX_WHOLE:
        raise CannotRead("it is damaged, or has a block that is over the limit")
    data = stream.read(size)
    if len(data) < size:
        raise CannotRead(_CUT_SHORT)
    return data


def _zstandard() -> Any:
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: _LARGEST_WINDOW_BITS})


def _lz4() -> Any:
    from lz4.frame import LZ4FrameDecompressor

    return LZ4FrameDecompressor()


def _frame(stream: IO[bytes], unpacker: Any) -> Iterator[bytes]:
    while not unpacker.eof:
        hungry = unpacker.needs_input
        data = stream.read(2**14) if hungry else b""
        block = unpacker.decompress(data, BLOCK)
        if hungry and not (data or block or unpacker.eof):
            raise CannotRead(_CUT_SHORT)
        yield block
    stream.seek(-len(unpacker.unused_data or b""), io.SEEK_CUR)


def _frames(new_unpacker: Callable[[], Any], stream: IO[bytes]) -> Iterator[bytes]:
    while start := stream.read(4):
        if _SKIPPABLE.match(start):
            skipped = _exactly(stream, int.from_bytes(_exactly(stream, 4), "little"))
            # Sizes and offsets of frames, as pzstd and the seekable format write them, hold nothing.
            if len(skipped) > 4 and not start.startswith(_SEEK_TABLE):
                yield b"\n" + skipped + b"\n"
        elif start.strip(b"\0"):  # Tapes and xz pad with zeros.
            stream.seek(-len(start), io.SEEK_CUR)
            yield from _frame(stream, new_unpacker())


def _gzip(stream: IO[bytes]) -> Iterator[bytes]:
    with gzip.open(stream) as unpacked:
        yield from iter(partial(unpacked.read1, BLOCK), b"")


def inflated(stream: IO[bytes], bits: int = zlib.MAX_WBITS) -> Iterator[bytes]:
    """One zlib stream. It leaves `stream` at its end."""
    unpacker = zlib.decompressobj(bits)
    while not unpacker.eof:
        data = unpacker.unconsumed_tail or stream.read(2**14)
        block = unpacker.decompress(data, BLOCK)
        if not (data or block or unpacker.eof):
            raise CannotRead(_CUT_SHORT)
        yield block
    stream.seek(-len(unpacker.unused_data), io.SEEK_CUR)


def _zlib(stream: IO[bytes], bits: int = zlib.MAX_WBITS) -> Iterator[bytes]:
    while stream.read(1):
        stream.seek(-1, io.SEEK_CUR)
        yield from inflated(stream, bits)


def _brotli(stream: IO[bytes]) -> Iterator[bytes]:
    from brotli import Decompressor

    unpacker = Decompressor()
    while not unpacker.is_finished():
        data = stream.read(2**14) if unpacker.can_accept_more_data() else b""
        block = unpacker.process(data, output_buffer_limit=BLOCK)
        if not (data or block or unpacker.is_finished()):
            raise CannotRead(_CUT_SHORT)
        yield block
    if stream.read(1):
        raise CannotRead("data follows its end")


def _snappy_frames(stream: IO[bytes]) -> Iterator[bytes]:
    """A chunk at a time, since the library unpacks all that it is given. It checks each chunk's CRC."""
    from cramjam import snappy

    while header := stream.read(4):
        body = _exactly(stream, int.from_bytes(header[1:], "little"))
        if 0x80 <= header[0] < 0xFE:
            raise CannotRead("it has a chunk of an unknown kind")
        yield bytes(snappy.decompress(_SNAPPY + header + body))


def _snappy_block(data: bytes, size: int) -> bytes:
    from cramjam import snappy

    if snappy.decompress_raw_len(data) > size:
        raise CannotRead("it is damaged, or has a block that is over the limit")
    return bytes(snappy.decompress_raw(data))


def _lz4_block(data: bytes, size: int) -> bytes:
    from lz4.block import decompress

    return bytes(decompress(data, uncompressed_size=size))


def _hadoop(unpack: Callable[[bytes, int], bytes], stream: IO[bytes]) -> Iterator[bytes]:
    """Each block is its unpacked size, then pieces that each follow their packed size."""
    while header := stream.read(4):
        left = int.from_bytes(header)
        if len(header) < 4:
            raise CannotRead(_CUT_SHORT)
        while left > 0:
            piece = unpack(_exactly(stream, int.from_bytes(_exactly(stream, 4))), min(left, MAX_WHOLE))
            left -= len(piece)
            yield piece


def _bare_snappy(stream: IO[bytes]) -> Iterator[bytes]:
    yield _snappy_block(stream.read(MAX_WHOLE), MAX_WHOLE)


def zlib_start(head: bytes) -> bytes:
    """The first bytes unpacked, if it is a zlib stream. Two bytes of signature are too few to tell."""
    if len(head) < 8 or head[0] & 0x8F != 0x08 or int.from_bytes(head[:2]) % 31:
        return b""
    unpacker = zlib.decompressobj()
    try:
        start = unpacker.decompress(head, 4096)
    except zlib.error:
        return b""
    return start if unpacker.eof or len(start) == 4096 else b""


def _is_deflated_text(head: bytes) -> bool:
    """As PHP's `gzdeflate` and .NET's `DeflateStream` write it. With no signature, only what comes out can tell."""
    unpacker = zlib.decompressobj(_NO_HEADER)
    try:
        start = unpacker.decompress(head, HEAD_SIZE)
        codecs.utf_8_decode(start, "strict", False)
    except (zlib.error, UnicodeError):
        return False
    fills_it = (unpacker.eof and not unpacker.unused_data) or len(start) >= HEAD_SIZE // 2
    return fills_it and len(start) >= 8 and is_text(start)


_LZMA = partial(_frames, partial(lzma.LZMADecompressor, memlimit=2**_LARGEST_WINDOW_BITS))
_BY_SIGNATURE: dict[re.Pattern[bytes], Blocks] = {
    re.compile(_GZIP): _gzip,
    re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"): partial(_frames, bz2.BZ2Decompressor),
    re.compile(rb"\xfd7zXZ\0"): _LZMA,
    re.compile(rb"\x5d\0\0..(\xff{8}|.{5}\0{3})\0", re.S): _LZMA,  # The format before xz.
    re.compile(rb"\x28\xb5\x2f\xfd"): partial(_frames, _zstandard),
    re.compile(rb"\x04\x22\x4d\x18"): partial(_frames, _lz4),
    re.compile(_SNAPPY): _snappy_frames,
}


def _unpacking_of(name: str, head: Head) -> Blocks | None:
    for signature, blocks in _BY_SIGNATURE.items():
        if signature.match(head):
            return blocks
    if _SKIPPABLE.match(head):
        return partial(_frames, _lz4 if has_suffix(name, ".lz4") else _zstandard)
    # These have no signature. A block's size, in Hadoop's framing, starts with a zero.
    if has_suffix(name, ".snappy") and head and not head.startswith(b"PAR1"):
        return partial(_hadoop, _snappy_block) if head[0] == 0 else _bare_snappy
    if has_suffix(name, ".lz4") and head.startswith(b"\0"):
        return partial(_hadoop, _lz4_block)
    if start := zlib_start(head):
        return None if GIT_OBJECT.match(start) else _zlib
    if head.isascii() and head.is_text:
        return None
    if has_suffix(name, ".br") and not head.is_text:
        return _brotli
    return partial(_zlib, bits=_NO_HEADER) if _is_deflated_text(head) else None


def recognises(name: str, head: Head) -> bool:
    return _unpacking_of(name, head) is not None


def _gzip_labels(head: bytes) -> str:
    """The file's first name and a comment, which outlive a renaming."""
    flags = head[3]
    start = 12 + int.from_bytes(head[10:12], "little") if flags & 4 else 10
    return to_text(b" ".join(head[start:].split(b"\0", 2)[: (flags & 0x18).bit_count()]))


def _last_before_damage(blocks: Iterator[bytes], entry: Entry) -> bytes:
    last = b""
    with suppress(Exception):
        for block in blocks:
            entry.allowance.spend(len(block))
            last = (last + block)[-2 * BLOCK :]
    return last


def read(entry: Entry) -> Items:
    head = entry.head()
    unpack = _unpacking_of(entry.name, head)
    assert unpack

    def blocks() -> Iterator[bytes]:
        entry.stream.seek(0)
        return unpack(entry.stream)

    if head.startswith(_GZIP):
        yield entry.where.at("header", f"header {_gzip_labels(head)}").document()
    unpacked = Unpacked(blocks)
    try:
        yield from entry.read_member(unpacked.stream, PurePosixPath(entry.name).stem, entry.where)
    except Exception:
        if unpacked.failure:  # Readers take a megabyte at a time, so what came just before was not searched.
            yield from read_bytes([_last_before_damage(blocks(), entry)], entry.where)
        raise
    # A reader may stop short of the end, where the checksum and any further frames are.
    while block := unpacked.read(BLOCK):
        entry.allowance.spend(len(block))
