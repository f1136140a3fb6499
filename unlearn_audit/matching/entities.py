"""What a label is the id of: `customer_id`, `CustNo` and the table `dim_customers` all say "customer"."""

import re
from functools import lru_cache

from anyascii import anyascii

ID_WORDS = ("id", "ids", "no", "nr", "num", "number", "nummer", "key", "ref", "fk", "pk", "uuid", "guid")
PEOPLE = frozenset(
    {"customer", "user", "client", "member", "account", "patient", "subscriber", "contact", "profile", "person"}
    | {"employee", "student", "guest", "lead", "candidate", "applicant", "donor", "player", "visitor"}
    | {"kunde", "klant", "cliente", "usuario", "utilisateur", "benutzer", "mitglied", "kund", "klient"}
)
"""Entities whose rows are people."""
DETAILS = frozenset({"address", "phone", "email", "device", "card", "payment method"})
"""Entities whose rows are each one value of a person's."""
SHORT_FORMS = {"cust": "customer", "usr": "user", "acct": "account", "ord": "order", "addr": "address"}

_IRREGULAR = {"people": "person", "kunden": "kunde", "klanten": "klant", "mitglieder": "mitglied", "status": "status"}
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_GLUED = re.compile(r"([a-z]{4,}?)(id|nummer|number|nr)")
# Ordinary words that end as an id's label does.
_NOT_GLUED = frozenset({"invalid", "android", "prepaid", "unpaid", "liquid", "hybrid", "postpaid", "phonenumber"})
_ABOUT_THE_TABLE = frozenset(
    {"tbl", "dim", "fact", "stg", "raw", "export", "dump", "backup", "copy", "old", "data", "table", "list", "all"}
)


@lru_cache(maxsize=8192)
def label_words(label: str) -> tuple[str, ...]:
    found: list[str] = []
    for word in re.findall(r"[a-z]+|\d+", _WORD_START.sub(" ", anyascii(label)).lower()):
        glued = None if word in _NOT_GLUED else _GLUED.fullmatch(word)
        found += glued.groups() if glued else [word]
    return tuple(found)


def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    word = re.sub(r"(?<=[^aeiou])ies$", "y", word) if word != "cookies" else "cookie"
    word = re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|(?<=..[^su])s$", "", word)
    return SHORT_FORMS.get(word, word)


def says_id(label: str) -> bool:
    words = label_words(label)
    return bool(words) and (words[-1] in ID_WORDS or words[0] in ("id", "fk", "pk"))


@lru_cache(maxsize=8192)
def entity_of(label: str) -> str:
    """Empty for a bare `id`."""
    words = [word for word in label_words(label) if word not in ID_WORDS]
    return " ".join([*words[:-1], *map(singular, words[-1:])])


@lru_cache(maxsize=1024)
def entity_of_table(name: str) -> str:
    return entity_of(" ".join(word for word in label_words(name) if word not in _ABOUT_THE_TABLE)) or entity_of(name)


def is_about(label: str, entity: str) -> bool:
    """`billing_customer_id` is about a customer too."""
    return f" {entity_of(label)}".endswith(f" {entity}")


def is_person(entity: str) -> bool:
    return entity.rpartition(" ")[2] in PEOPLE
