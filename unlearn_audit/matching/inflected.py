"""A name in another grammatical case: Janowi Kowalskiemu, Virtaselle, Nagy Annával, Zofia Müllers Adresse."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from unlearn_audit.matching.declension import DECLENSIONS, finnish_stems
from unlearn_audit.matching.folding import UNSPACED, skeleton, words
from unlearn_audit.matching.languages import is_common_word, languages_around, languages_of_name
from unlearn_audit.matching.names import name_parts
from unlearn_audit.matching.needles import Needle, Span, inside_word
from unlearn_audit.matching.views import View

_REST_OF_WORD = re.compile(r"(?:[a-z]|'(?!s\b)(?=[a-z]))*")
_BETWEEN_PARTS = re.compile(r"\s{1,8}|[_-]")
_SHORTEST_SHARED_KEY = 9
"""A shorter one, such as "annema" for Anna May, is in many a text, and each of those is then read closely."""
_SHORTEST_SURNAME = 4  # With an ending, a shorter one is too often another name.

_FINNISH = "n|ll[ae]|lta|ssa|sta|ksi|na|t?a|[aeiou]n"
# These languages add an ending to the last word alone. Hungarian's -né makes a wife, and is left out.
_ENDINGS = {
    "Finnish": re.compile(f"i?(?:{_FINNISH})"),
    "Hungarian": re.compile(r"n[ae]k|[b-z][ae]l|h[oe]z|[tr]ol|ert|r[ae]|[oe]?t|kent"),
    "Turkish": re.compile(r"n?[iu]n|y?[aeiu]|[dt][ae]n?|y?l[ae]"),
}
_FINNISH_AFTER_STEM = re.compile(_FINNISH)

# Each of these and a man's -a is a woman's name: Александра Иванова is also the genitive of Александр Иванов.
_PAIRED = re.compile(
    r"(?:[ao]leksandr|antonin|valentin|viktorin|evgeni|klavdi|valeri|vitali|yuli|serafim|daniel|kir|vlad|(?:ul)?yan"
    r"|volodimir|(?:yaro|stani|vladi|miro|broni|bogu|svyato)slav)y?[au]"
)
_WOMANS_SURNAME = re.compile(r"(?:ov|ev|in)[au]\Z")
_GOVERNING = words("для от у к без про від клиента гражданина заявление адрес паспорт телефон данные заказ dla od pro")
_GOVERNS = re.compile(rf"\b(?:{'|'.join(_GOVERNING)}) \Z")

_OWNED = re.compile(
    r" (?:\w*(?:addresse|adresse?|nummer|konto)|e-?(?:mail|post)|telefon|daten|akte|bestellung|rechnung|vertrag"
    r"|uppgifter|opplysninger|oplysninger|bestallning|faktura)\b"
)
_GERMAN_NOUN = re.compile(r" (?:(?:neue|alte|letzte|erste|private|aktuelle)[mnrs]? )?[A-Z][a-z]{2}")
_NEXT_WORD = re.compile(r" ([a-z]{3,})")


class _Form(NamedTuple):
    words: tuple[str, ...]
    language: str
    surname_changed: bool


def _shared_start(spellings: list[str]) -> str:
    start = min(spellings, key=len)
    while not all(spelling.startswith(start) for spelling in spellings):
        start = start[:-1]
    return start


class Inflected(Needle):
    """Whole where the name or the text around it is in a language that has the form. Elsewhere it is partial.

    A key stops where the forms of the last word part, so that one key serves many.
    """

    def __init__(self, name: str) -> None:
        name = unicodedata.normalize("NFC", name)
        self._languages = languages_of_name(name)
        self._forms: dict[str, list[_Form]] = defaultdict(list)
        self._bases: dict[str, tuple[str, ...]] = {}
        """The wordings that take an ending."""
        self._stems: dict[str, tuple[str, ...]] = {}
        parts = name_parts(re.sub("[ьъЬЪ]", "", name))  # They fold to apostrophes, which would split a word.
        if len(parts) > 1 and min(len(parts[0]), len(parts[-1])) > 1 and not UNSPACED.search(name):
            self._add_declined(parts)
            self._add_suffixed(parts)
        self.keys = {*self._forms, *self._bases, *self._stems}

    def _add_suffixed(self, parts: list[str]) -> None:
        given, surname = parts[0], parts[-1]
        self._given_first = {skeleton("".join(parts)), skeleton(given + surname)}
        for wording in (parts, [given, surname], [surname, given]):
            self._bases[skeleton("".join(wording))] = tuple(" ".join(wording).split())
        for stem in finnish_stems(surname):
            self._stems[skeleton(given + stem)] = (*given.split(), *stem.split())

    def _add_declined(self, parts: list[str]) -> None:
        given, surname = parts[0], parts[-1]
        by_head: dict[str, list[_Form]] = defaultdict(list)
        languages = self._languages | ({"Russian"} if re.search(r"(?:ov|ev)a?\Z", surname) else set())
        foreign_too = not self._languages or bool(self._languages & {"Polish", "Czech", "South Slavic"})
        for declension in DECLENSIONS:
            if declension.language not in languages and (declension.only_own_names or not foreign_too):
                continue
            pairs = list(declension.forms(given, surname))
            wordings: list[tuple[tuple[str, ...], str]] = [((first, last), last) for first, last in pairs]
            if declension.language in self._languages:  # Forms and lists put the surname first.
                wordings += [((last, first), last) for first, last in pairs]
            for middle in parts[1:-1]:
                wordings += [
                    ((first, second, last), last)
                    for first, last in pairs
                    for same, second in declension.forms(given, middle)
                    if same == first
                ]
            for wording, last in wordings:
                if sorted(wording) != sorted((given, surname)) and list(wording) != parts:
                    form = _Form(tuple(" ".join(wording).split()), declension.language, last != surname)
                    by_head["".join(form.words[:-1])].append(form)
        for head, forms in by_head.items():
            shared = head + _shared_start([form.words[-1] for form in forms])
            for form in forms:
                key = shared if len(shared) >= _SHORTEST_SHARED_KEY else head + _shared_start([form.words[-1]])
                self._forms[key].append(form)

    def wordings(self) -> Iterable[str]:
        declined = (form.words for forms in self._forms.values() for form in forms)
        return map(" ".join, (*declined, *self._bases.values(), *self._stems.values()))

    def check(self, view: View, start: int, end: int) -> Span | None:
        key = view.skeleton[start:end]
        start, key_end = view.span(start, end)
        rest = _REST_OF_WORD.match(view.lower, key_end)
        end = rest.end() if rest else key_end
        if inside_word(view.text, start) or re.match("-[A-Z][a-z]", view.text[end : end + 3]):
            return None
        shown = tuple(_BETWEEN_PARTS.split(view.lower[start:end].replace("'", "")))
        forms = [form for form in self._forms.get(key, ()) if form.words == shown]
        languages = self._with_ending(key, shown, view.lower[key_end:end])
        if not forms and not languages:
            return None
        spoken = languages_around(view, start, end)
        whole = (
            any(self._is_a_case(form, spoken, view.before(start, 16).lower()) for form in forms)
            or bool(languages & _ENDINGS.keys() & (spoken | self._languages))
            or ("Germanic" in languages and _is_a_genitive(view, end, spoken))
        )
        return Span(start, end, partial=not whole)

    def _with_ending(self, key: str, shown: tuple[str, ...], ending: str) -> set[str]:
        """The languages in which what is shown is the name and an ending."""
        bare = (*shown[:-1], shown[-1].removesuffix(ending))
        if bare == self._stems.get(key) and _FINNISH_AFTER_STEM.fullmatch(ending):
            return {"Finnish"}
        if bare != self._bases.get(key):
            return set()
        if ending == "s":
            return {"Germanic"}
        languages = {language for language, endings in _ENDINGS.items() if endings.fullmatch(ending)}
        if len(ending) < 3 and len(bare[-1]) < _SHORTEST_SURNAME:
            return set()
        # Only Hungarian puts the given name last, and Daniel with an -a is Daniela.
        return languages if key in self._given_first else languages & {"Hungarian"}

    def _is_a_case(self, form: _Form, spoken: set[str], before: str) -> bool:
        own = form.language in self._languages
        womans = any(map(_WOMANS_SURNAME.search, form.words))
        if womans and len(form.words) == 2 and any(map(_PAIRED.fullmatch, form.words)):
            return bool(_GOVERNS.search(before))
        # Annie Nowak is the Polish dative of Anna Nowak, and an English name. Cyrillic and Greek leave no such doubt.
        telling = form.surname_changed or form.language in ("Russian", "Ukrainian", "Greek")
        return form.language in spoken or (own and telling)


def _is_a_genitive(view: View, end: int, spoken: set[str]) -> bool:
    """The thing owned follows a genitive. A verb follows Anna Peters, who is not Anna Peter."""
    if _OWNED.match(view.lower, end):
        return True
    if "German" in spoken and _GERMAN_NOUN.match(view.text, end):
        return True
    following = _NEXT_WORD.match(view.text, end)
    return "Nordic" in spoken and following is not None and not is_common_word(following[1], "Nordic")
