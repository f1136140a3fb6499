"""Builds letters, scans and office files for tests."""

import io
import os
import random
import shutil
import subprocess

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.stores import builders as build
from tests.stores.people import KEPT_NAME, search

OTHER_NAME = "Henrik Sandoval"
_WORDS = "order parcel invoice refund delivery thanks account payment window garden request number".split()  # noqa: SIM905


def needs(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def search_file(folder, name, content):
    """Beside a file that is the store's control."""
    return search("files", source=build.write_files(folder, {name: content, "z.txt": KEPT_NAME}))


def sentences(count, planted, seed):
    """Filler, with one sentence about `planted` at a seeded place."""
    chance = random.Random(seed)
    lines = [" ".join(chance.choices(_WORDS, k=6)).capitalize() + "." for _ in range(count)]
    lines[chance.randrange(count)] = f"We wrote to {planted} today."
    return lines


def scan(lines, size=28):
    page = Image.new("RGB", (size * 32, size * (2 * len(lines) + 2)), "white")
    font = ImageFont.truetype("DejaVuSans.ttf", size)
    ImageDraw.Draw(page).multiline_text((size, size), "\n".join(lines), "black", font, spacing=size * 2 // 3)
    return page


def logo():
    picture = Image.new("RGBA", (240, 160))
    ImageDraw.Draw(picture).ellipse((50, 10, 190, 150), "navy")
    ImageDraw.Draw(picture).polygon([(85, 115), (120, 35), (155, 115)], "orange")
    return picture


def saved(picture, form="PNG", **options):
    picture.save(buffer := io.BytesIO(), form, **options)
    return buffer.getvalue()


def word_file(paragraphs, picture=None, header=None):
    """A paragraph that starts with a tag is taken for Word's own XML."""
    from docx import Document
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    document = Document()
    for text in paragraphs:
        paragraph = document.add_paragraph("" if text.startswith("<") else text)
        if text.startswith("<"):
            paragraph._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{text}</w:p>"))
    if picture:
        document.add_picture(io.BytesIO(picture))
    if header:
        document.sections[0].header.paragraphs[0].text = header
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def converted(folder, files, suffix):
    """Each file as LibreOffice saves it in another format, by its stem."""
    needs("soffice")
    build.write_files(folder, files)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", folder / suffix, *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {path.stem: path.read_bytes() for path in (folder / suffix).iterdir()}
