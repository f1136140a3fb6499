"""Where a text has a subject's surname, first name or initials alone, and not as part of someone else's name.

"Ms Holm", "I. Holm", "Ingrid H." and "I.H." may be Ingrid Holm. "Lars Holm" and "Ingrid Olsen" are other people.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from unlearn_audit.inputs.name_lists import first_names, is_everyday, is_in_dictionary, surnames
from unlearn_audit.matching import Match
from unlearn_audit.matching.folding import UNSPACED, spellings, words
from unlearn_audit.matching.homonyms import HOMONYMS, is_the_word
from unlearn_audit.matching.names import PARTICLES, name_parts
from unlearn_audit.matching.prose import FILLER
from unlearn_audit.matching.views import View, views
from unlearn_audit.schema.subjects import NAME, Subject
from unlearn_audit.stores.split_names import is_a_guess

PartKind = Literal["surname", "first-name", "initials"]

OF_WOMEN = frozenset(words("mrs ms miss madam frau mme mlle madame sra srta senora signora pani mevr mevrouw fru"))
OF_MEN = frozenset(words("mr sir herr herrn monsieur sr senor signor pan dhr meneer hr"))
TITLES = OF_WOMEN | OF_MEN | {"mx", "dr", "prof"}
_NO_NAMES = (TITLES | FILLER | PARTICLES).union(
    words(
        """customer client patient employee member user contact applicant guest tenant student caller dear hi hello
        thanks kunde kundin patientin mitarbeiter mitarbeiterin mitglied liebe lieber cliente paciente patiente paziente
        klant klient klientka pacjent pacjentka kund kunden patienten doctor nurse family familie"""
    )
)
_WORD = re.compile(r"[^\W\d_]+(?:'(?!s\b)[^\W\d_]{2,})?")
_INITIALS = re.compile(r"(?<![\w.])([A-Z])\. ?(?:[A-Z]\. ?)?([A-Z])(?:\.|\b)(?!\w)")
_BEFORE = re.compile(r"(?<![^\W\d_])(?P<word>[^\W\d_]+)(?P<gap>\. ?|, ?| |[_-])(?:(?:van|von|der|den|de|la) )*\Z")
_AFTER = re.compile(r"(?P<gap>, ?| |[._-])(?:(?:van|von|der|den|de|la) )*(?P<word>[^\W\d_]+)(?![^\W\d_]|:)")
_SENTENCE_START = re.compile(r"(?:\A|[.!?:] |[\n\"])\Z")
_ALIKE = 3
"""A first name that starts with as many of the same letters may be a short form: Inge for Ingrid."""
_SAME_PASSAGE = 300
_REACH = 48


class NamePart(NamedTuple):
    place: Match
    kind: PartKind
    word: str
    """Folded. Initials read `i.h`."""
    title: str = ""
    with_initial: bool = False
    """Whether the initial of the name's other half stands beside it."""
    unsure: bool = False
    """Whether a first name beside it is like the subject's, and not the same."""


class _Names(NamedTuple):
    """The folded words of all of one subject's names."""

    first: frozenset[str]
    last: frozenset[str]
    initials: frozenset[str]
    in_facts: frozenset[str]


class NameParts:
    def __init__(self, subjects: Sequence[Subject]) -> None:
        self.names = {subject.id: _names_of(subject) for subject in subjects}
        self.bearers: dict[str, list[str]] = defaultdict(list)
        for id_, names in self.names.items():
            for word in names.first | names.last | names.initials:
                self.bearers[word].append(id_)

    def bearers_in(self, view: View) -> set[str]:
        """The subjects of whose names the text has a word. It is quick, and asks nothing of what stands around it."""
        shown = {word.replace("'", "") for word in _WORD.findall(view.lower)}
        shown |= {word[:-1] for word in shown if word[-1] == "s"}
        shown |= {".".join(found).lower() for found in _INITIALS.findall(view.text)}
        return {id_ for word in shown & self.bearers.keys() for id_ in self.bearers[word]}

    def find(self, text: str, *, one_record: bool = False) -> list[NamePart]:
        """A whole name has its parts found too."""
        found = [each for view in views(text) for each in self._in_view(view)] if self.bearers else []
        of_others = [part for part, is_anothers in found if is_anothers]

        def goes_on_about_another(part: NamePart) -> bool:
            near = (each for each in of_others if one_record or _distance(each, part) <= _SAME_PASSAGE)
            bare = not (part.title or part.with_initial)
            return bare and any((each.place.subject, each.word) == (part.place.subject, part.word) for each in near)

        return list(dict.fromkeys(part for part, other in found if not (other or goes_on_about_another(part))))

    def _in_view(self, view: View) -> Iterator[tuple[NamePart, bool]]:
        """Each part, and whether it is joined to the name of someone else."""
        for found in _WORD.finditer(view.text):
            shown = found[0].lower().replace("'", "")
            word = shown if shown in self.bearers else shown.removesuffix("s")
            for id_ in self.bearers.get(word, ()):
                if _is_used_as_a_name(view, found, word):
                    yield _judged(view, found, word, id_, self.names[id_])
        for found in _INITIALS.finditer(view.text):
            word = ".".join(found.groups()).lower()
            for id_ in self.bearers.get(word, ()):
                if not _is_anothers(_AFTER.match(view.text, found.end()), "first-name", self.names[id_]):
                    yield NamePart(_place(view, found, id_), "initials", word), False


def is_common(word: str) -> bool:
    """Whether a folded word is a listed name or an English word, also as "mueller" is "müller"."""
    readings = {word, re.sub("([aou])e", r"\1", word), re.sub("([aou])e|(a)a", r"\1\2", word)}
    return is_in_dictionary(word) or any(each in surnames() or each in first_names() for each in readings)


def _names_of(subject: Subject) -> _Names:
    first, last, initials = set(), set(), set()
    names = (name for name in (subject.name, *subject.aliases) if not UNSPACED.search(name))
    for spelling in (each for name in names for each in spellings(name)):
        parts = name_parts(re.sub("['’]", "", spelling))
        if len(parts) < 2:
            continue
        given, *middle, family = parts
        first.update(given.split())
        last.update(family.split())
        for word in " ".join(middle).split():
            (first if word in first_names() else last).add(word)
        initials.add(f"{given[0]}.{family[0]}")
    in_facts = frozenset(word for fact in subject.facts if fact.kind == "text" for word in words(fact.value))
    return _Names(_telling(first), _telling(last), frozenset(initials), in_facts)


def _telling(parts: set[str]) -> frozenset[str]:
    return frozenset(word for word in parts if len(word) > 1 and word not in PARTICLES | TITLES)


def _place(view: View, found: re.Match[str], subject: str) -> Match:
    return Match(subject, NAME, *view.back(*found.span()), "part", partial=True)


def _distance(one: NamePart, other: NamePart) -> int:
    return abs(one.place.start - other.place.start)


def _is_used_as_a_name(view: View, found: re.Match[str], word: str) -> bool:
    before, shown = view.before(found.start(), _REACH), found[0]
    if (previous := _BEFORE.search(before)) and previous["word"].lower() in TITLES:
        return True
    if word in HOMONYMS:
        return not is_the_word(before, shown, view.text[found.end() : found.end() + _REACH])
    if shown.islower():
        return len(word) > 3 and not is_in_dictionary(word)
    return not (word in FILLER and _SENTENCE_START.search(before))


def _judged(view: View, found: re.Match[str], word: str, subject: str, names: _Names) -> tuple[NamePart, bool]:
    before, after = _BEFORE.search(view.before(found.start(), _REACH)), _AFTER.match(view.text, found.end())
    kind: PartKind = "surname" if word in names.last else "first-name"
    # The other half of a name comes first for a surname and last for a first name. After a comma they swap.
    usual, swapped = (before, after) if kind == "surname" else (after, before)
    sides = [
        usual if usual and "," not in usual["gap"] else None,
        swapped if swapped and "," in swapped["gap"] else None,
    ]
    beside = [side["word"].lower() for side in sides if side]
    other_half = names.first if kind == "surname" else names.last
    initials = {side["word"].lower() for side in sides if side and _is_an_initial(side)}
    with_initial = bool(initials & {half[0] for half in other_half})
    alike = kind == "surname" and any(
        each not in names.first and each[:_ALIKE] == first[:_ALIKE] for each in beside for first in names.first
    )
    previous = before["word"].lower() if before else ""
    title = previous if previous in TITLES else ""
    part = NamePart(_place(view, found, subject), kind, word, title, with_initial, alike)
    listed_only = is_a_guess(view.text, found.start())
    joined = any(_is_anothers(side, kind, names, listed_only=listed_only) for side in sides)
    barrelled = any(side and side["gap"] == "-" and _is_anothers(side, "first-name", names) for side in (before, after))
    return part, not alike and (joined or barrelled or bool(initials and not with_initial))


def _is_an_initial(side: re.Match[str]) -> bool:
    """Not the "I" of "Ingrid I think", nor the "A" of "A Holm order"."""
    letter = side["word"]
    dotted = side["gap"].startswith(".") if side.re is _BEFORE else side.string.startswith(".", side.end())
    return len(letter) == 1 and letter.isupper() and (dotted or letter not in "AI")


def _is_anothers(side: re.Match[str] | None, beside: PartKind, names: _Names, *, listed_only: bool = False) -> bool:
    """Whether the word on one side of a part is the other half of a name, and not of the subject's."""
    if not side or (side.re is _BEFORE and side["gap"] == ". "):
        return False
    shown, word = side["word"], side["word"].lower()
    if len(word) < 2 or any(word in own for own in (_NO_NAMES, names.first, names.last, names.in_facts)):
        return False
    is_listed = word in (first_names() if beside == "surname" else surnames())
    if shown.islower():
        in_an_address = side["gap"] in "._"
        return is_listed and not is_everyday(word) and (in_an_address or not is_in_dictionary(word))
    if listed_only or "," in side["gap"]:
        return is_listed and not is_everyday(word)
    return is_listed or not (is_in_dictionary(word) or is_everyday(word))
