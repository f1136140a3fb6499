"""Email and street addresses."""

import re
from itertools import islice, product

from unlearn_audit.matching.folding import WORD, fold, spellings, words
from unlearn_audit.matching.needles import Phrase, Span, inside_word
from unlearn_audit.matching.views import View

_STREET_TYPES = """
street/st/str, avenue/ave/av, road/rd, boulevard/blvd/bd, drive/dr, lane/ln, court/ct, place/pl, square/sq,
terrace/ter, highway/hwy, parkway/pkwy, circle/cir, trail/trl
"""
_OTHER_WORDS = """
saint/st, crescent/cres, close/cl, gardens/gdns, heights/hts, mount/mt, mountain/mtn, fort/ft, point/pt, plaza/plz,
alley/aly, center/centre/ctr, crossing/xing, junction/jct, expressway/expy, freeway/fwy, turnpike/tpke, ridge/rdg,
valley/vly, village/vlg, creek/crk, grove/grv, harbor/hbr, north/n, south/s, east/e, west/w, northeast/ne,
northwest/nw, southeast/se, southwest/sw, strasse/str, platz/pl, rue/r, calle/c, avenida/av/avda, rua/r, ulica/ul,
ulitsa/ul, aleja/al, first/1st, second/2nd, third/3rd, fourth/4th, fifth/5th
"""
_ENDS_A_STREET = set(words(_STREET_TYPES))
_SAME_WORD = [words(group) for group in f"{_STREET_TYPES},{_OTHER_WORDS}".split(",")]
_UNIT = re.compile(r"(?:\b(?:apt|apartment|suite|ste|unit|flat|floor|room|whg|wohnung)\b[. #]*|# ?)(\d\w*|[a-z]\d*\b)")
_POSTCODE = re.compile(r"\b(?:\d{4,6}|\d\d-\d{3}|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2})\b")
_BOX = re.compile(r"((?:(?:psc|unit) \d+,? |p\.? ?o\.? )?box|postfach) (\d+)")
_HOUSE_NUMBER = re.compile(r"\d+[a-z]?")
_ADDRESS_WORDS = {"apt", "apartment", "suite", "ste", "unit", "flat", "in"}


def _ways_to_write(word: str) -> list[str]:
    ways = [word, *(other for group in _SAME_WORD if word in group for other in group)]
    if compound := re.fullmatch(r"(\w{3,}?)(strasse|str)", word):
        ways += [f"{compound[1]} strasse", f"{compound[1]} str"]
    if lettered := re.fullmatch(r"(\d+)([a-z])", word):
        ways = [f"{lettered[1]} {lettered[2]}"]
    return list(dict.fromkeys(ways))


def _wordings(parts: list[str]) -> list[tuple[str, ...]]:
    return list(islice(product(*map(_ways_to_write, parts)), 64))


def street_line(address: str) -> tuple[list[str], list[str]]:
    """The house number and the street's words. Both are empty where the address has no such line."""
    if box := _BOX.match(fold(address)):
        return [box[2]], words(box[1])
    lines = [words(line) for line in re.split(r"[,\n;]", _UNIT.sub(",", fold(address)))]
    lines = [line for line in lines if line]
    for index, line in enumerate(lines):
        numbered = [bool(_HOUSE_NUMBER.fullmatch(word)) for word in line]
        if all(numbered) and index + 1 < len(lines):  # "12, rue de la Paix"
            return line, lines[index + 1]
        if not any(numbered) and index + 1 < len(lines) and _HOUSE_NUMBER.fullmatch("".join(lines[index + 1])):
            return lines[index + 1], line  # "Via Roma, 12"
        if any(numbered) and not all(numbered):
            return _split_line(line, numbered)
    return [], []


def _split_line(line: list[str], numbered: list[bool]) -> tuple[list[str], list[str]]:
    """Also cuts off a town or a postcode that follows without a comma."""
    if numbered[0]:
        cut = numbered.index(False)
        street = line[cut:]
        ends = [i for i, word in enumerate(street) if i and word in _ENDS_A_STREET]
        return line[:cut], street[: ends[0] + 1] if ends else street
    cut = numbered.index(True)
    number = [line[cut]]
    for word, is_number in zip(line[cut + 1 :], numbered[cut + 1 :], strict=True):
        if not is_number or len(word) > 3:
            break
        number.append(word)
    return number, line[:cut]


class Address(Phrase):
    """The street with its number is enough, unless the text goes on to name another flat or another town."""

    def __init__(self, value: str) -> None:
        wordings = []
        for spelling in spellings(value):
            number, street = street_line(spelling)
            wordings += _wordings(street + number) + ([] if street[-1] == "box" else _wordings(number + street))
            if street[0] in ("ul", "ulica", "calle") and len(street) > 1:
                wordings += _wordings(street[1:] + number)
        super().__init__(wordings)
        self._value = fold(value)
        self._rest = {word for spelling in spellings(value) for word in words(spelling)}
        self._number = number[0]
        self._town = {word for word in self._rest - {*number, *street} - _ADDRESS_WORDS if len(word) > 3}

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
        return Span(hit.start, end, elsewhere or self._has_another_number(view, hit))

    def _has_another_number(self, view: View, hit: Span) -> bool:
        """In "12 Oak Street,75" the 75 starts the next cell or line."""
        return bool(
            self._value.startswith(self._number)
            and re.fullmatch(r"\D+[\n\t,;|]\d+", view.text[hit.start : hit.end])
            and re.search(r"\d \Z", view.before(hit.start, 2))
        )

    def _elsewhere(self, tail: str) -> bool:
        own_unit, unit = _UNIT.search(self._value), _UNIT.match(tail.lstrip("., "))
        if own_unit and unit and own_unit[1] != unit[1]:
            return True
        town_then_code = re.match(r"\.?,? (?:[a-z.]+,? ){1,4}(?<=[, ][a-z]{2} )\d{5}\b|\.?, \d{4,5} [a-z]", tail)
        has_code = _POSTCODE.search(self._value, len(self._number))
        return bool(town_then_code and has_code and not self._town & set(words(tail)))


def street_alone(value: str) -> Phrase:
    streets = [street_line(spelling)[1] for spelling in spellings(value)]
    return Phrase((way for street in streets if street[-1] != "box" for way in _wordings(street)), partial=True)
