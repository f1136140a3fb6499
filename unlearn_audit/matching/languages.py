"""Signs that a name, or the text around it, is in a language.

An ending only makes a case where its language is spoken. In English, Julia Roberts is not Julia Robert's genitive.
"""

import re

from unlearn_audit.matching.folding import words
from unlearn_audit.matching.views import View

_REACH = 80  # characters on each side
_WORD_IN_PROSE = re.compile(r"(?<![\w/.'-])[a-z]+(?=[ ,:!?]|\.(?!\w)|\Z)")

_CYRILLIC = "[\u0400-\u04ff]"
_NAMES = {
    "Polish": r"[ąęłńśźż]|sz|cz|rz|(?:sk|ck|dzk)[ia]\b|w(?:ak|ski)\b",
    "Czech": r"[ěřůľ]|ová\b|[ýá]\b|[áíčš]e?k\b",
    "South Slavic": rf"i[ćč]\b|[đћђј]|{_CYRILLIC}ич\b",
    "Russian": _CYRILLIC,
    "Ukrainian": _CYRILLIC,
    "Lithuanian": r"[ėųū]|(?:iene|aite|yte|[iy]ute|auskas|[cč]ius|aitis|[uū]nas|inskas)\b",
    "Latvian": r"[āēīņļķģ]|(?:ovs|skis|ols|sons)\b",
    "Greek": "[\u0370-\u03ff]",
    "Finnish": r"nen\b|ää|yö|l[aä]\b(?<=[äö].)|(?:mäki|niemi|lahti|koski|järvi)\b",
    "Hungarian": r"[őű]|cs|zs|\bsz|\bnagy\b",
    "Turkish": r"[ğşı]",
}
_NAME_SIGNS = {language: re.compile(sign) for language, sign in _NAMES.items()}

# Common words that are not also common in English or a Romance language.
_WORDS = {
    "Polish": "dla od przez jest się oraz że pana pani panu panem panią został została dane klienta klientki w z ze",
    "Czech": "od jsem jsou byl byla pana paní panu panem pánovi pána že který která údaje zákazníka adresa ze ke je",
    "South Slavic": "za od kod je su nije koji koja gospodina gospodinu gospođe gospođi podaci adresa sam",
    "Russian": "для от что это был была клиента заявление адрес данные паспорт заказ",
    "Finnish": "ja oli ei että ovat kanssa osoite puhelinnumero tiedot tilaus lasku viesti asiakas lähetä lähetetty",
    "Hungarian": "az egy hogy nem volt és részére számla címe adatai levél küldtük küldve ügyfél",
    "Turkish": "bir bu için ile adresi adına telefonu müşteri sayın gönderildi siparişi bilgileri",
    "German": "der das und ist nicht von für mit ein eine wurde wir ich sie bitte zu auf lautet hat sind",
    "Nordic": "och og är inte ikke att på det har från fra som jag jeg ett til",
}
_COMMON_WORDS = {language: frozenset(words(listed)) for language, listed in _WORDS.items()}


def languages_of_name(name: str) -> set[str]:
    return {language for language, sign in _NAME_SIGNS.items() if sign.search(name.lower())}


def languages_around(view: View, start: int, end: int) -> set[str]:
    around = f"{view.lower[max(0, start - _REACH) : start]} {view.lower[end : end + _REACH]}"
    seen = set(_WORD_IN_PROSE.findall(around))
    return {language for language, common in _COMMON_WORDS.items() if seen & common}


def is_common_word(word: str, language: str) -> bool:
    return word in _COMMON_WORDS[language]
