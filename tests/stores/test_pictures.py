"""Pictures and scans, read by the real Tesseract."""

import base64
import gzip
import json
import random

import pytest
from PIL import Image, ImageFilter

from tests.stores import builders as build
from tests.stores.papers import OTHER_NAME, logo, needs, saved, scan, search_file, sentences, word_file
from tests.stores.people import FORGET, NAME, found
from unlearn_audit.schema.stores import Document
from unlearn_audit.stores import ocr
from unlearn_audit.stores.ocr.misreadings import as_seen, doubts_in


@pytest.fixture(autouse=True)
def tesseract():
    needs("tesseract")


def encoded(page, form="PNG"):
    return base64.b64encode(saved(page, form)).decode()


def in_a_pdf(page):
    covered = '<div style="position: absolute; top: 0; width: 100%; height: 9cm; background: black"></div>'
    return build.pdf_bytes(f'<img width="500" src="data:image/png;base64,{encoded(page)}">{covered}{"Text. " * 400}')


HOLDERS = {
    "scan.jpg": lambda page: saved(page, "JPEG", quality=60),
    "sideways.png": lambda page: saved(page.rotate(90, expand=True)),
    "upside-down.webp": lambda page: saved(page.rotate(180), "WEBP"),
    "fax.tiff": lambda page: saved(
        logo().getchannel("A").convert("1"),
        "TIFF",
        save_all=True,
        append_images=[page.convert("1")],
        compression="group4",
    ),
    "scan.pdf": lambda page: saved(page, "PDF"),
    "covered.pdf": in_a_pdf,
    "letter.docx": lambda page: word_file(["See below."], saved(page)),
    "mail.eml": lambda page: build.email_bytes("See the scan.", attachments={"a.gif": saved(page, "GIF")}),
    "page.html": lambda page: f'<p>Hello</p><img src="data:image/png;base64,{encoded(page)}">',
    "chat.jsonl": lambda page: json.dumps({"role": "user", "image": encoded(page, "JPEG")}),
}


def doubts(result):
    return [document for document in result.matches if not document.legible]


@pytest.mark.stores
@pytest.mark.parametrize("name", HOLDERS)
def test_a_scan_is_read_wherever_it_is_and_its_twin_is_cleared(tmp_path, caplog, name):
    result = search_file(tmp_path, name, HOLDERS[name](scan(sentences(5, NAME, seed=1))))
    assert (found(result), doubts(result), result.unreadable) == ({"name"}, [], ())
    twin = search_file(tmp_path, name, HOLDERS[name](scan(sentences(5, OTHER_NAME, seed=1))))
    assert (twin.matches, twin.unreadable) == ((), ())
    assert not caplog.records


@pytest.mark.stores
@pytest.mark.parametrize(
    "spoil",
    [
        lambda page: page.filter(ImageFilter.GaussianBlur(5)),
        lambda page: page.reduce(6),
        lambda page: page.rotate(40, Image.Resampling.BICUBIC, expand=True, fillcolor="white"),
    ],
    ids=["blurred", "tiny", "slanted"],
)
def test_writing_too_poor_to_read_is_a_doubt(tmp_path, spoil):
    assert doubts(search_file(tmp_path, "a.png", saved(spoil(scan(sentences(3, NAME, seed=2))))))


@pytest.mark.stores
@pytest.mark.parametrize("size", range(8, 15, 2))
def test_a_name_in_small_print_never_comes_out_clean(tmp_path, size):
    assert search_file(tmp_path, "a.png", saved(scan(sentences(3, NAME, seed=size), size))).matches


@pytest.mark.parametrize(
    ("text", "near"),
    [
        ("Dear Zofia Miller,", True),
        ("2ofia Miiller", True),
        ("zml984@exarnple.org", True),
        ("Dear Sonia Keller", False),
    ],
)
def test_a_near_miss_in_a_scan_is_a_doubt(text, near):
    scanned = Document(text=f"Hello\n{text}\nGoodbye", scanned=True)
    assert [doubt.text for doubt in doubts_in([scanned, Document(text=text)], FORGET)] == [text] * near


@pytest.mark.parametrize(
    ("again", "alike"), [("GOYANGS|", True), ("G0YANGSI,", True), ("GOYANGSU", False), ("GOYANG", False)]
)
def test_two_readings_agree_if_they_differ_only_in_signs_that_look_alike(again, alike):
    assert (as_seen(again) == as_seen("GOYANGSI")) == alike


def test_a_logo_is_cleared_and_counted(tmp_path):
    result = search_file(tmp_path, "logo.png", saved(logo()))
    assert (result.matches, result.unreadable, result.cleared) == ((), (), {"picture with no writing": 1})


def test_without_tesseract_a_picture_is_unreadable(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(ocr, "_recent", {})
    [unreadable] = search_file(tmp_path, "logo.png", saved(logo())).unreadable
    assert "apt install tesseract-ocr" in unreadable.reason


BLANK = Image.new("RGB", (60, 60), "grey")


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_metadata_is_read(tmp_path, form):
    exif = Image.Exif()
    exif[0x013B] = NAME.encode()
    result = search_file(tmp_path, "photo", saved(BLANK, form, exif=exif))
    assert (found(result), result.unreadable) == ({"name"}, ())


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "ICO", "AVIF", "JPEG2000"])
def test_data_after_a_picture_is_a_file_of_its_own(tmp_path, form):
    picture = saved(BLANK, form)
    assert search_file(tmp_path, "a", picture).unreadable == ()
    assert found(search_file(tmp_path, "a", picture + gzip.compress(NAME.encode() + b" called" * 9))) == {"name"}
    [unreadable] = search_file(tmp_path, "a", picture + random.Random(0).randbytes(300)).unreadable
    assert unreadable.place.endswith("data after its end")
