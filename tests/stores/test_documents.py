"""Documents that say more than they show: PDF revisions, tracked changes, RTF and Outlook messages."""

import io
import subprocess

import pytest
from pypdf import PdfWriter
from pypdf.annotations import Text
from pypdf.generic import NameObject

from tests.stores import builders as build
from tests.stores.papers import (
    OTHER_NAME,
    converted,
    logo,
    needs,
    saved,
    scan,
    search_file,
    sentences,
    word_file,
)
from tests.stores.people import NAME, found


def report(name, paragraphs=150):
    return build.pdf_bytes("".join(f"<p>{line}</p>" for line in sentences(paragraphs, name, seed=3)))


def written(writer):
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def page_of_the_letter(writer):
    return next(page for page in writer.pages if "We wrote" in page.extract_text())


def saved_over(data):
    writer = PdfWriter(io.BytesIO(data), incremental=True)
    page_of_the_letter(writer)["/Contents"].set_data(b"")
    return written(writer)


def content_dropped(data):
    writer = PdfWriter(clone_from=io.BytesIO(data))
    del page_of_the_letter(writer)[NameObject("/Contents")]
    return written(writer)


def note_dropped(data, name):
    writer = PdfWriter(clone_from=io.BytesIO(data))
    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text=f"Ask {name}"))
    del writer.pages[0][NameObject("/Annots")]
    return written(writer)


LEFT_OVER = {
    "revision 1 of 2, page ": lambda name: saved_over(report(name)),
    "unused object": lambda name: content_dropped(report(name)),
    "unused object ": lambda name: note_dropped(report(OTHER_NAME, 5), name),
}


@pytest.mark.stores
@pytest.mark.parametrize("place", LEFT_OVER)
def test_what_a_pdf_no_longer_shows_is_found_and_its_remedy_removes_it(tmp_path, place):
    needs("qpdf")
    twin = search_file(tmp_path, "report.pdf", LEFT_OVER[place](OTHER_NAME))
    assert (twin.matches, twin.unreadable) == ((), ())
    [document] = search_file(tmp_path, "report.pdf", LEFT_OVER[place](NAME)).matches
    assert document.place.startswith(f"file report.pdf, {place}")
    subprocess.run(document.remedy.split("`")[1].replace("FILE", "report.pdf").split(), cwd=tmp_path, check=False)
    (tmp_path / "NEW").replace(tmp_path / "report.pdf")
    mended = search_file(tmp_path, "report.pdf", (tmp_path / "report.pdf").read_bytes())
    assert (mended.matches, mended.unreadable) == ((), ())


def test_a_page_that_every_revision_shows_is_reported_once_as_live(tmp_path):
    writer = PdfWriter(io.BytesIO(report(NAME, 5)), incremental=True)
    writer.add_metadata({"/Title": "Report"})
    [document] = search_file(tmp_path, "report.pdf", written(writer)).matches
    assert (document.place, document.remedy) == ("file report.pdf, page 1", "")


def test_an_object_that_no_table_lists_is_read(tmp_path):
    data = report(OTHER_NAME, 5)
    at = data.rindex(b"startxref")
    stray = b"900 0 obj\n<</Contents <FEFF%s>>>\nendobj\n" % NAME.encode("utf-16-be").hex().encode()
    [document] = search_file(tmp_path, "report.pdf", data[:at] + stray + data[at:]).matches
    assert document.place.endswith("unused object 900")


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def changed(kept, old, new):
    by = 'w:author="Support" w:date="2024-01-02T03:04:00Z"'
    deleted = f'<w:del w:id="2" {by}><w:r><w:delText>{old}</w:delText></w:r></w:del>'
    return f'{run(f"We wrote to {kept}")}<w:ins w:id="1" {by}>{run(new)}</w:ins>{deleted}{run(" today.")}'


CHANGES = {
    "was": changed("Zofia ", "Müller", "Berg"),
    "is": changed("Zofia M", "ol", "üller"),
    "never": changed("Zofia ", "Aho", "Berg"),
}


def letters():
    filler = sentences(300, OTHER_NAME, seed=4)
    return {
        **{name: word_file([*filler, paragraph]) for name, paragraph in CHANGES.items()},
        "body": word_file(sentences(300, NAME, seed=5)),
        "header": word_file(filler, header=f"For {NAME}"),
        "picture": word_file(filler, saved(scan(sentences(2, NAME, seed=6)))),
        "clean": word_file(filler, saved(logo()), header=f"For {OTHER_NAME}"),
    }


def test_both_readings_of_a_word_file_are_searched(tmp_path):
    files = {name: word_file([paragraph]) for name, paragraph in CHANGES.items()}
    [was], [now] = (search_file(tmp_path, "a.docx", files[name]).matches for name in ("was", "is"))
    assert was.place.endswith("tracked changes") and "accept all" in was.remedy
    assert now.remedy == ""
    assert search_file(tmp_path, "a.docx", files["never"]).matches == ()


@pytest.mark.stores
@pytest.mark.parametrize("suffix", ["odt", "rtf", "doc", "pdf"])
def test_letters_as_libreoffice_saves_them(tmp_path, suffix):
    needs("tesseract")
    files = converted(tmp_path, {f"{name}.docx": data for name, data in letters().items()}, suffix)
    results = {name: search_file(tmp_path / name, f"a.{suffix}", data) for name, data in files.items()}
    seen = {name: "unreadable" if result.unreadable else found(result) for name, result in results.items()}
    expected = {name: set() if name in ("never", "clean") else {"name"} for name in letters()}
    if suffix == "doc":
        expected |= dict.fromkeys(["was", "is", "never"], "unreadable")
    if suffix == "pdf":  # It prints both wordings, run together.
        del seen["was"], seen["is"], expected["was"], expected["is"]
    assert seen == expected


@pytest.mark.stores
@pytest.mark.parametrize("suffix", ["ods", "xls"])
def test_tables_as_libreoffice_saves_them(tmp_path, suffix):
    rows = [["Surname", "Spend 2025", "Forename"], *([f"Berg{'e' * (n % 7)}", n, "Ada"] for n in range(2000))]
    tables = {
        "hers.xlsx": build.xlsx_bytes({"Data": [*rows[:777], ["Müller", 1, "Zofia"], *rows[777:]]}),
        "twin.xlsx": build.xlsx_bytes({"Data": [*rows, ["Aho", 1, "Zofia"], ["Müller", 1, "Bo"]]}),
    }
    files = converted(tmp_path, tables, suffix)
    hers, twin = (search_file(tmp_path / name, f"a.{suffix}", files[name]) for name in ("hers", "twin"))
    assert [document.place[-7:] for document in hers.matches] == ["row 778"]
    assert (twin.matches, twin.unreadable) == ((), ())


@pytest.mark.parametrize(
    "body",
    [
        r"Dear Zofia M\'fcl{\b ler}",
        r"Dear Zo{\*\bkmkstart a}fia M\u252?ller",
        r"Hello{\footnote Ask Zofia M\'fcller}",
        r"{\info{\author Zofia M\'fcller}}Hello",
        r"Hello}Zofia Müller {",
    ],
)
def test_rtf_is_read_in_every_part(tmp_path, body):
    result = search_file(tmp_path, "a.rtf", rf"{{\rtf1\ansi\ansicpg1252 {body}}}")
    assert (found(result), result.unreadable) == ({"name"}, ())


def message(name, where):
    from msgforge import Message

    def text(part):
        return "<br>".join(sentences(40, name if where == part else OTHER_NAME, seed=7))

    recipient = ("a@example.org", name if where == "recipient" else OTHER_NAME)
    formatted = text("formatted body").replace("ll", "<b>ll</b>")
    mail = Message(subject="Your order", text_body=text("body"), html_body=formatted, to=[recipient])
    mail.attach_bytes("notes.zip", build.zip_bytes({"a.txt": text("attachment")}))
    return mail.as_bytes()


@pytest.mark.parametrize("where", ["body", "formatted body", "recipient", "attachment"])
def test_an_outlook_message_is_read_in_every_part(tmp_path, where):
    assert found(search_file(tmp_path, "a.msg", message(NAME, where))) == {"name"}
    twin = search_file(tmp_path, "a.msg", message(OTHER_NAME, where))
    assert (twin.matches, twin.unreadable) == ((), ())
