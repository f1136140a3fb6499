"""The readings of a text (as it is, unescaped, decoded), each with its way back to the original's offsets."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unlearn_audit.matching.decoding import blobs
from unlearn_audit.matching.folding import UMLAUT, plain, plain_run, squeeze, write_out
from unlearn_audit.matching.syntaxes import rewrites

Offsets = tuple[int, int]
Back = Callable[[int, int], Offsets]

MAX_LAYERS = 5
"""How many encodings, one inside the other, are undone."""

_NON_ASCII_CHARACTER = re.compile(r"[^\x00-\x7f]")
_IS_ALNUM = bytes(chr(code).isalnum() for code in range(256))


class _Rewrite:
    """Maps spans of `pattern.sub(replace, source)` back. Most texts match nothing, so the map is built on demand."""

    def __init__(self, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], source: str, back: Back):
        self._pattern, self._replace, self._source, self._back = pattern, replace, source, back

    @cached_property
    def _edits(self) -> list[tuple[int, int, int, int]]:
        edits, shift = [(0, 0, 0, 0)], 0
        for found in self._pattern.finditer(self._source):
            (start, end), length = found.span(), len(self._replace(found))
            if length != 1 or end - start != 1:
                edits.append((start + shift, start + shift + length, start, end))
                shift += length - (end - start)
        return edits

    def _origin(self, index: int) -> Offsets:
        _, new_end, start, end = self._edits[bisect_right(self._edits, index, key=lambda edit: edit[0]) - 1]
        return (start, end) if index < new_end else (end + index - new_end, end + index - new_end + 1)

    def __call__(self, start: int, end: int) -> Offsets:
        return self._back(self._origin(start)[0], self._origin(end - 1)[1])


class View:
    def __init__(self, source: str, back: Back, encoding: str | None) -> None:
        self.text = plain(source)
        self.lower = self.text.lower()
        self.skeleton = squeeze(self.text)
        self.encoding = encoding
        self.back = back if source.isascii() else _Rewrite(_NON_ASCII_CHARACTER, plain_run, source, back)
        self._places: NDArray[np.intp] | None = None

    def span(self, start: int, end: int) -> Offsets:
        """Where a stretch of the skeleton stands in `text`."""
        if self._places is None:
            # What is not ASCII in a plain text is a letter.
            data = self.text.replace("?", " ").encode("ascii", "replace").replace(b"?", b"a")
            self._places = np.frombuffer(data.translate(_IS_ALNUM), np.bool_).nonzero()[0]
        return self._places.item(start), self._places.item(end - 1) + 1

    def before(self, index: int, length: int) -> str:
        return self.text[max(0, index - length) : index]


def _same(start: int, end: int) -> Offsets:
    return start, end


def _whole_blob(span: Offsets, back: Back) -> Back:
    return lambda _start, _end: back(*span)


def views(text: str, back: Back = _same, encoding: str | None = None, layers: int = MAX_LAYERS) -> Iterator[View]:
    """`sifting.sift` takes the same steps for a whole batch: change the two together."""
    yield View(text, back, encoding)
    if not text.isascii() and UMLAUT.search(text):
        yield View(UMLAUT.sub(write_out, text), _Rewrite(UMLAUT, write_out, text, back), encoding)
    if not layers:
        return
    for steps, rewritten in rewrites(text):
        way_back = back
        for syntax, source in steps:
            way_back = _Rewrite(syntax.pattern, syntax.meaning, source, way_back)
        yield from views(rewritten, way_back, encoding or steps[0][0].form, layers - 1)
    for start, end, name, content in blobs(text.encode("ascii", "replace")):
        yield from views(content, _whole_blob((start, end), back), name, layers - 1)
