import bz2
import gzip
import io
import json
import lzma
import os
import pickle
import random
import socket
import zlib
from array import array
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.stores import builders as build
from tests.stores.people import EMAIL, KEPT_NAME, NAME, fields, found, places, search
from unlearn_audit.stores.formats import entry, text
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.places import is_generic

LINE = f"Call {NAME} today."
NOISE = random.Random(0).randbytes(5000)


def search_files(folder, files, **keys):
    return search("files", source=build.write_files(folder, files), **keys)


def edited_pdf(edit):
    from pypdf import PdfWriter

    writer = PdfWriter(clone_from=io.BytesIO(build.pdf_bytes("<p>Nothing here</p>")))
    edit(writer)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def annotate(writer):
    from pypdf.annotations import Text

    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text=LINE))


HOLDS_THE_NAME = {
    "utf8.txt": lambda: LINE,
    "cp1252.txt": lambda: LINE.encode("cp1252"),
    "utf16.txt": lambda: LINE.encode("utf-16"),
    "utf32.txt": lambda: LINE.encode("utf-32"),
    "no-mark.txt": lambda: LINE.encode("utf-16-be"),
    "stray-byte.log": lambda: b"caf\xe9\n" + LINE.encode(),
    "mixed.log": lambda: "café\n".encode() + LINE.encode("cp1252"),
    "columns.csv": lambda: "id;a;b\n1;Zofia;Müller\n",
    "columns-apart.csv": lambda: "given_name,id,family_name\nZofia,1,Müller\n",
    "no-header.csv": lambda: "Zofia,Müller\nAl,Bo\n",
    "utf16.tsv": lambda: "a\tb\r\nZofia\tMüller\r\n".encode("utf-16"),
    "old-mac.csv": lambda: "a,b\rZofia,Müller\r",
    "extra-cells.csv": lambda: f"a\n1,2,{NAME}\n",
    "open-quote.csv": lambda: f'a,b\n"1,2\n{NAME},3\n',
    "huge-cell.csv": lambda: f'a,b\n1,"{"word " * 40000}{NAME}"\n',
    "keys.json": lambda: json.dumps([{"fn": "Zofia", "ln": "Müller"}]),
    "as-key.json": lambda: json.dumps({NAME: {}}),
    "as-key-of-null.json": lambda: json.dumps({NAME: None}),
    "in-a-string.json": lambda: json.dumps({"body": json.dumps({"x": "Zofia", "y": "Müller"})}),
    "repeated-key.json": lambda: f'{{"a": "{NAME}", "a": 1}}',
    "repeated-key.jsonl": lambda: f'{{"a": "{NAME}", "a": 1}}',
    "cut-short.json": lambda: json.dumps([{"a": 1}, {"b": LINE}])[:-4],
    "deep.json": lambda: "[" * 5000 + json.dumps(NAME) + "]" * 5000,
    "deep.jsonl": lambda: "[" * 5000 + json.dumps(NAME) + "]" * 5000,
    "surrogate.jsonl": lambda: json.dumps({"a": f"\ud800 {NAME}"}),
    "inline.html": lambda: "<p><b>Z</b>ofia&nbsp;M&uuml;ller</p>",
    "cells.html": lambda: '<tr><td class="a">Zofia</td>\n   <td class="b">Müller</td></tr>',
    "attribute.html": lambda: f'<img alt="{NAME}">',
    "comment.html": lambda: f"<!-- {NAME} -->",
    "unclosed.html": lambda: f'<p>Hello</p><a title="{NAME}',
    "script.html": lambda: f'<script>let who = "{NAME}"',
    "elements.xml": lambda: "<c><x>Zofia</x><y><![CDATA[Müller]]></y></c>",
    "body.eml": lambda: build.email_bytes(LINE),
    "html.eml": lambda: build.email_bytes("Zofia <i>Mü</i>ller", subtype="html"),
    "sender.eml": lambda: build.email_bytes("Hello", sender=f"{NAME} <a@example.com>"),
    "raw-header.eml": lambda: f"From: {NAME} <a@example.com>\n\nHello",
    "maildir-entry": lambda: build.email_bytes("Hello", attachments={"a.docx": build.docx_bytes([LINE])}),
    "attachment-name.eml": lambda: build.email_bytes("Hello", attachments={f"{NAME}.txt": ""}),
    "page.pdf": lambda: build.pdf_bytes(f"<p>{LINE}</p>"),
    "owner-password.pdf": lambda: build.pdf_bytes(f"<p>{LINE}</p>", password=""),
    "title.pdf": lambda: build.pdf_bytes(f"<title>{NAME}</title><p>Hello</p>"),
    "note.pdf": lambda: edited_pdf(annotate),
    "attachment.pdf": lambda: edited_pdf(lambda writer: writer.add_attachment("a.gz", gzip.compress(LINE.encode()))),
    "runs.docx": lambda: build.docx_bytes(["Zo", "fia M", "üller"]),
    "comment.docx": lambda: build.docx_bytes(["Hello"], comment=LINE),
    "header.docx": lambda: build.docx_bytes(["Hello"], header=LINE),
    "hidden.xlsx": lambda: build.xlsx_bytes({"Old": [["a", "b"], ["Zofia", "Müller"]]}, hidden=["Old"]),
    "comment.xlsx": lambda: build.xlsx_bytes({}, comment=LINE),
    "sheet-name.xlsx": lambda: build.xlsx_bytes({NAME: []}),
    "spans.odt": lambda: build.zip_bytes(
        {"mimetype": "", "content.xml": "<text:p>Zo<text:span>fia</text:span><text:s/>Müller</text:p>"}
    ),
    "nested.zip": lambda: build.zip_bytes({"a.tgz": build.tar_bytes({"b.zip": build.zip_bytes({"c": LINE})}, "gz")}),
    "member-name.tar": lambda: build.tar_bytes({"zofia_mueller/a.txt": ""}),
    "rows.csv.bz2": lambda: bz2.compress("a,b\nZofia,Müller".encode()),
    "log.deflate": lambda: zlib.compress(LINE.encode() * 3),
    "log.xz": lambda: lzma.compress(LINE.encode()),
    "two-streams.gz": lambda: gzip.compress(b"Hello\n") + gzip.compress(LINE.encode()),
    "misnamed.txt": lambda: build.zip_bytes({"a": LINE}),
    "cache.pkl": lambda: pickle.dumps({"x": "Zofia", "y": "Müller"}),
    "Zofia_Müller.txt": lambda: "",
    "zofia-muller/a.txt": lambda: "Hello",
}


@pytest.mark.parametrize("name", HOLDS_THE_NAME)
def test_the_name_is_found_and_not_printed(tmp_path, name):
    result = search_files(tmp_path, {name: HOLDS_THE_NAME[name]()})
    assert found(result) == {"name"}
    assert result.unreadable == ()
    assert not any("ofia" in place for place in places(result))


@pytest.mark.parametrize("data", [b"\0\1" * 50 + LINE.encode() + b"\0\xff", b"\0\1\0" + LINE.encode("utf-16-le")])
def test_unknown_binary_data_is_searched_and_stays_unreadable(tmp_path, data):
    result = search_files(tmp_path, {"a.bin": data})
    assert found(result) == {"name"}
    assert len(result.unreadable) == 1


def with_encrypted_flag(data):
    at = data.index(b"PK\1\2") + 8
    return data[:at] + b"\1" + data[at + 1 :]


def damaged_tar():
    data = bytearray(build.tar_bytes({"a": "Hello", "b": "Hello"}))
    data[1024:1200] = NOISE[:176]
    return bytes(data)


def nested(levels):
    return gzip.compress(nested(levels - 1)) if levels else LINE.encode()


def damaged_page():
    data = build.pdf_bytes(f"<p>{LINE}</p>")
    at = data.index(b"stream\n") + 7
    return data[:at] + NOISE[:40] + data[at + 40 :]


UNREADABLE = {
    "locked.pdf": (lambda: build.pdf_bytes(f"<p>{LINE}</p>", password="secret"), "encrypted"),
    "cut.pdf": (lambda: build.pdf_bytes(f"<p>{LINE}</p>")[:900], "damaged"),
    "page.pdf": (damaged_page, "damaged"),
    "pgp.eml": (lambda: build.email_bytes("-----BEGIN PGP MESSAGE-----\nabc"), "encrypted"),
    "locked.zip": (lambda: with_encrypted_flag(build.zip_bytes({"a": "Hello"})), "encrypted"),
    "cut.zip": (lambda: build.zip_bytes({"a": LINE})[:-30], "damaged"),
    "cut.gz": (lambda: gzip.compress(LINE.encode())[:-12], "damaged"),
    "header.tar": (damaged_tar, "damaged"),
    "deep.gz": (lambda: nested(entry.MAX_DEPTH + 1), "nested more than 8"),
    "wrong.xlsx": (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "damaged or encrypted"),
    "a.7z": (lambda: b"7z\xbc\xaf\x27\x1c\0\4", "damaged"),
    "a.zst": (lambda: b"\x28\xb5\x2f\xfd\0\0", "cut short"),
    "ciphertext.db": (lambda: NOISE, "encrypted"),
    "broken.sqlite": (lambda: b"SQLite format 3\0" + bytes(2000), "damaged"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_searched_is_listed_and_the_rest_is_read(tmp_path, name, capfd, caplog):
    make, reason = UNREADABLE[name]
    result = search_files(tmp_path, {name: make(), "z.txt": KEPT_NAME})
    [unreadable] = result.unreadable
    assert reason in unreadable.reason
    assert name in unreadable.locator
    assert result.control_found
    assert capfd.readouterr().err == ""


def test_nesting_up_to_the_limit_is_read(tmp_path):
    assert found(search_files(tmp_path, {"a.gz": nested(entry.MAX_DEPTH)})) == {"name"}


@pytest.mark.parametrize("pack", [lambda data: build.zip_bytes({"a": data}), lambda data: bz2.compress(data)])
def test_a_bomb_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(entry, "MIN_ALLOWANCE", 2**20)
    [unreadable] = search_files(tmp_path, {"bomb": gzip.compress(pack(b"a" * 2**22))}).unreadable
    assert "limit" in unreadable.reason


def test_members_too_large_to_buffer_are_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(entry, "_BUFFERED", 1000)
    files = {"a.txt": "word " * 60000, "b.json": json.dumps([{"a": "word " * 60000}, {"b": NAME}])}
    result = search_files(tmp_path, {"backup.tar.gz": build.tar_bytes(files, "gz")})
    assert places(result) == ["file backup.tar.gz, member 2 (name withheld), record 2"]
    assert result.unreadable == ()


def test_the_name_of_an_unreadable_file_is_searched_and_withheld(tmp_path):
    result = search_files(tmp_path, {f"{NAME}.7z": NOISE})
    assert found(result) == {"name"}
    assert result.unreadable[0].place == "file 1 (name withheld)"


def test_links_pipes_and_sockets_do_not_hang(tmp_path, monkeypatch):
    build.write_files(tmp_path, {"elsewhere/a.txt": LINE, os.fsdecode(b"store/\xff.txt"): "Hello"})
    monkeypatch.chdir(tmp_path / "store")
    for name, target in {"loop": ".", "linked": "../elsewhere", "itself": "itself"}.items():
        (tmp_path / "store" / name).symlink_to(target)
    os.mkfifo("pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
        result = search("files", source=tmp_path / "store")
    assert len(result.matches) == 1
    assert [item.locator for item in result.unreadable] == ["file itself", "file pipe", "file socket"]


def test_a_missing_folder_is_unreadable(tmp_path):
    result = search("files", source=tmp_path / "gone")
    assert "missing" in result.unreadable[0].reason
    assert not result.control_found


def test_a_named_encoding_applies_to_files_that_are_not_utf8(tmp_path):
    files = {"a.txt": "Łódź".encode("cp1250"), "b.txt": "Łódź"}
    store = FilesStore("s", build.write_files(tmp_path, files), encoding="cp1250")
    assert [document.text for document in store.read()] == ["Łódź", "Łódź"]


PEOPLE = [{"name": "Al Bo", "city": "Lyon"}, {"name": NAME, "born": "1984-03-14"}]
RECORDS = {
    "customers.csv": (f"name,city,born\nAl Bo,Lyon,\n{NAME},,1984-03-14\n", "row 3"),
    "customers.jsonl": ("\n".join(map(json.dumps, PEOPLE)), "line 2"),
    "customers.json": (json.dumps({"count": 2, "results": PEOPLE}), "record 2"),
    "users.json": (json.dumps({"u1": PEOPLE[0], "u2": PEOPLE[1]}), "record 2"),
    "customers.xlsx": (
        build.xlsx_bytes({"Data": [["name", "x"], ["Al Bo", "Lyon"], [NAME, date(1984, 3, 14)]]}),
        "sheet Data, row 3",
    ),
    "inbox.mbox": (
        b"\n".join(b"From a@example.com Mon\n" + build.email_bytes(json.dumps(person)) for person in PEOPLE),
        "message 2",
    ),
}


@pytest.mark.parametrize("name", RECORDS)
def test_a_document_is_one_record(tmp_path, name):
    content, place = RECORDS[name]
    [document] = search_files(tmp_path, {name: content}).matches
    assert fields(document) == {"name", "born"}
    assert document.place == f"file {name}, {place}"


def test_tools_are_given_records_only(tmp_path):
    store = FilesStore("s", build.write_files(tmp_path, {"a.csv": "name,no\nAl Bo,007\n"}))
    assert [document.text for document in store.read()] == ["name: Al Bo\nno: 007"]


@pytest.mark.parametrize("name", ["tickets/ticket_12.txt", "Customers-Export.csv.gz"])
def test_generic_names_show(name):
    assert is_generic(name)


@pytest.mark.parametrize("name", ["ticket_smith.txt", "1984-03-14.txt", "customer-4417", "王芳.txt", "a@b", "log\x1b"])
def test_other_names_do_not(name):
    assert not is_generic(name)


@given(st.integers(0, 9000), st.sampled_from([" ", "\n", "\n\n", "é", "x"]), st.integers(50, 5000))
def test_no_value_is_lost_on_the_edge_of_a_stretch(before, filler, block):
    value = "<" + "some words\n\n" * 33 + ">"
    whole = (filler * before)[:before] + value + filler * 5000
    pieces = list(text.stretches(whole[start : start + block] for start in range(0, len(whole), block)))
    line, piece = next((line, piece) for line, piece in pieces if value in piece)
    assert line + piece.partition("<")[0].count("\n") == 1 + whole.partition("<")[0].count("\n")
    assert max(len(piece) for _, piece in pieces) <= text.STRETCH


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.txt", lambda pad: f"{pad} {NAME} ".encode()),
        ("b.txt", lambda pad: f"{pad} {NAME} ".encode("utf-16")),
        ("a.bin", lambda pad: bytes(len(pad)) + NAME.encode("utf-16-le")),
        ("a.html", lambda pad: f'{pad}<td id="a">Zofia</td><td id="b">Müller</td>'.encode()),
        ("a.json", lambda pad: f'["{pad}", "{NAME}"]'.encode()),
        ("a.csv", lambda pad: f"a,b,c\r\n{pad},Zofia,Müller\r\n".encode()),
    ],
)
def test_no_value_is_lost_on_the_edge_of_a_block(tmp_path, monkeypatch, name, make):
    monkeypatch.setattr(text, "BLOCK", 32)
    for length in range(1, 70):
        assert found(search_files(tmp_path, {name: make("." * length)})) == {"name"}, length


def test_a_sqlite_file_is_read_by_row_in_a_folder_or_an_archive(tmp_path):
    database = build.sqlite_database(tmp_path / "crm.db", [("Al Bo", ""), (NAME, EMAIL)])
    result = search_files(tmp_path, {"old.zip": build.zip_bytes({"crm.db": database.read_bytes()})})
    row = "crm.db, table customers, row 2"
    assert [document.place for document in result.matches] == [f"file {row}", f"file old.zip, member {row}"]


def test_vectors_are_not_taken_for_ciphertext(tmp_path):
    chance = random.Random(0)
    vectors = {f"{n}.bin": array("f", (chance.gauss(0, 0.05) for _ in range(64 * n))).tobytes() for n in range(1, 25)}
    assert search_files(tmp_path, vectors).unreadable == ()


def test_a_note_below_a_pasted_message_is_searched(tmp_path):
    note = b"MIME-Version: 1.0\nContent-Transfer-Encoding: base64\n\nSGk=\n\n" + LINE.encode()
    assert [fields(document) for document in search_files(tmp_path, {"note.txt": note}).matches] == [{"name"}]


def test_a_large_member_does_not_start_its_archive_over(tmp_path, monkeypatch):
    monkeypatch.setattr(entry, "_BUFFERED", 2**18)
    rewinds, rewind = [], gzip._GzipReader._rewind
    monkeypatch.setattr(gzip._GzipReader, "_rewind", lambda self: rewinds.append(rewind(self)))
    files = {f"{number}.txt": "word " * 100_000 for number in range(6)}
    assert search_files(tmp_path, {"a.tgz": build.tar_bytes(files, "gz")}).unreadable == ()
    assert len(rewinds) <= 1
