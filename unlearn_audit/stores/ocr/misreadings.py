"""OCR can be sure of a wrong letter: it reads a small "Müller" as "Miller". So a near miss in a scan is a doubt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from unlearn_audit.matching import Matcher, fold, is_guessable
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import NAME, Subject

_SHORTEST, _LONGEST = 6, 60
_MOST_WORDS = 8
_MOST_SLIPS = 3
_LOOKALIKES = str.maketrans("01i!|5$8", "ollllssb")
_RUN_TOGETHER = {"rn": "m", "vv": "w", "cl": "d", "ll": "u"}
_WORD = re.compile(r"(?:[^\W_]|(?<=\w)[!|$](?=\w))+")


def _shape(text: str) -> str:
    """What is left when the signs that OCR takes for one another are made the same."""
    shape = "".join(_WORD.findall(fold(text))).translate(_LOOKALIKES)
    for letters, lookalike in _RUN_TOGETHER.items():
        shape = shape.replace(letters, lookalike)
    return shape


def as_seen(word: str) -> str:
    """The same for two readings of one word that differ only in signs that look alike, such as `I` and `|`."""
    return "".join(filter(str.isalnum, fold(word).translate(_LOOKALIKES)))


def _slips(value: str) -> int:
    """Other people's numbers differ by little, so a number is allowed less than a name."""
    signs = [sign for sign in value if sign.isalnum()]
    if sum(map(str.isdigit, signs)) > len(signs) / 2:
        return int(len(signs) >= 8)
    return min(_MOST_SLIPS, len(signs) // 5)


def _values(subject: Subject) -> Iterator[tuple[str, str]]:
    for name in (subject.name, *subject.aliases):
        first, last = name.partition(" ")[0], name.partition(" ")[2].rpartition(" ")[2]
        yield from ((NAME, order) for order in {name, f"{first} {last}", f"{last} {first}"})
    for fact in subject.facts:
        if fact.kind not in ("qa", "passage", "date") and not is_guessable(fact, subject):
            yield fact.field, fact.value
            if fact.kind == "phone":
                yield from ((fact.field, re.sub(r"\D", "", fact.value)[-digits:]) for digits in (9, 10))


@lru_cache(maxsize=2)
def _sought(matcher: Matcher) -> list[tuple[tuple[str, str], str, int]]:
    """Whose field it is, its value's shape, and how many slips still count as near."""
    shapes = (
        ((subject.id, field), _shape(value), _slips(value))
        for subject in matcher.subjects
        for field, value in _values(subject)
    )
    return [sought for sought in shapes if _SHORTEST <= len(sought[1]) <= _LONGEST]


def _runs(text: str) -> dict[str, tuple[int, int]]:
    """The shapes of all short runs of whole words, each with its span."""
    words = [(_shape(word[0]), word.span()) for word in _WORD.finditer(text)]
    runs = {}
    for first, (_, (start, _)) in enumerate(words):
        run = ""
        for shape, (_, end) in words[first : first + _MOST_WORDS]:
            run += shape
            if _SHORTEST - 1 <= len(run) <= _LONGEST + _MOST_SLIPS:
                runs[run] = (start, end)
    return runs


def nearly_shown(text: str, matcher: Matcher) -> Iterator[tuple[str, tuple[int, int]]]:
    """The subject and span of each name or value that the text has but for a few slips."""
    runs = _runs(text)
    shapes = list(runs)
    found = {(match.subject, match.field) for match in matcher.find(text)}
    for key, shape, slips in _sought(matcher):
        near = process.extractOne(shape, shapes, scorer=Levenshtein.distance, score_cutoff=slips)
        if near and key not in found:
            yield key[0], runs[near[0]]


def _near_misses(document: Document, matcher: Matcher) -> Iterator[Document]:
    text = document.text
    by_subject: dict[str, dict[str, None]] = defaultdict(dict)
    for subject, (start, end) in nearly_shown(text, matcher):
        by_subject[subject][text[text.rfind("\n", 0, start) + 1 : end] + text[end:].partition("\n")[0]] = None
    for lines in dict.fromkeys(map("\n".join, by_subject.values())):
        yield document.model_copy(update={"text": lines, "legible": False, "near_miss": True})


def doubts_in(documents: Iterable[Document], matcher: Matcher) -> Iterator[Document]:
    """For each scan that nearly shows a subject, its lines that do, marked as not legible."""
    for document in documents:
        if document.scanned and document.legible:
            yield from _near_misses(document, matcher)
