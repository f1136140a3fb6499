"""What a column's or a key's label says about the values under it, in many languages."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from anyascii import anyascii

Role = Literal["given", "middle", "family", "name", "contact", "other", "unknown"]

# All are matched against a label's words in plain small letters. A space stands for a space or none.
_GIVEN = (
    "(first|given|christian|fore|f|frst|fst|nick|preferred) (names?|nm)|first|given|fn|vorname|vname|rufname|prenoms?"
    "|voornaam|voornamen|fornamn|fornavn|etunimi|eesnimi|imie|imiona|(krestni )?jmeno|keresztnev|prenume|ime|imya"
    "|vardas|primer nombre|primeiro nome|nome proprio|nama depan|onoma"
)
_FAMILY = (
    "(last|family|sur|l|lst|maiden|birth|married) (names?|nm)|last|family|ln|sn|nachname|nname|zuname|familienname"
    "|geburtsname|nom de (famille|naissance)|achternaam|apellidos?|cognoms?|cognome|sobrenome|apelido|efternamn"
    "|etternavn|efternavn|sukunimi|perekonnanimi|nazwisko|prijmeni|priezvisko|vezeteknev|nume de familie|prezime"
    "|priimek|famili[yi]a|prizvishche|pavarde|uzvards|soyadi?|nama belakang|eponymo"
)
_MIDDLE = "middle( names?| initial)?|m name|tussenvoegsel|patronymic|otchestvo|segundo nombre"
# Each is a whole name in one language or table, and half of one in another.
_NAME = "names?|nom|nombres?|nome|naam|navn|namn|nimi|nume|nev|adi?"
_CONTACT = "e mail|mail|courriel|correo|phone|telephone|telefono?|tel|mobile|address|adresse|dob|born|birthday"
_OTHER = (
    "city|town|ville|stadt|ort|ciudad|state|province|region|county|country|pays|land|street|zip|postcode|company|firm"
    "|employer|department|status|type|kind|category|level|role|currency|language|locale|gender|colou?r|plan|product"
    "|method|date|time|at|login|seen|modified|updated|total|amount|price|count|size|version|id|no|number|qty|title"
)
_IN_OTHER_SCRIPTS: dict[str, Role] = {
    **dict.fromkeys(["名", "名字", "メイ", "이름", "الاسم الأول", "שם פרטי"], "given"),
    **dict.fromkeys(["姓", "姓氏", "苗字", "セイ", "성", "اسم العائلة", "שם משפחה"], "family"),
}
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]|\d)")
_FILLER = re.compile(r"\b(names?|legal|former|previous|old|your|the|of|s|de|del|des|du|txt|str)\b")


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern.replace(' ', ' ?')})\b")


_ROLES: list[tuple[Role, re.Pattern[str]]] = [
    ("middle", _words(_MIDDLE)),
    ("given", _words(_GIVEN)),
    ("family", _words(_FAMILY)),
    ("contact", _words(_CONTACT)),
    ("other", _words(_OTHER)),
    ("name", _words(_NAME)),
]
# With no break between the words, as in CUSTFIRSTNAME.
_GLUED = re.compile("(?<=[a-z])(?=(first|last|given|family|sur|vor|nach)name)")
# "last" and "first" alone label half a name, and in "last login" or "first order" they do not.
_WEAK = re.compile(r"(first|last|given|family) (?!names?\b|nm\b|\d)")


class Label(NamedTuple):
    role: Role
    whose: str = ""
    """The rest of the label, such as "billing", which tells one person in a record from another."""


def words_of(label: str) -> str:
    """In plain small letters: "cust surname 2" for `custSurname_2`."""
    return " ".join(re.findall(r"[a-z]+|\d+", _WORD_START.sub(" ", anyascii(label)).lower()))


@lru_cache(maxsize=4096)
def understand(label: str) -> Label:
    if len(label) > 80:
        return Label("unknown")
    if role := _IN_OTHER_SCRIPTS.get(unicodedata.normalize("NFKC", label).strip()):
        return Label(role)
    plain = _GLUED.sub(" ", words_of(label))
    for role, pattern in _ROLES:
        found = pattern.search(plain)
        if found and not _WEAK.match(plain, found.start()):
            rest = f"{plain[: found.start()]} {plain[found.end() :]}"
            return Label(role, " ".join(_FILLER.sub("", rest).split()))
    return Label("unknown")


def is_half(label: str) -> bool:
    return understand(label).role in ("given", "family")
