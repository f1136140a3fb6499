"""Runs Tesseract through pipes, so that no picture and no word of it is written to disk."""

import io
import os
import shutil
import subprocess
from functools import cache
from typing import NamedTuple

from PIL.Image import Image

from unlearn_audit.stores.places import CannotRead

AS_LINES, AS_SCATTERED_WORDS = "6", "11"

_SECONDS = 300
_MOST_LANGUAGES = 5
_MISSING = "it is a picture, and reading it needs Tesseract: `apt install tesseract-ocr` or `brew install tesseract`"


class Word(NamedTuple):
    text: str
    confidence: float
    line: tuple[str, ...]
    box: tuple[slice, slice]
    """Its rows and columns."""


def program() -> str:
    if found := shutil.which("tesseract"):
        return found
    raise CannotRead(_MISSING)


def _run(*arguments: str, picture: bytes = b"") -> str:
    # Its threads slow it down when several run at once, as they do here.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(
            [program(), *arguments], input=picture, capture_output=True, env=environment, timeout=_SECONDS, check=True
        )
    except subprocess.SubprocessError as error:
        raise CannotRead(f"Tesseract failed on it ({type(error).__name__})") from None
    return done.stdout.decode(errors="replace")


@cache
def _languages() -> str:
    """Each takes time, so a system that has every pack gets English alone."""
    installed = [name for name in _run("--list-langs").splitlines()[1:] if name not in ("osd", "equ", "snum")]
    installed.sort(key=lambda name: name != "eng")
    return "+".join(installed if len(installed) <= _MOST_LANGUAGES else installed[:1])


def read_words(picture: Image, layout: str) -> list[Word]:
    picture.save(buffer := io.BytesIO(), "PPM")
    arguments = ("stdin", "stdout", "-l", _languages(), "--psm", layout, "--dpi", "300", "-c", "tessedit_create_tsv=1")
    words = []
    for row in _run(*arguments, picture=buffer.getvalue()).split("\n")[1:]:
        cells = row.split("\t", 11)
        if len(cells) == 12 and cells[11].strip():
            left, top, width, height = map(int, cells[6:10])
            box = (slice(top, top + height), slice(left, left + width))
            words.append(Word(cells[11].strip(), float(cells[10]), tuple(cells[2:5]), box))
    return words
