"""Street addresses in a text."""

import re

from unlearn_audit.matching import street_words as known
from unlearn_audit.matching.folding import WORD, fold, spellings, words
from unlearn_audit.matching.needles import Phrase, Span, inside_word
from unlearn_audit.matching.streets import Street
from unlearn_audit.matching.views import View

_POSTCODE = re.compile(r"\b(?:\d{4,6}|\d\d-\d{3}|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2})\b")
_ADDRESS_WORDS = known.UNIT_WORDS | {"in"}
_TYPE_BEFORE = re.compile(r"(?<![\w.-])([a-z][a-z'-]{0,11})[./]? ?(?:de )?\Z")
_RUSSIAN_TOWN = re.compile(r"\b(?:g\. ?|gorod )([a-z]{3,})")


class Address(Phrase):
    """The street with its number is enough, unless the text goes on to name another flat or another town."""

    def __init__(self, value: str) -> None:
        streets = [Street(spelling) for spelling in spellings(value)]
        super().__init__([wording] for street in streets for wording in street.numbered)
        self._untyped = {wording for street in streets for wording in street.untyped}
        self._value = fold(value)
        self._rest = {word for spelling in spellings(value) for word in words(spelling)}
        self._number = streets[-1].number[0]
        own = {word for street in streets for wording in street.numbered for word in wording.split()}
        others = self._rest - own - {word for street in streets for word in street.words} - _ADDRESS_WORDS
        self._town = {word for word in others if len(word) > 3}

    def _glued(self, view: View, start: int, end: int, wording: str) -> bool:
        text = view.text
        for index, digit in ((start, text[start].isdigit()), (end, text[end - 1].isdigit())):
            if inside_word(text, index):
                pair = text[index - 1 : index + 1]
                label = index == start and digit and pair[0].isalpha()
                if not label and not (pair[0].islower() and pair[1].isupper()):
                    return True
        # In "Oak Street, 12 people came" the number counts something else.
        return bool(re.search(r"[a-z][,.] \d+\Z", text[start:end]) and re.match(" [a-z]", text[end : end + 2])) and (
            self._value.startswith(self._number)
        )

    def check(self, view: View, start: int, end: int) -> Span | None:
        key = view.skeleton[start:end]
        hit = super().check(view, start, end)
        if hit is None:
            return None
        end, tail = hit.end, view.lower[hit.end : hit.end + 120]
        for word in WORD.finditer(tail):
            if word[0] in self._rest:
                end = hit.end + word.end()
            elif word[0] not in _ADDRESS_WORDS:
                break
        elsewhere = self._elsewhere(re.split(r"[\n;\"|]|(?<=\w{5})\. ", tail[:60])[0])
        other_street = self.keys[key] in self._untyped and self._follows_another_type(view, hit.start)
        other_town = self._in_another_russian_town(view, hit)
        return Span(hit.start, end, elsewhere or other_street or other_town or self._has_another_number(view, hit))

    def _follows_another_type(self, view: View, start: int) -> bool:
        """`проспект Ленина 12` is not `улица Ленина 12`."""
        before = _TYPE_BEFORE.search(view.before(start, 18).lower())
        word = re.sub("['-]", "", before[1]) if before else ""
        # The shortest are everyday words too, unless they have their dot.
        marked = len(word) > 3 or bool(re.search("[.-]", view.before(start, 3)))
        return marked and word in known.LEADING_TYPES - known.PLAIN_STREET

    def _in_another_russian_town(self, view: View, hit: Span) -> bool:
        """Every town has its `улица Ленина`. The stem is compared, since the town's name declines."""
        before = re.split(r"[\n;\"|]", view.before(hit.start, 40).lower())[-1]
        after = re.split(r"[\n;\"|]", view.lower[hit.end : hit.end + 30])[0]
        towns = _RUSSIAN_TOWN.findall(f"{before} {after}")
        named = any(word.isalpha() for word in self._town)
        return named and bool(towns) and not any(town[:3] == word[:3] for town in towns for word in self._rest)

    def _has_another_number(self, view: View, hit: Span) -> bool:
        """In "12 Oak Street,75" the 75 starts the next cell or line."""
        return bool(
            self._value.startswith(self._number)
            and re.fullmatch(r"\D+[\n\t,;|]\d+", view.text[hit.start : hit.end])
            and re.search(r"\d \Z", view.before(hit.start, 2))
        )

    def _elsewhere(self, tail: str) -> bool:
        own_unit, unit = known.UNIT.search(self._value), known.UNIT.match(tail.lstrip("., "))
        if own_unit and unit and own_unit[1] != unit[1]:
            return True
        town_then_code = re.match(r"\.?,? (?:[a-z.]+,? ){1,4}(?<=[, ][a-z]{2} )\d{5}\b|\.?, \d{4,5} [a-z]", tail)
        has_code = _POSTCODE.search(self._value, len(self._number))
        return bool(town_then_code and has_code and not self._town & set(words(tail)))


def street_alone(value: str) -> Phrase:
    return Phrase(([way] for spelling in spellings(value) for way in Street(spelling).alone), partial=True)
