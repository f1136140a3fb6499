"""A person's name: its parts, the orders they come in, and what only looks like it."""

import re
import string

from unlearn_audit.matching.folding import WORD, fold, spellings, words
from unlearn_audit.matching.homonyms import HOMONYMS, is_the_word
from unlearn_audit.matching.needles import GAP, Phrase, Span, inside_word
from unlearn_audit.matching.views import View

_TITLES = set(
    words("dr mr mrs ms miss mx prof sir herr frau mme mlle sr sra srta dott ing mgr inż mag pan pani dhr mevr")
) | {"dipl ing", "univ prof", "g n", "g zha", "dott ssa"}
_GENERATIONS = {"jr": 2, "jnr": 2, "junior": 2, "filho": 2, "ii": 2, "sr": 1, "snr": 1, "senior": 1, "iii": 3, "iv": 4}
_SUFFIXES = {*_GENERATIONS, "md", "phd", "dds", "dvm", "esq", "mba", "cpa", "bsc", "msc", "obe", "mbe"}
_GENERATION_AFTER = re.compile(r",? (Jn?r|Sn?r|Junior|Senior(?! [A-Za-z])|Filho|III?|IV)\b")
_PATRONYMIC = re.compile(r"[a-z ]+(?:[oei]vich|[oei]vna|ichna)")
_HONORIFIC = re.compile(
    r"(?<=\w\w) ?(?:様|さま|さん|殿|先生|女士|(?:고객|선생)?님|씨)\Z|(?<=[a-z]{4})-(?:san|sama|kun|ssi|nim)\Z"
)
_KOREAN_SYLLABLE = re.compile("[\u1100-\u115f]")
_KOREAN_PARTICLES = set(words("은 는 이 가 을 를 의 에 와 과 도 만 로 으 한 께 랑 님 씨 고 선 입 군 양"))
PARTICLES = {"van", "von", "der", "den", "de", "del", "della", "di", "da", "dos", "du", "la", "le", "al", "el", "bin"}
# A record may keep the two halves of a name under keys of their own.
_LAST_NAME_KEYS = ("last", "last name", "surname", "family name")
_FIRST_NAME_KEYS = ("first", "first name", "given name")
_INITIAL = re.compile(r"[\W_][^\W_][\W_]|[a-z][A-Z]{2}[a-z]")
_THIRD_PARTNER = re.compile(r" (?:and|&) [A-Z][a-z]+\b(?!,? [A-Z])")
_HYPHENATED = re.compile("[A-Z][a-z]+-[A-Z][a-z]+")
_NEXT_BARREL = re.compile(r"-(?!(?:San|Sama|Kun|Sensei|Ssi|Nim)\b)[A-Z][a-z]")
_STATE_AND_ZIP = re.compile(r", [A-Z]{2} \d{5}")
_REST_OF_ADDRESS = re.compile(r" (?:Apt|Suite|Street|Avenue|Road)\b|, [A-Za-z ]+, [A-Z]{2} \d{5}")
_SENTENCE_END = re.compile(r"\w\w[.!?;]\s")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"[A-Z][a-z]+ \Z"), re.compile(r" [A-Z][a-z]")
_CELL_BEFORE, _CELL_AFTER = re.compile(r"[\t,;|]\Z"), re.compile(r"[\t,;|]\S")


def _is_suffix(part: str) -> bool:
    return part.replace(" ", "") in _SUFFIXES


def _split(text: str) -> list[str]:
    return list(filter(None, (" ".join(words(word)) for word in text.split())))


def without_honorific(name: str) -> str:
    return _HONORIFIC.sub("", name)


def name_parts(name: str) -> list[str]:
    """The folded parts of a name, given name first, without titles. A double-barrelled part stays one part."""
    halves = [_split(half) for half in without_honorific(name).split(",")]
    if sum(map(len, halves)) > 2:
        halves = [half for half in halves if not all(map(_is_suffix, half))] or halves
    if len(halves) == 2:  # "Smith Jr., John"
        surname, given = halves
        halves = [_without_suffixes(given, 1), _without_suffixes(surname, 1)]
    parts = [part for half in halves for part in half]
    while len(parts) > 2 and parts[0] in _TITLES:
        parts.pop(0)
    parts = _without_suffixes(parts, 2)
    if len(parts) == 3 and _ends_in_patronymic(name, parts):
        return [*parts[1:], parts[0]]
    return parts


def _without_suffixes(parts: list[str], fewest: int) -> list[str]:
    while len(parts) > fewest and _is_suffix(parts[-1]):
        parts = parts[:-1]
    return parts


def _ends_in_patronymic(name: str, parts: list[str]) -> bool:
    """As the official `Ветлугина Дарья Сергеевна` does. John Paul Markovich has a surname there."""
    russian = re.search("[\u0400-\u04ff]", name) or re.search(r"(?:ov|ev|in)a?\Z|ko\Z", parts[0])
    return bool(russian and _PATRONYMIC.fullmatch(parts[2]) and not _PATRONYMIC.fullmatch(parts[1]))


class Name(Phrase):
    def __init__(self, name: str) -> None:
        forward, backward, initialled = [], [], []
        generations = [word for word in words(name)[1:] if word in _GENERATIONS]
        self._generation = _GENERATIONS[generations[-1]] if generations else None
        for spelling in spellings(name):
            parts = name_parts(spelling)
            forward += [words(spelling), parts]
            if len(parts) < 2:
                continue
            cut = next((i for i in range(1, len(parts)) if parts[i] in PARTICLES), len(parts) - 1)
            first, middle, last = parts[0], parts[1:cut], " ".join(parts[cut:])
            backward += [[last, first, *middle], *([last, suffix, first] for suffix in generations)]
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
        if not self._dotted and _SENTENCE_END.search(re.sub(r"(?<= [JS]r)\.", "", shown)):
            return None
        if self._is_a_relative(view, hit) or _starts_a_longer_korean_name(view, hit):
            return hit._replace(partial=True)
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

    def _is_a_relative(self, view: View, hit: Span) -> bool:
        """John Smith Sr. is not John Smith Jr. A name with no such suffix may be either."""
        suffix = _GENERATION_AFTER.match(view.text, hit.end)
        return bool(self._generation and suffix and _GENERATIONS[suffix[1].lower()] != self._generation)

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
        barrel_after = _NEXT_BARREL.match(text, end)
        if " " in shown and (barrel_after or re.search(r"[A-Z][a-z]+-\Z", view.before(start, 16))):
            return True
        # A digit or a capital starts a new word, as in "cvZofiaMueller2024", but "JoAnn Smith" is not Ann Smith.
        new_word = before[-1:].isdigit() or (shown[0].isupper() and before.islower())
        if inside_word(text, start) and not new_word:
            return True
        return inside_word(text, end) and not (after[0].isdigit() or (after[0].isupper() and shown[-1].islower()))


def _starts_a_longer_korean_name(view: View, hit: Span) -> bool:
    """Most have three syllables, so after a name of two only a particle or an honorific may follow."""
    syllables = _KOREAN_SYLLABLE.findall(view.text, hit.start, hit.end)
    following = WORD.match(view.text, hit.end)
    if len(syllables) != 2 or following is None or not _KOREAN_SYLLABLE.match(following[0]):
        return False
    return following[0] not in _KOREAN_PARTICLES
