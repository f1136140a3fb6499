"""Tries one way of reading a picture after another, until no line of writing is left unread."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from unlearn_audit.stores.ocr import tesseract
from unlearn_audit.stores.ocr.misreadings import as_seen
from unlearn_audit.stores.ocr.tesseract import AS_LINES, AS_SCATTERED_WORDS, Word
from unlearn_audit.stores.ocr.writing import Mask, has_smudged_lines, holds_a_line, lines_of_writing
from unlearn_audit.stores.places import CannotRead

_MOST_PIXELS = 20_000_000
_LONGEST_SIDE = 30_000
_SMALL = 1_500_000
"""A picture of fewer pixels is likely from a screen, where letters are half the size that Tesseract reads best."""
_SURE = 70
_LOWEST_LINE = 7.5
"""In pixels. Of smaller writing Tesseract makes other words, and is sure of them."""
_ICON = 32
_MARGIN = 16


class _Way(NamedTuple):
    quarter_turns: int
    layout: str
    enlarged: bool = False


def in_grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # Converted as they are, values over 255 would all be white.
        values = np.nan_to_num(np.asarray(picture, np.float32))
        picture = Image.fromarray(((values - values.min()) * 255 / (np.ptp(values) or 1)).astype(np.uint8))
    grey = picture.convert("LA" if picture.has_transparency_data else "L")
    if grey.mode == "LA":
        shade, opacity = grey.split()
        # On a ground that its ink stands out from.
        shown = np.asarray(shade)[np.asarray(opacity) > 127]
        grey = Image.new("L", grey.size, 0 if shown.size and shown.min() > 160 else 255)
        grey.paste(shade, mask=opacity)
    excess = (grey.width * grey.height / _MOST_PIXELS) ** 0.5
    if excess > 1:
        grey = grey.resize((max(1, int(grey.width / excess)), max(1, int(grey.height / excess))))
    if max(grey.size) > _LONGEST_SIDE:
        raise CannotRead(f"it is a picture over the limit of {_LONGEST_SIDE:,} pixels a side")
    return ImageOps.autocontrast(grey)


def _without_grain(grey: Image.Image) -> Image.Image:
    """Tesseract takes every speck for a letter, and minutes over a page of them."""
    grain = np.median(np.abs(np.diff(np.asarray(grey, np.int16)[::4], axis=1)))
    return ImageOps.autocontrast(grey.filter(ImageFilter.GaussianBlur(min(2.5, grain / 16)))) if grain > 12 else grey


def _evenly_lit(grey: Image.Image) -> Image.Image:
    """Dark on light, whatever the ground: a shadow, a coloured banner, or a dark theme."""
    ground = np.asarray(grey.reduce(8).filter(ImageFilter.MedianFilter(9)).resize(grey.size), np.int16)
    ink = np.abs(np.asarray(grey, np.int16) - ground).astype(np.uint8)
    return ImageOps.invert(ImageOps.autocontrast(Image.fromarray(ink)))


def _read(grey: Image.Image, way: _Way) -> tuple[list[Word], int]:
    """The words, and how many times the picture was enlarged."""
    shown = grey.rotate(90 * way.quarter_turns, expand=True)
    if way.layout == AS_SCATTERED_WORDS:
        shown = _evenly_lit(shown)
    scale = (2 if grey.width * grey.height < _SMALL else 1) + way.enlarged
    if max(grey.size) * scale > _LONGEST_SIDE or grey.width * grey.height * scale**2 > 2 * _MOST_PIXELS:
        scale = 1
    shown = shown.resize((shown.width * scale, shown.height * scale), Image.Resampling.BICUBIC)
    ground = int(np.median(np.asarray(shown)[:, 0]))
    return tesseract.read_words(ImageOps.expand(shown, _MARGIN, ground), way.layout), scale


def _cover(word: Word, scale: int, *, with_room: bool) -> tuple[slice, slice]:
    """The room is for the marks, which are coarser than the letters."""
    rows, columns = word.box
    room = _height(word) // 2 + scale if with_room else 0

    def side(span: slice, extra: int) -> slice:
        return slice(max(0, span.start - _MARGIN - extra) // scale, max(0, span.stop - _MARGIN + extra) // scale)

    return side(rows, room), side(columns, room)


def _height(word: Word) -> int:
    return int(word.box[0].stop - word.box[0].start)


def _is_wordlike(word: Word) -> bool:
    return sum(map(str.isalnum, word.text)) >= 3


class _Progress:
    """What is marked as writing, across the picture and down it, and what of that has been read."""

    def __init__(self, grey: Image.Image) -> None:
        self._grey = grey
        self._marks = [lines_of_writing(grey), np.rot90(lines_of_writing(grey.rotate(90, expand=True)), -1)]
        self._read: Mask = np.zeros_like(self._marks[0])
        self._doubted: set[str] = set()
        self._passes: list[tuple[float, list[str]]] = []
        self.shares = dict.fromkeys(range(4), 0.0)
        """For each way up, the share of the words that Tesseract was sure of."""

    @property
    def runs_down(self) -> bool:
        return bool(self._marks[1].sum() > 2 * self._marks[0].sum())

    def is_left(self, quarter_turns: int) -> bool:
        return holds_a_line(np.rot90(self._marks[quarter_turns % 2] & ~self._read, quarter_turns % 2))

    def _is_sure(self, word: Word) -> bool:
        # Tesseract is seldom sure of an address or a number. But it does not make the same nonsense twice.
        seen = as_seen(word.text)
        return word.confidence >= _SURE or (len(seen) >= 5 and len(word.text) > 5 and seen in self._doubted)

    def read(self, way: _Way) -> None:
        words, scale = _read(self._grey, way)
        lines = [list(line) for _, line in groupby(words, key=lambda word: word.line)]
        large = [line for line in lines if max(map(_height, line)) >= _LOWEST_LINE * scale]
        sure = {id(word) for line in large for word in line if self._is_sure(word)}
        self._doubted.update(as_seen(word.text) for word in words if word.confidence >= 20)
        wordlike = [word for word in words if _is_wordlike(word)]
        share = sum(id(word) in sure for word in wordlike) / max(1, len(wordlike))
        self.shares[way.quarter_turns] = max(share, self.shares[way.quarter_turns])
        read, marks = (np.rot90(mask, way.quarter_turns) for mask in (self._read, self._marks[way.quarter_turns % 2]))
        for line in lines:
            if not any(word.confidence >= _SURE and _is_wordlike(word) for word in line):
                continue
            for word in line:
                if id(word) in sure:
                    read[_cover(word, scale, with_room=True)] = True
                elif len(word.text) > 5:
                    marks[_cover(word, scale, with_room=False)] = True
        likely = [line for line in lines if any(_is_wordlike(word) and word.confidence >= 30 for word in line)]
        self._passes.append((share, [" ".join(word.text for word in line) for line in likely]))

    def text(self) -> str:
        """The best reading, then what the others add."""
        passes = sorted(self._passes, key=lambda made: -made[0])
        best = passes[0][1]
        known = set(best)
        others = [line for share, lines in passes[1:] if share >= 0.3 for line in lines if line not in known]
        return "\n".join([*best, *dict.fromkeys(others)])


def _ways(progress: _Progress) -> Iterator[_Way]:
    first, *others = (1, 3, 0, 2) if progress.runs_down else (0, 2, 1, 3)
    yield _Way(first, AS_LINES)
    for turns in others:
        if progress.is_left(turns) and max(progress.shares.values()) < 0.6:
            yield _Way(turns, AS_LINES)
    best = max((first, *others), key=lambda turns: progress.shares[turns])
    if progress.is_left(best):
        yield _Way(best, AS_SCATTERED_WORDS)
    if progress.shares[best] < 0.5:
        return
    if progress.is_left(best):
        yield _Way(best, AS_LINES, enlarged=True)
    # A stamp or a note in the margin runs another way than the page.
    for turns in ((best + 1) % 4, (best + 3) % 4):
        if progress.is_left(turns):
            yield _Way(turns, AS_SCATTERED_WORDS)


def transcribe(grey: Image.Image) -> tuple[str, bool]:
    """The text, and whether that is all the writing that there is."""
    tesseract.program()
    if min(grey.size) < 5 or max(grey.size) <= _ICON or len(set(grey.getextrema())) == 1:
        return "", True
    progress = _Progress(_without_grain(grey))
    for way in _ways(progress):
        progress.read(way)
    unread = progress.is_left(0) or progress.is_left(1)
    if max(progress.shares.values()) < 0.5:
        unread = unread or has_smudged_lines(grey) or has_smudged_lines(grey.rotate(90, expand=True))
    return progress.text(), not unread
