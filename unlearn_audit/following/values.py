"""Which of a record's fields identify a person. A date of birth or a town does not, however private it is."""

import re
from collections.abc import Iterator, Sequence
from email.utils import parseaddr
from functools import lru_cache
from typing import NamedTuple

from unlearn_audit.attribution.parties import is_placeholder
from unlearn_audit.matching import chance, infer_kind, is_guessable
from unlearn_audit.matching.dates import mentions
from unlearn_audit.matching.entities import DETAILS, entity_of, is_person, label_words, says_id
from unlearn_audit.matching.folding import UNSPACED, fold, skeleton
from unlearn_audit.matching.guessing import STOCK
from unlearn_audit.matching.keys import stands_alone
from unlearn_audit.schema.subjects import Fact
from unlearn_audit.schema.trail import LeadKind
from unlearn_audit.stores.fields import RecordField
from unlearn_audit.stores.labels import understand
from unlearn_audit.stores.split_names import could_be_half

_SHORTEST, _LONGEST = 6, 200
_ID = re.compile(r"([\w][\w.:|-]{0,79}?)(?:\.0)?")
_NOBODY_IN_PARTICULAR = re.compile(r"(?:no-?reply|do-?not-?reply|support|help|sales|office|admin|contact|hello)@", re.I)
# By a pattern for the label's words: the name of the field, which is printed.
_IDENTIFIERS = {
    r"\b(?:device|imei|udid|idfv|push token|fingerprint)\b|\bmac\b": "device id",
    r"\b(?:idfa|gaid|aaid|maid|advertising|cookie|anonymous)\b": "advertising id",
    r"\biban\b|\bbank account\b": "bank account",
    r"\b(?:card (?:no|number|num)|loyalty (?:card|no|number|id))\b": "card number",
    r"\b(?:passport|ssn|nino|social security|national id|national insurance|tax id|tax n[ou])": "official id",
    r"\b(?:user ?name|login|handle|screen name)$": "username",
    r"\b(?:external|crm|stripe|auth)\b.*\bid$": "account id",
}
_OFTEN_NAMED = frozenset({"order", "ticket", "invoice", "conversation", "booking", "case", "claim", "session"})
_OF_A_REFERENCE = frozenset({"no", "nr", "num", "number", "nummer", "ref", "reference", "public", "confirmation"})
_PART_OF_AN_ADDRESS = re.compile(r"\b(?:city|town|ort|stadt|ville|zip|postcode|postal code|plz)\b")
_HOUSE_NUMBER = re.compile(r"\b(?:house|haus|huis|building|street) ?(?:no|nr|num|number|nummer)$")
_EARLIER_NAME = re.compile(r"\b(?:former|previous|old|prior) (?:full )?name$")
_BIRTH = re.compile(r"birth|\b(?:dob|born)\b|geburts(?:datum|tag)|geboorte|naissance|nacimiento|nasci(?:ta|mento)")
_A_STREET = re.compile(r"addr|adres|street|strasse|anschrift|\bline 1\b|direccion|indirizzo|\brue\b")


class Value(NamedTuple):
    kind: LeadKind
    what: str
    value: str

    @property
    def names_a_person(self) -> bool:
        """As a customer's id does, whether it is short or long."""
        return self.kind == "person's id" or (self.kind == "identifier" and is_person(entity_of(self.what)))


def id_in(field: RecordField) -> str | None:
    found = _ID.fullmatch(field.value)
    return found[1] if found and not is_placeholder(field.value) and found[1].strip("0") else None


def value_in(field: RecordField, label: str, beside: Sequence[RecordField]) -> Value | None:
    """`label` is the field's, after that of the object that holds it. `beside` are the fields of the same person."""
    if len(field.value) > _LONGEST or is_placeholder(field.value):
        return None
    if len(field.value) < _SHORTEST and not says_id(label):
        return None
    found = _contact(field, label, beside) if len(field.value) >= _SHORTEST else None
    found = found or _identifier(field, label)
    if found and found.kind in ("email", "phone", "address", "identifier"):
        fact = Fact.model_validate({"field": found.what, "kind": found.kind, "value": found.value})
        return None if is_guessable(fact) or chance(fact) == STOCK else found
    return found


def names_in(fields: Sequence[RecordField]) -> Iterator[tuple[RecordField, str]]:
    """Each first name with each surname. A whole name counts only under a label that says it is an earlier one."""
    short = [field for field in fields if could_be_half(field.value) and not is_placeholder(field.value)]
    # "I." is no half, and one Chinese character is.
    whole = [field for field in short if len(skeleton(field.value)) > 1 or UNSPACED.match(field.value)]
    firsts, lasts = ([f for f in whole if understand(f.label).role == role] for role in ("given", "family"))
    yield from ((last, f"{first.value} {last.value}") for first in firsts for last in lasts)
    earlier = (field for field in whole if _EARLIER_NAME.search(" ".join(label_words(field.label))))
    yield from ((field, field.value) for field in earlier if " " in field.value)


def is_often_named(entity: str) -> bool:
    """Logs, mail and file names refer to these, though no table may."""
    return entity.rpartition(" ")[2] in _OFTEN_NAMED


def reference_in(field: RecordField, entity: str) -> str | None:
    """An order's `number` or `order_ref`, if it is too long to be met by chance."""
    words = set(label_words(field.label)) - set(entity.split())
    id_ = id_in(field) if is_often_named(entity) and words and words <= _OF_A_REFERENCE else None
    return id_ if id_ and stands_alone(id_) else None


def birth_date_in(field: RecordField) -> str | None:
    """As YYYY-MM-DD. The first of January is what a form holds when nobody filled it in."""
    if not _BIRTH.search(" ".join(label_words(field.label))):
        return None
    days = (day for _, _, day in mentions(fold(field.value[:40])) if len(day[0]) == 4 and day[1:] != (1, 1))
    return next((f"{year}-{month:02}-{day:02}" for year, month, day in days), None)


def _contact(field: RecordField, label: str, beside: Sequence[RecordField]) -> Value | None:
    said = " ".join(label_words(label))
    if "@" in field.value:
        address = parseaddr(field.value)[1]
        is_one = infer_kind("", address) == "email" and not _NOBODY_IN_PARTICULAR.match(address)
        return Value("email", "email", address) if is_one else None
    if _A_STREET.search(said) and not _PART_OF_AN_ADDRESS.search(said) and not says_id(field.label):
        address = _whole_address(field, beside)
        if infer_kind("address", address) == "address":
            return Value("address", "address", address)
    return Value("phone", "phone", field.value) if infer_kind(label, field.value) == "phone" else None


def _whole_address(street: RecordField, beside: Sequence[RecordField]) -> str:
    """The town tells it from the same street elsewhere."""

    def labelled(pattern: re.Pattern[str]) -> list[str]:
        return [field.value for field in beside if pattern.search(" ".join(label_words(field.label)))]

    line = " ".join([street.value.replace("\n", ", "), *labelled(_HOUSE_NUMBER)[:1]])
    town = " ".join(part for part in labelled(_PART_OF_AN_ADDRESS) if part not in line)
    return f"{line}, {town}" if town else line


def _identifier(field: RecordField, label: str) -> Value | None:
    said, entity = " ".join(label_words(label)), entity_of(label)
    id_ = id_in(field)
    if id_ and says_id(label) and is_person(entity) and "bank" not in said:
        return None if field.listed else person_id(entity.rpartition(" ")[2], id_)
    what = _sort_of_identifier(said)
    is_code = what and infer_kind("id", field.value) == "identifier" and infer_kind("", field.value) != "date"
    if what and is_code and (what != "device id" or says_id(label) or len(label_words(label)) == 1):
        short_serial = says_id(label) and field.value.isdigit() and not stands_alone(field.value)
        if not short_serial or what in ("official id", "card number", "bank account"):
            return Value("identifier", what, field.value)
    detail = next((each for each in DETAILS if f" {entity}".endswith(f" {each}")), None)
    return Value("detail's id", detail, id_) if id_ and detail and label_words(label)[-1] == "id" else None


@lru_cache(maxsize=4096)
def _sort_of_identifier(said: str) -> str | None:
    return next((name for pattern, name in _IDENTIFIERS.items() if re.search(pattern, said)), None)


def person_id(entity: str, id_: str) -> Value:
    """A long one is a value like any other, which a model can be asked for."""
    fact = Fact(field="", kind="identifier", value=id_)
    if stands_alone(id_) and not is_guessable(fact):
        return Value("identifier", f"{entity.rpartition(' ')[2]} id", id_)
    return Value("person's id", entity, id_)
