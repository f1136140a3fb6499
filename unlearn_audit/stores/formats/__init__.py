"""Reads a file of any format. Its first bytes decide which, and for text its name does."""

import io
import re
import zlib
from collections import Counter
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from unlearn_audit.stores.formats import archives, mail, markup, sqlite, tables, text
from unlearn_audit.stores.formats.entry import Allowance, Entry
from unlearn_audit.stores.formats.packed import from_pickle
from unlearn_audit.stores.places import Items, Where, as_residue
from unlearn_audit.stores.records import read_record

Reader = Callable[[Entry], Items]
_HEAD = 2**16


def _read_pdf(entry: Entry) -> Items:
    from unlearn_audit.stores.formats.pdf import read_pdf

    return read_pdf(entry)


def _read_pickle(entry: Entry) -> Items:
    data = entry.whole()
    try:
        record = from_pickle(data)
    except (ValueError, LookupError, AttributeError):  # Only its first bytes looked like a pickle.
        return text.read_bytes([data], entry.where)
    # The raw bytes cover any pickles that follow the first.
    return chain(read_record(record, entry.where, entry.read_blob), as_residue(text.read_bytes([data], entry.where)))


def _closed(reason: str) -> Reader:
    """For a format whose contents cannot be searched. Its raw bytes may still show a name."""

    def read(entry: Entry) -> Items:
        yield entry.where.unreadable(reason)
        if entry.path and entry.path.stat().st_size > 16 * text.BLOCK:
            yield from text.read_bytes([entry.stream.read(text.BLOCK)], entry.where)
        else:
            yield from text.read_raw(entry)

    return read


_read_encrypted = _closed("it is encrypted")
_read_packed = _closed("it is compressed or encrypted in a way that cannot be opened; export it as text")
_read_media = _closed("it is a picture or a recording; check it yourself and move it out of the store")
_read_damaged = _closed("it is damaged or encrypted")

_BY_CONTENT: list[tuple[bytes, Reader]] = [
    (re.escape(sqlite.MAGIC), sqlite.read_sqlite),
    (rb"\x37\x7f\x06[\x82\x83]", sqlite.read_side_file),
    (rb"PK(\x03\x04|\x05\x06)", archives.read_zip),
    (rb"\x1f\x8b\x08", archives.read_gzip),
    (rb"BZh[1-9](1AY&SY|\x17rE8P)", archives.read_bzip2),
    (rb"\xfd7zXZ\0", archives.read_xz),
    (rb".{257}ustar(\x0000|  \0)", archives.read_tar),
    (rb"\s*%PDF-", _read_pdf),
    (rb"\x80[\x04\x05]\x95|\x80[\x02\x03][]}(c]", _read_pickle),
    (rb"Salted__|U2FsdGVkX1|age-encryption\.org/|\$ANSIBLE_VAULT|\s*-----BEGIN (PGP MESSAGE|AGE ENC)", _read_encrypted),
    (rb"\xd0\xcf\x11\xe0.*" + "EncryptedPackage".encode("utf-16-le"), _read_encrypted),
    # 7-Zip, RAR, Zstandard, LZ4, compress, Snappy, cabinet
    (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|\x1f\x9d\x90|\xff\x06\0\0sNaPpY|MSCF\0", _read_packed),
    # Parquet, Avro, ORC, Arrow, pg_dump, DuckDB, Outlook, Redis
    (rb"PAR1\x15|Obj\x01|ORC[\0-\x1f]|ARROW1\0|PGDMP\x01|.{8}DUCK.\0|!BDN|REDIS00\d\d\xfa", _read_packed),
    (rb"\x89PNG\r|\xff\xd8\xff[\xdb\xe0-\xef]|GIF8[79]a|II\*\0\x08|MM\0\*|BM.{4}\0{4}.{2}\0\0", _read_media),
    (rb"RIFF.{4}(WEBP|WAVE|AVI )|\0\0..ftyp|ID3[\2-\4]|OggS\0|fLaC\0|\x1aE\xdf\xa3", _read_media),
    (rb"From \S+ [^\n]*\n[!-9;-~]+:", mail.read_mbox),
    (
        rb"(?i:(?=[!-9;-~]+:)(?:[^\r\n]+\r?\n){0,200}?(mime-version|message-id|content-transfer-encoding):)",
        mail.read_what_looks_like_email,
    ),
]
_SIGNATURES = [(re.compile(signature, re.S), reader) for signature, reader in _BY_CONTENT]
_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv"], tables.read_csv),
    **dict.fromkeys([".jsonl", ".ndjson"], tables.read_json_lines),
    **dict.fromkeys([".html", ".htm", ".xhtml", ".xml", ".svg"], markup.read_markup),
    ".json": tables.read_json,
    ".eml": mail.read_email,
}
# A file with such a name and other first bytes is not what it says.
_NEEDS_SIGNATURE = {".zip", ".gz", ".tgz", ".bz2", ".xz", ".pdf", ".docx", ".xlsx", ".pptx", ".sqlite", ".sqlite3"}
_CONTROL_BYTE = re.compile(rb"[\0-\x06\x0e-\x19]")


def _is_zlib(head: bytes) -> bool:
    """Two bytes of signature are too few, so it has to unpack as well."""
    unpacker = zlib.decompressobj()
    try:
        return head.startswith(b"x") and (len(unpacker.decompress(head, 4096)) == 4096 or unpacker.eof)
    except zlib.error:
        return False


def _is_noise(head: bytes) -> bool:
    """A short vector of floats does not compress either, but has a few very common bytes."""
    incompressible = len(head) >= 256 and len(zlib.compress(head, 1)) > 0.98 * len(head)
    return incompressible and max(Counter(head).values()) < len(head) / 25


def _reader_for(entry: Entry, head: bytes) -> Reader:
    for signature, reader in _SIGNATURES:
        if signature.match(head):
            return reader
    if head and entry.suffix in _NEEDS_SIGNATURE:
        return _read_damaged
    binary = b"\0" in head or len(_CONTROL_BYTE.findall(head)) > len(head) / 50
    if _is_zlib(head) or (binary and _is_noise(head)):
        return _read_packed
    if binary and not head.startswith(tuple(text.WIDE_MARKS)):
        return text.read_raw
    if entry.suffix not in _BY_SUFFIX and re.match(rb"\s*<(!doctype html|html|\?xml)", head, re.I):
        return markup.read_markup
    if not entry.name and head.startswith((b"{", b"[")):
        return tables.read_json
    return _BY_SUFFIX.get(entry.suffix, text.read_text)


def read_entry(entry: Entry) -> Items:
    head = entry.stream.read(_HEAD)
    entry.stream.seek(0)
    yield from _reader_for(entry, head)(entry)


def read_file(path: Path, where: Where, encoding: str | None = None, reader: Reader = read_entry) -> Items:
    with path.open("rb") as stream:
        allowance = Allowance.for_size(path.stat().st_size)
        yield from reader(Entry(stream, path.name, where, allowance, read_entry, encoding, path))


def read_blob(data: bytes, where: Where) -> Items:
    entry = Entry(io.BytesIO(data), "", where, Allowance.for_size(len(data)), read_entry)
    return where.guard(read_entry(entry), "a blob in it is damaged")
