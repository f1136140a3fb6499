"""A small file of each format, with the subject's name near its start and her email near its end."""

import base64
import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import tempfile
import zlib
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import yaml

from benchmarks.fuzz.target import Files, files_in
from tests.stores import builders, papers
from tests.stores.people import EMAIL, KEPT_EMAIL, KEPT_NAME, NAME

_FILLER = papers.sentences(12, papers.OTHER_NAME, seed=1)
ROWS = [
    {"id": 1, "name": NAME, "note": "Asked for a refund."},
    *({"id": 2 + number, "name": KEPT_NAME, "note": line} for number, line in enumerate(_FILLER)),
    {"id": 20, "name": "Guest", "note": f"Write to {EMAIL} first."},
    {"id": 21, "name": KEPT_NAME, "note": KEPT_EMAIL},
]
LINES = [f"{row['name']} wrote: {row['note']}" for row in ROWS]
TEXT = "\n".join(LINES)
JSON_LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS).encode()


def _each(template: str) -> str:
    return "".join(template.format(**row) for row in ROWS)


def _table() -> Any:
    import pyarrow

    return pyarrow.Table.from_pylist(ROWS)


def _to_buffer(write: Callable[[io.BytesIO], object]) -> bytes:
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def _to_folder(write: Callable[[Path], object]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        return files_in(Path(folder))


def _to_file(write: Callable[[Path], object], name: str = "data") -> bytes:
    return _to_folder(lambda folder: write(folder / name))[name]


def _sqlite(path: Path, table: str = "TABLE notes (id, name, note)") -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA page_size = 512")
        connection.execute(f"CREATE {table}")
        connection.executemany("INSERT INTO notes (id, name, note) VALUES (:id, :name, :note)", ROWS)


def _cache(path: Path) -> None:
    """MessagePack is read only as a blob."""
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA page_size = 512")
        connection.execute("CREATE TABLE cache (value)")
        connection.execute("INSERT INTO cache VALUES (?)", [msgpack.packb(ROWS)])


def _full_text(module: str) -> bytes:
    """With no content, so that only the index holds her."""
    table = f"VIRTUAL TABLE notes USING {module}(name, note, content='')"
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("PRAGMA page_size = 512")
        with connection:
            connection.execute(f"CREATE {table}")
            connection.executemany("INSERT INTO notes (rowid, name, note) VALUES (:id, :name, :note)", ROWS)
        return connection.serialize()


def _columnar(module: str, function: str, **options: object) -> bytes:
    write = getattr(__import__(f"pyarrow.{module}", fromlist=[function]), function)
    return _to_buffer(lambda buffer: write(_table(), buffer, **options))


def _avro(buffer: io.BytesIO) -> None:
    import fastavro

    fields = [{"name": key, "type": "long" if key == "id" else "string"} for key in ROWS[0]]
    fastavro.writer(
        buffer, {"type": "record", "name": "note", "fields": fields}, ROWS, "deflate", sync_marker=b"s" * 16
    )


def _packed(suffix: str) -> bytes:
    from tests.stores.test_compressed import PACKERS

    return PACKERS[suffix](JSON_LINES)


def _hidden(name: str) -> bytes | str:
    from tests.stores.test_hidden_text import WRITERS

    return WRITERS[name](NAME, f"{_FILLER[0]} {EMAIL}")


def _weights(kind: str) -> bytes:
    from tests.stores import test_weights

    write = (test_weights.WRITERS | {"onnx": test_weights.write_onnx})[kind]
    return _to_file(lambda path: write(path, TEXT), f"model.{kind}")


def _word() -> bytes:
    return papers.word_file(LINES, header="Support")


def _workbook() -> bytes:
    return builders.xlsx_bytes({"notes": [list(ROWS[0]), *(list(row.values()) for row in ROWS)]}, comment="Check")


def _by_libreoffice(source: Callable[[], bytes], name: str, suffix: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        return papers.converted(Path(folder), {name: source()}, suffix)[Path(name).stem]


def _outlook() -> bytes:
    from msgforge import Message

    mail = Message(subject=NAME, text_body=TEXT, html_body=f"<p>{TEXT}</p>", to=[(EMAIL, NAME)])
    mail.attach_bytes("notes.txt", JSON_LINES)
    return mail.as_bytes()


def _picture(form: str) -> bytes:
    from PIL import Image

    exif = Image.Exif()
    exif.update({0x013B: EMAIL, 0x010E: f"Taken for {EMAIL}"})
    return papers.saved(Image.new("RGB", (24, 24), "grey"), form, exif=exif.tobytes(), comment=EMAIL)


def _duckdb(path: Path) -> None:
    import duckdb

    with duckdb.connect(path, config={"default_block_size": 16384}) as connection:
        connection.from_arrow(_table()).create("notes")


def _git(folder: Path, *, packed: bool) -> None:
    from tests.stores.test_git import Repository

    repository = Repository(folder, "--template=")
    for content in (JSON_LINES, JSON_LINES + b"{}\n", None):
        repository.commit({"notes.jsonl": content})
    if packed:
        repository.git("gc")


def _delta(folder: Path) -> None:
    import deltalake

    deltalake.write_deltalake(folder, _table())
    deltalake.DeltaTable(folder).delete("id < 21")
    deltalake.DeltaTable(folder).create_checkpoint()


def _iceberg(folder: Path) -> None:
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("fuzz", uri="sqlite:///:memory:", warehouse=folder.as_uri())
    catalog.create_namespace("shop")
    catalog.create_table("shop.notes", _table().schema, folder.as_uri()).append(_table())


def _lance(folder: Path) -> None:
    import lance

    lance.write_dataset(_table(), folder).delete("id in (1, 20)")


_PACKED = ("zst", "lz4", "sz", "snappy", "br", "raw", "lzma")
_HIDDEN = ("openai.sse", "debug.log", "recorded.har", "folded.vcf", "old.vcf", "folded.ics", "people.ldif")
_MATRIX = np.array([[row["name"], row["note"]] for row in ROWS])

QUICK: dict[str, Callable[[], bytes | str]] = {
    "notes.txt": lambda: TEXT,
    "wide.txt": lambda: TEXT.encode("utf-16"),
    "notes.csv": lambda: "id,name,note\n" + _each('{id},{name},"{note}"\n'),
    "notes.jsonl": lambda: JSON_LINES,
    "notes.json": lambda: json.dumps({"total": len(ROWS), "notes": ROWS}, indent=1),
    "notes.yaml": lambda: yaml.safe_dump({"notes": ROWS}, allow_unicode=True),
    "notes.xml": lambda: '<?xml version="1.0"?><notes>' + _each('<n id="{id}" by="{name}">{note}</n>') + "</notes>",
    "notes.html": lambda: "<html><table>" + _each("<tr><td>{id}<td>{name}<td><b>{note}</b></tr>") + "</table></html>",
    "insert.sql": lambda: _each("INSERT INTO notes (id, name, note) VALUES ({id}, '{name}', '{note}');\n"),
    "copy.sql": lambda: "COPY notes (id, name, note) FROM stdin;\n" + _each("{id}\t{name}\t{note}\n") + "\\.\n",
    "notes.rtf": lambda: r"{\rtf1\ansi\ansicpg1252{\info{\title Notes}}" + _each(r"{{\b {name}}} {note}\par ") + "}",
    "notes.eml": lambda: builders.email_bytes(TEXT, sender=EMAIL),
    "notes.mbox": lambda: _each("From a@example.com Mon Jan  1 00:00:00 2024\nSubject: {name}\n\n{note}\n\n"),
    "inline.md": lambda: f"![notes](data:text/plain;base64,{base64.b64encode(JSON_LINES).decode()})",
    "notes.gz": lambda: gzip.compress(JSON_LINES, mtime=0),
    "notes.bz2": lambda: bz2.compress(JSON_LINES),
    "notes.xz": lambda: lzma.compress(JSON_LINES, preset=0),
    "notes.zlib": lambda: zlib.compress(JSON_LINES),
    "notes.tar": lambda: builders.tar_bytes({"a.txt": NAME, "notes.jsonl": JSON_LINES}),
    "notes.pickle": lambda: pickle.dumps(ROWS),
    "strings.npy": lambda: _to_buffer(lambda buffer: np.save(buffer, _MATRIX)),
    "objects.npy": lambda: _to_buffer(lambda buffer: np.save(buffer, np.array(ROWS, dtype=object))),
    "cache.sqlite": lambda: _to_file(_cache),
    "notes.sqlite": lambda: _to_file(_sqlite),
    "fts4.sqlite": partial(_full_text, "fts4"),
    "fts5.sqlite": partial(_full_text, "fts5"),
    "notes.avro": lambda: _to_buffer(_avro),
}
SLOW: dict[str, Callable[[], bytes | str]] = {
    **{f"notes.{suffix}": partial(_packed, suffix) for suffix in (*_PACKED, "7z")},
    **{name: partial(_hidden, name) for name in _HIDDEN},
    **{f"model.{kind}": partial(_weights, kind) for kind in ("safetensors", "torch", "gguf", "onnx")},
    **{f"letter.{kind}": partial(_by_libreoffice, _word, "a.docx", kind) for kind in ("odt", "doc", "rtf")},
    **{f"book.{kind}": partial(_by_libreoffice, _workbook, "a.xlsx", kind) for kind in ("ods", "xls")},
    **{f"picture.{kind}": partial(_picture, kind) for kind in ("png", "jpeg", "gif", "tiff", "webp")},
    "letter.docx": _word,
    "book.xlsx": _workbook,
    "letter.pdf": lambda: builders.pdf_bytes(f"<title>{NAME}</title>" + _each("<p>{name} wrote: {note}</p>")),
    "notes.msg": _outlook,
    "attached.eml": lambda: builders.email_bytes(NAME, attachments={"notes.gz": gzip.compress(JSON_LINES)}),
    "notes.zip": lambda: builders.zip_bytes({"a.txt": NAME, "notes.jsonl": JSON_LINES}),
    "notes.npz": lambda: _to_buffer(lambda buffer: np.savez_compressed(buffer, notes=_MATRIX, ids=np.arange(9))),
    "notes.joblib": lambda: _to_buffer(lambda buffer: __import__("joblib").dump([np.ones(9), ROWS, _MATRIX], buffer)),
    "notes.parquet": partial(_columnar, "parquet", "write_table", row_group_size=8),
    "notes.feather": partial(_columnar, "feather", "write_feather", compression="zstd", chunksize=8),
    "notes.orc": partial(_columnar, "orc", "write_table", compression="zlib"),
    "notes.duckdb": lambda: _to_file(_duckdb),
}
FOLDERS: dict[str, Callable[[], Files]] = {
    "git, loose": lambda: _to_folder(partial(_git, packed=False)),
    "git, packed": lambda: _to_folder(partial(_git, packed=True)),
    "Delta": lambda: _to_folder(_delta),
    "Iceberg": lambda: _to_folder(_iceberg),
    "Lance": lambda: _to_folder(_lance),
}
