"""A needle is one value to look for: the skeletons that it may have, and a check of each place where one shows."""

import re
import string
from collections.abc import Collection, Iterable
from itertools import accumulate
from typing import NamedTuple

from unlearn_audit.matching.folding import UNSPACED, fold, skeleton, spellings, words
from unlearn_audit.matching.homonyms import HOMONYMS, is_the_word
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


_TITLES = {"dr", "mr", "mrs", "ms", "miss", "prof", "sir", "herr", "frau", "mme"}
_SUFFIXES = {"jr", "sr", "ii", "iii", "iv", "md", "phd", "dds", "dvm", "esq"}
_PARTICLES = {"van", "von", "der", "den", "de", "del", "della", "di", "da", "dos", "du", "la", "le", "al", "el", "bin"}
# A record may keep the two halves of a name under keys of their own.
_LAST_NAME_KEYS = ("last", "last name", "surname", "family name")
_FIRST_NAME_KEYS = ("first", "first name", "given name")
_INITIAL = re.compile(r"[\W_][^\W_][\W_]|[a-z][A-Z]{2}[a-z]")
_THIRD_PARTNER = re.compile(r" (?:and|&) [A-Z][a-z]+\b(?!,? [A-Z])")
_HYPHENATED = re.compile("[A-Z][a-z]+-[A-Z][a-z]+")
_STATE_AND_ZIP = re.compile(r", [A-Z]{2} \d{5}")
_REST_OF_ADDRESS = re.compile(r" (?:Apt|Suite|Street|Avenue|Road)\b|, [A-Za-z ]+, [A-Z]{2} \d{5}")
_SENTENCE_END = re.compile(r"\w\w[.!?;]\s")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"[A-Z][a-z]+ \Z"), re.compile(r" [A-Z][a-z]")
_CELL_BEFORE, _CELL_AFTER = re.compile(r"[\t,;|]\Z"), re.compile(r"[\t,;|]\S")


def name_parts(name: str) -> list[str]:
    """The folded parts of a name, given name first, without titles. A double-barrelled part stays one part."""
    halves = [[part for word in half.split() if (part := " ".join(words(word)))] for half in name.split(",")]
    if len(halves) == 2 and not {part.replace(" ", "") for part in halves[1]} <= _SUFFIXES:
        halves.reverse()
    parts = [part for half in halves for part in half]
    while len(parts) > 2 and parts[0] in _TITLES:
        parts.pop(0)
    while len(parts) > 2 and parts[-1].replace(" ", "") in _SUFFIXES:
        parts.pop()
    return parts


class Name(Phrase):
    def __init__(self, name: str) -> None:
        forward, backward, initialled = [], [], []
        for spelling in spellings(name):
            parts = name_parts(spelling)
            forward += [words(spelling), parts]
            if len(parts) < 2:
                continue
            cut = next((i for i in range(1, len(parts)) if parts[i] in _PARTICLES), len(parts) - 1)
            first, middle, last = parts[0], parts[1:cut], " ".join(parts[cut:])
            backward.append([last, first, *middle])
            if len(first) > 1 and len(last) > 1:
                initials = [part[0] for part in middle] or string.ascii_lowercase
                initialled += [[first, initial, last] for initial in initials]
                forward += [[first, last], *([first, key, last] for key in _LAST_NAME_KEYS)]
                backward += [[last, first], *([last, key, first] for key in _FIRST_NAME_KEYS)]
        super().__init__(forward + backward + initialled)
        self._forward = {"".join(wording).replace(" ", "") for wording in forward}
        self._backward = {"".join(wording).replace(" ", "") for wording in backward} - self._forward
        self._dotted, self._hyphenated = "." in name, "-" in name
        # One that is given in small letters is a user name, and its case tells nothing.
        self._homonym = fold(name) in HOMONYMS and not name.islower()

    def check(self, view: View, start: int, end: int) -> Span | None:
        hit = super().check(view, start, end)
        if hit is None:
            return None
        shown, key = view.text[hit.start : hit.end], view.skeleton[start:end]
        # An initial stands apart: "Maria Lopez" is not "Mari A. Lopez".
        if key not in self._forward and key not in self._backward and not _INITIAL.search(shown):
            return None
        if not self._dotted and _SENTENCE_END.search(shown):
            return None
        if self._homonym and is_the_word(view.before(hit.start, 24), shown, view.text[hit.end : hit.end + 24]):
            return hit._replace(partial=True)
        # The last cell of one row and the first of the next are two people's.
        across_rows = GAP.findall(shown) in (["\n"], ["\r\n"]) and _CELL_BEFORE.search(view.before(hit.start, 1))
        if across_rows and _CELL_AFTER.match(view.text, hit.end):
            return hit._replace(partial=True)
        if key in self._backward and ":" not in shown:
            # In a list such as "Norma Fisher, Martin Harris" there is no Martin Fisher.
            listed = _WORD_BEFORE.search(view.before(hit.start, 24)) and _WORD_AFTER.match(view.text, hit.end)
            if listed or ("\n" in shown and "," not in shown):
                return None
        return hit._replace(partial=self._names_a_firm_or_place(view, hit, key))

    def _names_a_firm_or_place(self, view: View, hit: Span, key: str) -> bool:
        """As "Harris, Martin and Henson", "Martin-Harris", "170 Cindy Hill Apt. 2" and "West Lisa, WY 30484" do."""
        shown, before, after = (
            view.text[hit.start : hit.end],
            view.before(hit.start, 8),
            view.text[hit.end : hit.end + 48],
        )
        if ", " in shown:
            return bool(_THIRD_PARTNER.match(after))
        if _HYPHENATED.fullmatch(shown) and not self._hyphenated:
            return before.endswith(" ") and not re.match(r"[._-]\w", after)
        return bool(
            (key in self._backward and _STATE_AND_ZIP.match(after))
            or (re.search(r"(?<![\w/.:-])\d{1,5} \Z", before) and _REST_OF_ADDRESS.match(after))
        )

    def _glued(self, view: View, start: int, end: int, wording: str) -> bool:
        text = view.text
        if " " not in wording:
            return inside_word(text, start) or inside_word(text, end)
        shown, before, after = text[start:end], view.before(start, 4), text[end : end + 3]
        if " " in shown and (re.match("-[A-Z][a-z]", after) or re.search(r"[A-Z][a-z]+-\Z", view.before(start, 16))):
            return True
        # A digit or a capital starts a new word, as in "cvZofiaMueller2024", but "JoAnn Smith" is not Ann Smith.
        new_word = before[-1:].isdigit() or (shown[0].isupper() and before.islower())
        if inside_word(text, start) and not new_word:
            return True
        return inside_word(text, end) and not (after[0].isdigit() or (after[0].isupper() and shown[-1].islower()))
