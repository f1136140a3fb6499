"""Picks the street and the house number out of an address, and lists the ways to write the two."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise, product

from unlearn_audit.matching import street_words as known
from unlearn_audit.matching.folding import WORD, fold

Words = list[str]

_BOX = re.compile(r"((?:(?:psc|unit) \d+,? |p\.? ?o\.? )?box|postfach) (\d+)")
_HOUSE_NUMBER = re.compile(r"\d+[a-z]?")
_SPLIT_TYPE = re.compile(r"\b(?:pr-(?:t|kt|d)|b-(?:r|dul)|v\.l[eo]|p\.(?:zz?a|le)|c\.so|p\.o(?= de| [a-z]{4}))\b")
_GRID_STREET = re.compile(r"(?:calle|cll?|carrera|cra|kr)\.? \d")
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_DISTRICT = {"mah", "mahallesi", "mh"}
_MOST_WORDINGS = 64


def _lines(address: str) -> list[Words]:
    text = fold(re.sub("[ьъЬЪ]", "", address))  # They fold to apostrophes, which would split a word.
    text = _SPLIT_TYPE.sub(lambda found: re.sub(r"\W", "", found[0]), text)
    text = re.sub(r"# ?(?=\d+[a-z]? ?- ?\d)", ",", text) if _GRID_STREET.match(text) else text
    text = known.SHORT_COMPOUND.sub(r" \1", text)
    text = re.sub(r"(?<=\d)(?=(?:bis|ter)\b)", " ", text)
    text = known.NUMBER_SIGN.sub("", known.UNIT.sub(",", text))
    lines = [WORD.findall(line) for line in re.split(r"[,\n;]", text)]
    return [line for line in lines if line]


def _is_number(word: str) -> bool:
    return bool(_HOUSE_NUMBER.fullmatch(word))


def _names_a_street(line: Words) -> bool:
    """In a country where the town may come first."""
    types = (known.CYRILLIC_TYPES | known.TRAILING_TYPES | {"ulica"}) - {"g", "sh"}
    return len(line) > 1 and any(word in types or known.COMPOUND.fullmatch(word) for word in line)


def _from_the_street_on(lines: list[Words]) -> list[Words]:
    """Without the postcode and town that lead in Russia or Hungary: `170100, г. Тверь, ул. Кленовая, д. 47`."""
    if not lines or (_is_number(lines[0][0]) and len(lines[0][0]) < 4) or lines[0][-1] in known.ENGLISH_TYPES:
        return lines
    for index, line in enumerate(lines):
        if _names_a_street(line):
            numbers = [word for each in lines[index : index + 2] for word in each[each is line :] if _is_number(word)]
            if any(len(number) < 4 for number in numbers):
                return [_without_the_town(line), *lines[index + 1 :]]
    return lines


def _without_the_town(line: Words) -> Words:
    for index, word in enumerate(line[:-1]):
        if word in _DISTRICT:
            return line[index + 1 :]
        if word in known.CYRILLIC_TYPES & known.PLAIN_STREET and not _is_number(line[index + 1]):
            return line[index:]
    return line


def street_line(address: str) -> tuple[Words, Words]:
    """The house number and the street's words. Both are empty where the address has no such line."""
    if box := _BOX.match(fold(address)):
        return [box[2]], WORD.findall(box[1])
    lines = _from_the_street_on(_lines(address))
    for line, following in pairwise([*lines, []]):
        numbered = list(map(_is_number, line))
        house_follows = bool(following) and _is_number(following[0]) and len(following[0]) < 5
        if any(numbered) and (house_follows or sum(numbered) > 1):
            first = numbered.index(True)
            numbered[first] = not _is_in_the_name(line, first, following)
        if len(following) == 2 and all(map(_is_number, following)) and len(line) == 2 and not any(numbered):
            return following, line  # "Calle 45 #12-34"
        if all(numbered) and following:  # "12, rue de la Paix"
            return line, following
        if not any(numbered) and following and _is_number("".join(following)):  # "Via Roma, 12"
            return following, line
        if not any(numbered) and house_follows and _has_a_type(line) and not _has_a_type(following[1:]):
            return following[:1], line  # "Rua Augusta, 12 - Centro"
        if any(numbered) and not all(numbered):
            return _split_line(line, numbered)
    return [], []


def _has_a_type(line: Words) -> bool:
    return bool(line) and (line[0] in known.LEADING_TYPES or line[-1] in known.CYRILLIC_TYPES | known.ENGLISH_TYPES)


def _is_in_the_name(line: Words, index: int, following: Words) -> bool:
    """Whether a number is the street's own, as in `ul. 3 Maja`, `Straße des 17. Juni` and `1-я Садовая`."""
    after = line[index + 1 :]
    after_type = index == 1 and line[0] in known.LEADING_TYPES
    if not after:
        return after_type and len(following) == 2 and all(map(_is_number, following))
    after_article = index > 0 and line[index - 1] in known.CONNECTORS
    ordinal = after[0] in ("ya", "i", "go") and line[-1] not in known.ENGLISH_TYPES
    return not _is_number(after[0]) and (after_type or after_article or ordinal)


def _split_line(line: Words, numbered: list[bool]) -> tuple[Words, Words]:
    """Also cuts off a town or a postcode that follows without a comma."""
    if numbered[0]:
        cut = numbered.index(False)
        cut += line[cut] in ("bis", "ter") and cut + 2 < len(line)
        street = line[cut:]
        ends = [i + 1 for i, word in enumerate(street) if i and word in known.ENGLISH_TYPES]
        if street[0] in known.FRENCH_TYPES:
            ends = [i for i, word in enumerate(street) if i > 1 and re.fullmatch(r"\d{5}", word)]
        return line[:cut], street[: ends[0]] if ends else street
    cut = numbered.index(True)
    number = [line[cut]]
    for word, is_number in zip(line[cut + 1 :], numbered[cut + 1 :], strict=True):
        if not is_number or len(word) > 3:
            break
        number.append(word)
    return number, line[:cut]


def _product(*choices: Words) -> Iterator[str]:
    """An empty choice leaves its word out."""
    return (" ".join(filter(None, parts)) for parts in islice(product(*choices), _MOST_WORDINGS))


def _ways(street: Words, synonyms: dict[str, Words]) -> Words:
    return list(_product(*(synonyms.get(word, [word]) for word in street)))


def _after_a_type(name: Words, kind: str) -> Words:
    """`Calle de Alcalá` is `Calle Alcalá`."""
    bare = name
    while len(bare) > 1 and bare[0] in known.CONNECTORS:
        bare = bare[1:]
    names = [name, bare, ["de", *bare]] if kind in known.SPANISH_TYPES else [name, bare]
    return list(dict.fromkeys(way for each in names for way in _ways(each, known.IN_A_NAME)))


def _with_cases(names: Words, endings: dict[str, Words]) -> Words:
    """A name that is an adjective declines: `на Кленовой`, `przy Długiej`."""
    declined = [
        name.removesuffix(ending) + other
        for name in names
        for ending, others in endings.items()
        if name.endswith(ending) and " " not in name
        for other in others
    ]
    return names + declined


class Street:
    """The ways to write a street, alone and with its house number."""

    def __init__(self, address: str) -> None:
        self.number, self.words = street_line(address)
        self.alone: Words = []
        self.numbered: Words = []
        self.untyped: set[str] = set()
        """Those of `numbered` that leave the type out, and so are another street's after another type."""
        self._numbers = [re.sub(r"(?<=\d)(?=[a-z])", " ", " ".join(self.number))]
        first, last = self.words[0], self.words[-1]
        number_leads = any(line[0] == self.number[0] for line in _lines(address)[:1])
        if last == "box":
            self.numbered = list(_product([" ".join(self.words)], self._numbers))
        elif _CYRILLIC.search(address) or {first, last} & {"ulitsa", "prospekt", "pereulok"}:
            self._cyrillic()
        elif len(self.words) > 1 and first in known.LEADING_TYPES and not self._is_english(number_leads):
            self._type_leads(known.IN_FRENCH if number_leads and first in known.FRENCH_TYPES else known.AS_LEADING)
        else:
            self._type_trails(number_leads)

    def _is_english(self, number_leads: bool) -> bool:
        return number_leads and self.words[-1] in known.ENGLISH_TYPES

    def _add(self, streets: Words, signs: Words) -> None:
        self.alone += streets
        for street in streets:
            self.numbered += [*_product([street], ["", *signs], self._numbers), *_product(self._numbers, [street])]

    def _add_untyped(self, names: Words, signs: Words) -> None:
        self.untyped.update(_product(names, ["", *signs], self._numbers))
        self.numbered += sorted(self.untyped)

    def _cyrillic(self) -> None:
        types = [word for word in (self.words[0], self.words[-1]) if word in known.CYRILLIC_TYPES]
        kind = types[0] if types and len(self.words) > 1 else "ul"
        name = [word for word in self.words if word != kind] or self.words
        names = _ways(name, known.IN_A_NAME)
        signs = ["bud", "budinok"] if kind in ("vul", "vulitsya", "prov", "provulok") else ["d", "dom"]
        kinds = known.IN_CYRILLIC[kind]
        self._add([*_product(kinds, names), *_product(names, kinds)], signs)
        if kind in known.PLAIN_STREET:
            self._add_untyped(_with_cases(names, {"aya": ["oi", "uyu"]}), signs)

    def _type_leads(self, synonyms: dict[str, Words]) -> None:
        kind, *name = self.words
        names = _after_a_type(name, kind)
        if synonyms is known.IN_FRENCH:
            self._add([*_product(synonyms[kind], names), *_ways(self.words, known.IN_ENGLISH)], [])  # "Avenue A"
            return
        polish = kind in ("ul", "ulica", "al", "aleja", "aleje", "os", "osiedle", "plac")
        if polish and len(self.number) == 2:  # 12/5 is flat 5
            self._numbers += [f" {unit} ".join(self.number) for unit in ("m", "lok")]
        signs = ["nr"] if polish or kind in ("strada", "str") else ["n", "n o"]
        self._add(list(_product(synonyms[kind], names)), signs)
        if kind in known.PLAIN_STREET:
            self._add_untyped(_with_cases(names, {"a": ["ej", "iej"]}) if polish else names, [])

    def _type_trails(self, number_leads: bool) -> None:
        *name, kind = self.words
        compound = known.COMPOUND.fullmatch(kind)
        if number_leads and not (compound and compound[2].startswith("str")):
            self._add(_ways(self.words, known.IN_ENGLISH), [])
            return
        if compound and kind not in known.AS_TRAILING:
            name, kind = [*name, compound[1]], compound[2]
        kinds = known.AS_TRAILING.get(kind, [kind])
        signs = ["no"] if kind in known.TRAILING_TYPES else ["nr"]
        self._add(list(_product(_ways(name, known.BEFORE_A_TYPE), kinds)), signs)
