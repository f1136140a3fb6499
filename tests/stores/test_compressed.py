import bz2
import gzip
import io
import lzma
import zlib

import brotli
import cramjam
import lz4.block
import lz4.frame
import py7zr
import pyarrow as pa
import pytest

from tests.stores import builders as build
from tests.stores.customers import as_lines, assert_clean, assert_holds_her, customers, reasons, searched
from tests.stores.people import NAME, found, places
from unlearn_audit.stores.formats import entry, sevenzip


def zstandard(data):
    return pa.compress(data, "zstd", asbytes=True)


def hadoop(pack):
    """Hadoop's BlockCompressorStream, which has no writer in Python."""

    def write(data):
        out = b""
        for block in (data[start : start + 2**16] for start in range(0, len(data), 2**16)):
            pieces = [bytes(pack(piece)) for piece in (block[:40000], block[40000:]) if piece]
            out += len(block).to_bytes(4) + b"".join(len(piece).to_bytes(4) + piece for piece in pieces)
        return out

    return write


def seven_zip(files, **options):
    with py7zr.SevenZipFile(buffer := io.BytesIO(), "w", **options) as archive:
        for name, data in files.items():
            archive.writestr(data, name)
    return buffer.getvalue()


STREAMS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "deflate": zlib.compress,
    "zst": zstandard,
    "lz4": lz4.frame.compress,
    "sz": lambda data: bytes(cramjam.snappy.compress(data)),
    "snappy": hadoop(cramjam.snappy.compress_raw),
    "hadoop.lz4": hadoop(lambda data: lz4.block.compress(data, store_size=False)),
}
PACKERS = STREAMS | {
    "raw": lambda data: zlib.compress(data, wbits=-15),
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE, preset=1),
    "br": lambda data: brotli.compress(data, quality=4),
    "bare.snappy": lambda data: bytes(cramjam.snappy.compress_raw(data)),
    "7z": lambda data: seven_zip({"empty": b"", "a.txt": b"Hello", "rows.jsonl": data, "b.txt": b"Bye"}),
}


def search_packed(folder, suffix, data):
    (folder / f"rows.jsonl.{suffix}".replace("jsonl.hadoop", "hadoop.jsonl")).write_bytes(data)
    return searched(folder)


@pytest.mark.stores
@pytest.mark.parametrize("suffix", PACKERS)
def test_finds_her_and_clears_the_twin(tmp_path, suffix):
    suffix, pack = suffix.removeprefix("bare."), PACKERS[suffix]
    rows, place = customers(suffix, planted=True, rows=7000)
    result = search_packed(tmp_path, suffix, pack(as_lines(rows)))
    assert_holds_her(result)
    assert places(result)[0].endswith(f"line {place + 1}")
    assert_clean(search_packed(tmp_path, suffix, pack(as_lines(customers(suffix, planted=False, rows=7000)[0]))))


FILLER = as_lines(customers(0, planted=False, rows=40)[0])


@pytest.mark.parametrize("suffix", STREAMS)
def test_frames_one_after_another(tmp_path, suffix):
    pack = STREAMS[suffix]
    result = search_packed(tmp_path, suffix, pack(FILLER) + pack(NAME.encode() + b"\n" + FILLER))
    assert (found(result), result.unreadable) == ({"name"}, ())


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"?????" + data[5:]], ids=["cut", "garbled"])
@pytest.mark.parametrize("suffix", STREAMS)
@pytest.mark.stores
def test_a_damaged_second_frame_is_unreadable_and_the_first_is_searched(tmp_path, suffix, damage):
    pack = STREAMS[suffix]
    result = search_packed(tmp_path, suffix, pack(FILLER + NAME.encode() + b"\n") + damage(pack(FILLER)))
    assert found(result) == {"name"}
    assert result.unreadable


def test_a_skippable_frame_is_searched(tmp_path):
    note = NAME.encode()
    skippable = b"\x50\x2a\x4d\x18" + len(note).to_bytes(4, "little") + note
    assert found(search_packed(tmp_path, "zst", skippable + zstandard(FILLER))) == {"name"}


def test_gzip_remembers_the_first_name_of_a_file(tmp_path):
    with gzip.GzipFile("zofia_mueller.txt", "wb", fileobj=(buffer := io.BytesIO())) as file:
        file.write(FILLER)
    assert found(search_packed(tmp_path, "gz", buffer.getvalue())) == {"name"}


@pytest.mark.parametrize("suffix", ["zst", "lz4", "7z"])
@pytest.mark.stores
def test_the_limit_on_expansion(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(entry, "MIN_ALLOWANCE", 2**10)
    monkeypatch.setattr(entry, "MAX_EXPANSION", 10)
    assert "more than the limit" in reasons(search_packed(tmp_path, suffix, PACKERS[suffix](b"a\n" * 2**19)))


@pytest.mark.parametrize("held", [0, 2**20])
@pytest.mark.stores
def test_7z_members_and_their_names(tmp_path, monkeypatch, held):
    monkeypatch.setattr(sevenzip, "_HELD", held)
    files = {"a.txt": FILLER, "zofia_mueller.txt": b"", "b.zip": build.zip_bytes({"c.txt": NAME})}
    result = search_packed(tmp_path, "7z", seven_zip(files))
    assert (len(result.matches), result.unreadable) == (2, ())


@pytest.mark.stores
def test_7z_that_cannot_be_read(tmp_path):
    assert "encrypted" in reasons(search_packed(tmp_path, "7z", seven_zip({"a": FILLER}, password="made-up")))
    stored = seven_zip({"a": FILLER}, filters=[{"id": py7zr.FILTER_COPY}])
    assert search_packed(tmp_path, "7z", stored.replace(b"parcel", b"pancel", 1)).unreadable


@pytest.mark.parametrize("suffix", ["raw", "lzma", "br"])
@pytest.mark.parametrize("spoil", [lambda data: data[:-9], lambda data: data + bytes(range(1, 99))])
def test_a_stream_with_no_checksum_is_still_followed_to_its_end(tmp_path, suffix, spoil):
    packed = PACKERS[suffix](as_lines(customers(suffix, planted=False, rows=40)[0]))
    assert search_packed(tmp_path, suffix, spoil(packed)).unreadable
