"""A needle is one value to look for: the skeletons that it may have, and a check of each place where one shows."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate
from types import MappingProxyType
from typing import NamedTuple

from unlearn_audit.matching.folding import UNSPACED, fold, skeleton, spellings, words
from unlearn_audit.matching.views import View

GAP = re.compile(r"[\x00-/:-@\[-`{-\x7f]+")
"""What stands between the letters and digits of a plain text."""


class Span(NamedTuple):
    """Where a value stands in a view's text, and how well it matches."""

    start: int
    end: int
    partial: bool = False
    form: str = "respelled"


class Needle:
    keys: Collection[str]
    partial = False
    """Its hits are never whole, so it is left out unless partial matches are asked for."""
    table = ""
    """If set, it is worth sifting for only in the table of that name."""
    numbers: Mapping[str, int] = MappingProxyType({})
    """Those of its keys that end with a whole number, each with its count of digits."""

    def wordings(self) -> Iterable[str]:
        """The ways to write it whose words a record may keep in different fields, with a space between words."""
        return ()

    def check(self, view: View, start: int, end: int) -> Span | None:
        """Judges one of the keys, found at `view.skeleton[start:end]`."""
        raise NotImplementedError


def spelled_out(shown: str) -> bool:
    """As in `Z o f i a` or `4-4-1-7`."""
    pieces = GAP.split(shown)
    return len(pieces) >= 4 and max(map(len, pieces)) == 1 and len(shown) <= 5 * len(pieces)


def inside_word(text: str, index: int) -> bool:
    pair = text[index - 1 : index + 1] if index else ""
    if len(pair) < 2 or GAP.search(pair):
        return False
    # The second test is for a cut through a Korean syllable.
    return not UNSPACED.search(pair) or "\u1160" <= pair[1] <= "\u11ff"


class Verbatim(Needle):
    """The value as it was given: the last resort for one so oddly written that its own type turns it down."""

    def __init__(self, value: str) -> None:
        self.keys, self._folded = [skeleton(value)], fold(value)

    def check(self, view: View, start: int, end: int) -> Span | None:
        start, end = view.span(start, end)
        alone = not inside_word(view.text, start) and not inside_word(view.text, end)
        return Span(start, end) if alone and view.lower[start:end] in self._folded else None


def _breaks(parts: Iterable[str]) -> set[int]:
    return set(accumulate(map(len, parts)))


class Phrase(Needle):
    """Words in order, with any punctuation between them."""

    def __init__(self, wordings: Iterable[Iterable[str]], *, distinctive: bool = False, partial: bool = False) -> None:
        self.keys: dict[str, str] = {}
        for wording in map(" ".join, wordings):
            if wording:
                self.keys.setdefault(wording.replace(" ", ""), wording)
        self.distinctive, self.partial = distinctive, partial

    def wordings(self) -> Iterable[str]:
        return self.keys.values()

    def check(self, view: View, start: int, end: int) -> Span | None:
        wording = self.keys[view.skeleton[start:end]]
        start, end = view.span(start, end)
        if self._glued(view, start, end, wording):
            return None
        shown = view.lower[start:end]
        if shown == wording or spelled_out(shown):
            return Span(start, end, self.partial)
        if any(len(gap.strip()) > 8 for gap in GAP.findall(shown)):
            return None
        # "the rapist" is no therapist, but "O'Donnell" is Odonnell.
        same_words = _breaks(GAP.split(re.sub("['*-]", "", shown))) <= _breaks(wording.split())
        return Span(start, end, self.partial) if same_words or self.distinctive else None

    def _glued(self, view: View, start: int, end: int, wording: str) -> bool:
        text = view.text
        if self.distinctive:
            return any(index and text[index - 1 : index + 1].isdigit() for index in (start, end) if index < len(text))
        return inside_word(text, start) or inside_word(text, end)


def text_wordings(value: str) -> list[list[str]]:
    wordings = []
    for spelling in spellings(value):
        parts = words(spelling.replace("&", " and "))
        wordings += [parts, words(spelling)]
        if len(parts) > 2:
            wordings += [parts[parts[0] in ("the", "a", "an") :], [part for part in parts if part != "and"]]
    return wordings
