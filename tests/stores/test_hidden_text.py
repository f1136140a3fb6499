"""Text that hides a value by its own syntax, and bytes that only pass for text or for a harmless type."""

import base64
import gzip
import io
import json
import py_compile
import quopri
import random
import shutil
import sqlite3
import struct
import uuid
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageFont

from tests.stores import builders as build
from tests.stores.papers import OTHER_NAME, search_file, sentences
from tests.stores.people import EMAIL, NAME, found

NOISE = random.Random(0).randbytes(400)


def pieces(name, email):
    text = " ".join(sentences(40, f"{name} at {email}", seed=8))
    return [text[at : at + 3] for at in range(0, len(text), 3)]


def openai_chunk(piece, stream="c1"):
    return {"id": stream, "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": {"content": piece}}]}


def events(chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


def folded(line, width=9):
    data = line.encode()
    return b"\r\n ".join(data[at : at + width] for at in range(0, len(data), width)) + b"\r\n"


def old_card(name, email):
    value = quopri.encodestring(f"{name}, {email}".encode()).decode()
    return f"BEGIN:VCARD\r\nVERSION:2.1\r\nNOTE;ENCODING=QUOTED-PRINTABLE:{value[:3]}=\r\n{value[3:]}\r\nEND:VCARD\r\n"


def in_base64(*texts):
    return "".join(base64.encodebytes(text.encode()).decode() for text in texts)


def mail(encoding, body):
    return f"Subject: Hello\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: {encoding}\n\n{body}"


def data_uri(name, email):
    packed = gzip.compress("".join(pieces(name, email)).encode())
    return f"[notes](data:application/gzip;base64,{base64.b64encode(packed).decode()})"


WRITERS = {
    "openai.sse": lambda *who: events(map(openai_chunk, pieces(*who))),
    "interleaved.log": lambda *who: events(
        chunk for piece in pieces(*who) for chunk in (openai_chunk(piece), openai_chunk("x", "c2"))
    ),
    "anthropic.txt": lambda *who: "".join(
        f"event: content_block_delta\ndata: {json.dumps({'index': 0, 'delta': {'text': piece}})}\n\n"
        for piece in pieces(*who)
    ),
    "ollama.jsonl": lambda *who: "\n".join(json.dumps({"response": piece, "done": False}) for piece in pieces(*who)),
    "chunks.json": lambda *who: json.dumps([openai_chunk(piece) for piece in pieces(*who)], indent=1),
    "debug.log": lambda *who: "".join(f"12:00 DEBUG got {openai_chunk(piece)}\n" for piece in pieces(*who)),
    "recorded.har": lambda *who: json.dumps({"entries": [{"text": events(map(openai_chunk, pieces(*who)))}]}),
    "body.log": lambda *who: f"12:00 INFO body={json.dumps(events(map(openai_chunk, pieces(*who))))} status=200\n",
    "repr.log": lambda *who: f"12:00 DEBUG received {events(map(openai_chunk, pieces(*who))).encode()!r}\n",
    "folded.vcf": lambda name, email: (
        b"BEGIN:VCARD\r\n" + folded(f"FN:{name}") + folded(f"EMAIL:{email}") + b"END:VCARD"
    ),
    "old.vcf": old_card,
    "folded.ics": lambda name, email: b"BEGIN:VCALENDAR\r\n" + folded(f'ATTENDEE;CN="{name}":mailto:{email}'),
    "people.ldif": lambda name, email: (
        b"dn: o=shop\n" + folded(f"cn:: {base64.b64encode(name.encode()).decode()}") + folded(f"mail: {email}")
    ),
    "return.vcf": lambda *who: old_card(*who).replace("=\r\n", "=\r"),
    "return.eml": lambda *who: mail("quoted-printable", f"Dear=\r {' at '.join(who)}\n"),
    "footer.eml": lambda *who: mail("base64", in_base64("Hello") + f"-- \nSent to {' at '.join(who)}\n"),
    "joined.eml": lambda *who: mail("base64", in_base64("Hello", f" {' at '.join(who)}")),
    "joined.ldif": lambda *who: "dn: o=shop\ncn:: " + "".join(in_base64("Hello", f" {' at '.join(who)}").split()),
    "joined.yaml": lambda *who: "note: !!binary " + "".join(in_base64("Hello", f" {' at '.join(who)}").split()),
    "comment.yaml": lambda name, email: f"# Ask {name}\nkey: |  # {email}\n  text\n",
    "comment.xml": lambda name, email: f'<?xml version="1.0"?><!-- {name} --><a><b c="1"/>{email}</a>',
    "notes.md": data_uri,
    "blob.sql": lambda *who: f"INSERT INTO a VALUES (1, X'{gzip.compress(' '.join(who).encode()).hex()}');",
}


@pytest.mark.parametrize("name", WRITERS)
def test_what_syntax_hides_is_found_and_its_twin_is_cleared(tmp_path, name):
    assert found(search_file(tmp_path, name, WRITERS[name](NAME, EMAIL))) == {"name", "email"}
    twin = search_file(tmp_path, name, WRITERS[name](OTHER_NAME, "hs@example.org"))
    assert (twin.matches, twin.unreadable) == ((), ())


def test_records_that_are_no_stream_are_not_run_together(tmp_path):
    lines = [json.dumps({"text": text}) for text in ("I met Zofia", " Müller makes yoghurt")]
    assert search_file(tmp_path, "a.jsonl", "\n".join(lines)).matches == ()


NOT_UNDERSTOOD = {
    "tidy records": b"".join(struct.pack("<I8sH", number, b"customer", 7) for number in range(500)),
    "protocol buffers": b"\x0a\x05Ingar\x12\x04Holm\x18\x2a",
    "after a head of text": b"A line of a log.\n" * 90_000 + NOISE,
    "token ids": np.arange(40_000, 41_000, dtype="<i4").tobytes(),
    "after floats": np.full(300_000, 0.25, "<f4").tobytes() + NOISE,
    "after UTF-16": "A line of a log.\n".encode("utf-16") + b"Another program adds a line.",
    "russian": "Клиент: Софья Мюллер".encode("cp1251"),
    "polish": "Klient: Michał Wałęsa".encode("cp1250"),
    "japanese": "顧客: 山田太郎".encode("shift_jis"),
}


@pytest.mark.parametrize("kind", NOT_UNDERSTOOD)
def test_what_no_reader_understood_is_unreadable_and_searched_to_its_end(tmp_path, kind):
    result = search_file(tmp_path, "a.dat", NOT_UNDERSTOOD[kind] + f"\n{EMAIL}\n".encode())
    assert (len(result.unreadable), found(result)) == (1, {"email"})


@pytest.mark.parametrize(
    "text",
    [
        b"one\n" + bytes(5000) + b"two\n",
        b"a\x01bc\x01def\n" * 3,
        "Café ‘2’".encode("cp1252"),
        ("顧客の注文を確認しました。" * 40).encode("utf-16"),
    ],
)
def test_holes_and_separators_leave_text_text(tmp_path, text):
    assert search_file(tmp_path, "a.log", text).unreadable == ()


def test_a_blob_is_cleared_only_as_a_vector_or_an_id(tmp_path):
    vector = np.random.default_rng(0).normal(0, 0.05, 384)
    blobs = [
        *(vector.astype(dtype).tobytes() for dtype in ("<f2", "<f4", "<f8")),
        uuid.UUID(int=7**40, version=4).bytes,
        NOISE,
    ]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE data (value)")
        connection.executemany("INSERT INTO data VALUES (?)", zip(blobs))
        connection.commit()
        result = search_file(tmp_path, "a.db", connection.serialize())
    assert result.cleared == {"array of floats": 3, "binary id or digest": 1}
    assert [unreadable.place[-5:] for unreadable in result.unreadable] == ["row 5"]


def bytecode(folder):
    (folder / "module.py").write_text("number = 1")
    return Path(py_compile.compile(str(folder / "module.py"))).read_bytes()


INERT = {
    "program": ("a", lambda _: Path(shutil.which("true")).read_bytes()),
    "font": ("a.ttf", lambda _: Path(ImageFont.truetype("DejaVuSansMono.ttf").path).read_bytes()),
    "bytecode": ("a.pyc", bytecode),
}


@pytest.mark.parametrize("kind", INERT)
def test_a_type_with_no_records_is_cleared_but_not_with_data_after_its_end(tmp_path, kind):
    name, make = INERT[kind]
    result = search_file(tmp_path / "store", name, make(tmp_path))
    assert (result.cleared, result.unreadable) == ({kind: 1}, ())
    extended = search_file(tmp_path / "store", name, make(tmp_path) + NOISE + f" {EMAIL} ".encode())
    assert (extended.cleared, len(extended.unreadable), found(extended)) == ({}, 1, {"email"})
    assert search_file(tmp_path / "store", name, NOISE).cleared == {}


def test_data_outside_the_members_of_a_zip_is_a_file_of_its_own(tmp_path):
    archive = build.zip_bytes({"a.txt": "Hello"})
    assert len(search_file(tmp_path, "a.zip", archive + NOISE).unreadable) == 1
    assert found(search_file(tmp_path, "a.zip", archive + gzip.compress(NAME.encode()))) == {"name"}
    assert found(search_file(tmp_path, "a.zip", build.zip_bytes({"a.txt": f"{NAME} " * 9}) + archive)) == {"name"}


def test_a_matlab_workspace_is_read(tmp_path):
    from scipy.io import savemat

    def workspace(name):
        variables = {"notes": np.array(sentences(200, name, seed=9), object), "weights": np.linspace(0, 1, 5000)}
        savemat(buffer := io.BytesIO(), variables, do_compression=True)
        return buffer.getvalue()

    assert found(search_file(tmp_path, "a.mat", workspace(NAME))) == {"name"}
    twin = search_file(tmp_path, "a.mat", workspace(OTHER_NAME))
    assert (twin.matches, twin.unreadable, twin.cleared) == ((), (), {"array of floats": 1})
