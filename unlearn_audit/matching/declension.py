"""The cases of a personal name, in the languages that change a name's own letters.

A table's row is an ending, then what replaces it in each case: `ek: ka kowi` makes Marka and Markowi of Marek. `-` is
nothing, and `/` parts two choices. The longest ending that fits is used; `*` fits any consonant. A word that fits no
row does not decline. Both halves of a name stand in the same case, which keeps Daniela Nowak apart from Daniel Nowak.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from unlearn_audit.matching.folding import skeleton, words

Table = dict[str, list[list[str]]]


# Names come here without their soft signs.
_MENS_NAMES = set(words("Никита Микита Лука Иля Ілля Кузма Фома Хома Олекса Микола Савва Данила Nikola Kuba Ilija"))
_HIS_SURNAME = re.compile(r"(?:ov|ev|sk[iy]i?)\Z")
_HER_SURNAME = re.compile(r"(?:ova|eva|ska|skaya)\Z")


def _table(text: str) -> Table:
    rows = (row.partition(":") for row in re.split(r"[;\n]", text) if row.strip())
    return {
        skeleton(ending): [list(dict.fromkeys(map(skeleton, case.split("/")))) for case in cases.split()]
        for endings, _, cases in rows
        for ending in endings.split()
    }


def _cases(word: str, table: Table) -> list[list[str]] | None:
    for length in range(min(4, len(word) - 1), -1, -1):
        stem, ending = word[: len(word) - length], word[len(word) - length :]
        if ending in table and (ending or word[-1] not in "aeiouy"):
            return [[stem + each for each in case] for case in table[ending]]
    return None


@dataclass(frozen=True)
class Declension:
    language: str
    nouns: Table
    """For given names, and for surnames that are nouns."""
    his_surnames: Table
    her_surnames: Table
    her_endings: tuple[str, ...] = ("a",)
    only_own_names: bool = False
    """Foreign names take other endings, or none."""

    def forms(self, given: str, surname: str) -> Iterator[tuple[str, str]]:
        """The given name and the surname in each case, folded. Each barrel of a surname declines."""
        given_cases = _cases(given, self.nouns)
        if given_cases is None:
            return
        if given.endswith(self.her_endings) and given not in _MENS_NAMES and not _HIS_SURNAME.search(surname):
            yield from self._pairs(given_cases, surname, hers=True)
            return
        yield from self._pairs(given_cases, surname, hers=False)
        if _HER_SURNAME.search(surname):  # Ingrid Nováková, Любовь Андреева
            yield from self._pairs([[given, given + "i", given + "yu"]] * len(given_cases), surname, hers=True)

    def _pairs(self, given_cases: list[list[str]], surname: str, *, hers: bool) -> Iterator[tuple[str, str]]:
        barrels = surname.split()
        table = self.her_surnames if hers else self.nouns | self.his_surnames
        barrel_cases = [_cases(barrel, table) or [[barrel]] * len(given_cases) for barrel in barrels]
        for case in zip(given_cases, *barrel_cases, strict=True):
            for first, *last in product(*case):
                # A man's name with only its first half changed is a woman's: Daniela Nowak, Aleksandra Shevchenko.
                if hers or last != barrels or not first.endswith("a"):
                    yield first, " ".join(last)


# Genitive, dative, accusative, instrumental, locative.
_POLISH_A = """
a: y/i ie ę ą ie; ka: ki ce kę ką ce; ga: gi dze gę gą dze; ta: ty cie tę tą cie; da: dy dzie dę dą dzie
ra: ry rze rę rą rze; la: li/ły li/le lę lą li/le; ia: ii/i ii/i ię ią ii/i; ja: ji/i ji/i ję ją ji/i
cha: chy sze chę chą sze
"""
_POLISH = Declension(
    "Polish",
    _table(f"""{_POLISH_A}
        *: a owi a em ie/u; k: ka kowi ka kiem ku; g: ga gowi ga giem gu; r: ra rowi ra rem rze; t: ta towi ta tem cie
        ek: ka kowi ka kiem ku; el: la/ela lowi/elowi la/ela lem/elem le/lu/elu
        ec: ca/eca cowi/ecowi ca/eca cem/ecem cu/ecu
        s: sa/sia sowi/siowi sa/sia sem/siem sie/siu; o: a owi a em ie/u
        iec: ca cowi ca cem cu; l: la lowi la lem le/lu
        der: dra drowi dra drem drze; per: pra prowi pra prem prze; d: da dowi da dem dzie
        n: na/nia nowi/niowi na/nia nem/niem nie/niu; i: iego iemu iego im im; y: ego emu ego ym ym"""),
    _table("o: y/i ie ę ą ie; ko: ki ce kę ką ce; e: ego emu ego em em"),
    _table(
        f"""{_POLISH_A}
        ska: skiej skiej ską ską skiej; cka: ckiej ckiej cką cką ckiej; dzka: dzkiej dzkiej dzką dzką dzkiej
        na: ny/nej nie/nej nę/ną ną nie/nej"""
    ),
)
# Genitive, dative and locative, accusative, instrumental, vocative. Slovak's endings are the second choices.
_CZECH_A = "a: y/i ě/e/i/ovi u ou o; ka: ky ce/ke/kovi ku kou ko; ra: ry ře/re/rovi ru rou ro; ie: ie ii ii ií ie"
_CZECH = Declension(
    "Czech",
    _table(f"""{_CZECH_A}
        *: a/e ovi/u/i a/e em/om e/i/u; ek: ka kovi/ku ka kem/kom ku; ec: ce/ca covi ce/ca cem/com če
        el: la/ela lovi/elovi la/ela lem/elem/lom le/eli; ter: tra trovi tra trem/trom tre
        í: ího ímu ího ím í; ý: ého ému ého ým ý"""),
    {},
    _table("á: é/ej é/ej ou/ú ou á"),
    ("a", "ie"),
)
# Genitive, dative and locative, accusative, instrumental.
_SOUTH_SLAVIC = Declension(
    "South Slavic",
    _table("*: a u a om/em; o: a u a om; tar: tra tru tra trom; dar: dra dru dra drom; a: e i u/o om/o"),
    {},
    {},
)
_RUSSIAN_A = "а: ы/и е у ой/ей е; я: и е ю ей е; ия: ии ии ию ией ии"
_RUSSIAN = Declension(
    "Russian",
    _table(f"""{_RUSSIAN_A}
        *: а/я у/ю а/я ом/ем е; й: я ю я ем е; ий: ия ию ия ием ии; авел: авла авлу авла авлом авле"""),
    _table("""
        ов: ова ову ова овым ове; ев: ева еву ева евым еве; ин: ина ину ина иным ине; ын: ына ыну ына ыным ыне
        ий ый ой: ого ому ого им/ым ом; ых: ых ых ых ых ых; их: их их их их их"""),
    _table(f"""{_RUSSIAN_A}
        ова: овой овой ову овой овой; ева: евой евой еву евой евой; ина: иной иной ину иной иной
        ына: ыной ыной ыну ыной ыной; ая: ой ой ую ой ой"""),
    only_own_names=True,
)
# Genitive, dative, accusative, instrumental.
_UKRAINIAN_A = "а: и і у ою; я: і і ю ею; ія: ії ії ію ією; га: ги зі гу гою; ка: ки ці ку кою; ха: хи сі ху хою"
_UKRAINIAN = Declension(
    "Ukrainian",
    _table(f"""{_UKRAINIAN_A}
        *: а/я у/ю/ові/еві а/я ом/ем; о: а у/ові а ом; й: я ю/єві я єм; ець: ця цю/цеві ця цем; ок: ка ку/кові ка ком
        дір: дора дору/дорові дора дором"""),
    _table("ий: ого ому ого им; ов: ова ову ова овим; ін: іна іну іна іним"),
    _table(f"{_UKRAINIAN_A}; ська: ської ській ську ською; ова: ової овій ову овою; іна: іної іній іну іною"),
    only_own_names=True,
)
# Genitive, dative, accusative, instrumental, vocative.
_LITHUANIAN_HER = "ė: ės ei ę e e; a: os ai ą a a"
_LITHUANIAN = Declension(
    "Lithuanian",
    _table(f"""{_LITHUANIAN_HER}
        as: o ui ą u ai; is: io iui į iu i; ys: io iui į iu y; tis: čio čiui tį čiu ti; us: aus ui ų umi/u au"""),
    {},
    _table(_LITHUANIAN_HER),
    ("a", "e"),
    only_own_names=True,
)
# Genitive, dative, accusative.
_LATVIAN_HER = "a: as ai u; e: es ei i"
_LATVIAN = Declension(
    "Latvian",
    _table(f"{_LATVIAN_HER}; s: a am u; is: a im i"),
    {},
    _table(_LATVIAN_HER),
    ("a", "e"),
    only_own_names=True,
)
# Genitive, accusative, vocative.
_GREEK = Declension(
    "Greek",
    _table("ος: ου ο ε/ο; ης: η η η; ας: α α α; α: ας α α; η: ης η η"),
    {},
    {},
    ("a", "i"),
    only_own_names=True,
)
DECLENSIONS = (_POLISH, _CZECH, _SOUTH_SLAVIC, _RUSSIAN, _UKRAINIAN, _LITHUANIAN, _LATVIAN, _GREEK)

_FINNISH_STEMS = _table("""
nen: se/s; kki: ki; kko: ko; kka: ka; tti: ti; tto: to; tta: ta; ppi: pi; ppo: po; ppa: pa; nta: nna; lta: lla
hto: hdo; hti: hde; aki: ae/ake; oki: oe/oke; ski: ske; emi: eme; rvi: rve; ivi: ive; mmi: mme; ari: are; rmi: rme
""")


def finnish_stems(surname: str) -> list[str]:
    """What stands before an ending, where that is not the name itself: Virtanen, Virtaselle."""
    cases = _cases(surname, _FINNISH_STEMS)
    return cases[0] if cases else []
