"""A name in Latin letters, as a card or a carrier's form has it, where its own script is not folded to them.

Many names come out alike in Latin letters, so such a match is weaker than one of the name itself.
"""

import re
import unicodedata
from itertools import product

from anyascii import anyascii

from unlearn_audit.matching.folding import fold, words
from unlearn_audit.matching.names import without_honorific
from unlearn_audit.matching.needles import GAP, Phrase, Span
from unlearn_audit.matching.views import View

ROMANISED = "romanised"

_SYLLABIC = re.compile("[\u3400-\u9fff\uac00-\ud7af]{2,5}")
"""Chinese characters or Hangul, with the family name first and no space after it."""
_TWO_SYLLABLES = re.compile("欧阳|歐陽|司马|司馬|上官|诸葛|諸葛|东方|皇甫|司徒|夏侯|남궁|황보|제갈|선우|독고")
# Family names that passports spell otherwise than the standard does, or that are read in a way of their own.
_USUAL = dict(
    each.split(":")
    for each in """
    김:kim 이:lee,yi,rhee 박:park,pak 최:choi 정:jung,chung 강:kang 조:cho 윤:yoon 장:chang 임:lim,yim 오:oh 신:shin
    서:suh 권:kwon 안:ahn 류:yoo,yu 유:yoo,you 전:jun,chun 고:ko,koh 문:moon 백:baik,paik 허:huh,hur 심:shim 노:noh,roh
    곽:kwak 성:sung 주:joo 우:woo 구:koo,ku 천:chun 현:hyun 변:byun 엄:um
    曾:zeng 单:shan 單:shan 解:xie 仇:qiu 区:ou 區:ou 朴:piao 查:zha 翟:zhai 乐:yue 沈:shen 吕:lyu,lv 呂:lyu,lv
    王:wong 黄:wong 黃:wong 陈:chan,tan 陳:chan,tan 李:lee 张:chang,cheung 張:chang,cheung 林:lam,lim 刘:lau 劉:lau
    """.split()  # noqa: SIM905 - a list of strings would take a line a name
)
_KOREAN_VOWELS = (("yeong", "young"), ("eo", "u"), ("u", "oo"), ("hui", "hee"), ("gy", "ky"))
_SHORTEST = 4


def romanised_wordings(name: str) -> list[list[str]]:
    """Each is a family name and a given name, in either order. There are none for a name that folds to Latin."""
    name = without_honorific(unicodedata.normalize("NFKC", name))
    if fold(name).isascii():
        return []
    found = []
    for one, other in _halves(name):
        for last, first in product(_as_family_name(one), _as_given_name(other)):
            if last and first and len(last + first) >= _SHORTEST:
                found += [[last, first], [first, last]]
    return found


def _halves(name: str) -> list[tuple[str, str]]:
    parts = re.split(r"[\s,・·]+", name.strip())
    if len(parts) > 1:
        return [(parts[0], " ".join(parts[1:])), (parts[-1], " ".join(parts[:-1])), (parts[-1], parts[0])]
    if not _SYLLABIC.fullmatch(name):
        return []
    cut = 2 if len(name) > 3 or (len(name) == 3 and _TWO_SYLLABLES.match(name)) else 1
    return [(name[:cut], name[cut:])]


def _syllables(part: str) -> list[str]:
    """Chinese and Korean syllables come with a capital each, and may be written apart."""
    return words(re.sub("(?<=[a-zA-Z])(?=[A-Z])", " ", anyascii(part)))


def _as_family_name(part: str) -> list[str]:
    return [" ".join(_syllables(part)), *_USUAL.get(part, "").split(",")]


def _as_given_name(part: str) -> list[str]:
    syllables = _syllables(part)
    if not re.fullmatch("[\uac00-\ud7af]{1,3}", part):
        return [" ".join(syllables)]
    ways = (dict.fromkeys([each, *(each.replace(*pair) for pair in _KOREAN_VOWELS)]) for each in syllables)
    return list(map(" ".join, product(*ways)))


class Romanised(Phrase):
    def __init__(self, name: str) -> None:
        super().__init__(romanised_wordings(name))

    def check(self, view: View, start: int, end: int) -> Span | None:
        hit = super().check(view, start, end)
        shown = view.text[hit.start : hit.end] if hit else ""
        # "Lina" is not Li Na, and "he said" is nobody.
        is_written_as_a_name = GAP.search(shown) and shown[0].isupper() and not shown[1:].islower()
        return hit._replace(form=ROMANISED) if hit and is_written_as_a_name else None
