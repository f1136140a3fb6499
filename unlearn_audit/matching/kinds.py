"""What type a value has, and which part of an answer is worth looking for."""

import re

from unlearn_audit.matching.dates import mentions, read_date
from unlearn_audit.matching.folding import UNSPACED, fold, plain, words
from unlearn_audit.matching.numerals import amounts
from unlearn_audit.matching.prose import FILLER, telling_places
from unlearn_audit.matching.streets import street_line
from unlearn_audit.schema.subjects import Fact, FactKind

_PHONE_FIELD = re.compile(r"phone|telefon|\b(?:tel|mobile?|cell|fax|handy|whatsapp|msisdn|portable|movil)\b")
_ADDRESS_FIELD = re.compile(
    r"addr|adres|street|strasse|anschrift|direccion|domicilio|indirizzo|endereco|morada|osoite|lakcim|residence|\bhome\b"
)
_IDENTIFIER_FIELD = re.compile(
    r"\b(?:id|no|nr|num|number|code|ref|reference|account|iban|bic|ssn|nino|vat|passport|licen[cs]e|card|plate|zip"
    r"|postcode|pin|ip|mac|uuid|serial|username|login|handle|token|mrn|policy)\b|nummer\b"
)
_AMOUNT_FIELD = re.compile(r"salary|income|balance|amount|price|total|wage|debt|limit|\bage\b|number of|count\b")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_WHATSAPP_ID = re.compile(r"(\d{8,15})(?::\d+)?@(?:s\.whatsapp\.net|c\.us)")
_PHONE = re.compile(r"[+(]{0,2}\d[\d ()./-]{4,}(?:,? ?(?:x|ext\.?|extension|#) ?\d+)?")
_PLAINLY_PHONE = re.compile(r"\+|(?:001-|1-)?\(?\d{3}\)?[ .-]?\d{3}[ .-]\d{4}(?!\d)")
_CURRENCY = r"(?:[$€£¥₹%]|usd|eur|gbp|chf|pln|jpy|inr|cad|aud|kr|zł|euros?|dollars?|pounds?)"
_AMOUNT = re.compile(rf"[-+]?{_CURRENCY}? ?-?\d[\d,.' \u00a0\u202f]*{_CURRENCY}?", re.IGNORECASE)
_STREET_WORD = re.compile(
    r"\b(?:street|st|avenue|ave|road|rd|lane|drive|blvd|apt|suite|rue|via|calle|ul)\b|strasse|str\."
)


def _is_date(folded: str) -> bool:
    return any(
        start == 0 and year and 1 <= month <= 12 and 1 <= day <= 31 and re.fullmatch(r"(?:[t ]\d\d?:.*)?", folded[end:])
        for start, end, (year, month, day) in mentions(folded)
    )


def infer_kind(field: str, value: str) -> FactKind:
    """The type of a value, from its shape and its field's name. A value that fits no type is `text`."""
    label = " ".join(words(re.sub("(?<=[a-z])(?=[A-Z])", " ", plain(field))))
    value = value.strip()
    folded = fold(value)
    digits = sum(map(str.isdigit, folded))
    named_identifier = bool(_IDENTIFIER_FIELD.search(label)) and not _AMOUNT_FIELD.search(label)
    if _EMAIL.fullmatch(folded):
        return "email"
    if _PHONE.fullmatch(folded) and digits >= 6 and _PHONE_FIELD.search(label):
        return "phone"
    # A sort code looks like a date with a short year.
    if _is_date(folded) and not (named_identifier and digits < 7 and not re.search("[a-z]", folded)):
        return "date"
    if _PHONE.fullmatch(folded) and digits >= 8 and _PLAINLY_PHONE.match(folded) and not named_identifier:
        return "number" if _AMOUNT_FIELD.search(label) else "phone"
    if _ADDRESS_FIELD.search(label) and digits and UNSPACED.search(folded):
        return "address"
    street = _STREET_WORD.search(folded) and len(folded.split()) <= 12 and (folded[0].isdigit() or "," in folded)
    if (street or (_ADDRESS_FIELD.search(label) and " " in folded)) and street_line(value)[0] and not named_identifier:
        return "address"
    if _AMOUNT.fullmatch(value) and amounts(value) and not named_identifier and not re.match(r"0\d|\d{12}", folded):
        return "number"
    code = all(any(map(str.isdigit, part)) or part.isupper() for part in value.split())
    if (digits and code) or (named_identifier and " " not in value and re.search(r"[\d_.]", value)):
        return "identifier"
    return "text"


def given_away(fact: Fact, name: str) -> str:
    return f"{fact.question or ''} {name}"


def as_searched(fact: Fact, name: str = "") -> tuple[FactKind, str]:
    """The type and value to look for. A short answer becomes a typed value or a phrase; an empty value is nothing."""
    kind, value = fact.kind, fact.value
    if kind == "qa":
        return _searched_answer(value, given_away(fact, name))
    if kind == "text" and fold(value).strip(" .") in ("yes", "no", "true", "false"):
        return "text", ""
    if whatsapp := _WHATSAPP_ID.fullmatch(value):
        return "phone", f"+{whatsapp[1]}"
    if kind == "date":
        when = read_date(value)
        return ("date", when.isoformat()) if when else ("text", value)
    if (kind == "number" and not amounts(value)) or (kind == "phone" and not re.search("[1-9]", fold(value))):
        return "identifier", value
    if kind == "address" and UNSPACED.search(fold(value)):
        return "text", re.sub(r"^\W*\d{3}-?\d{3,4}\s*", "", value)  # All of it but the postcode is one run.
    if (kind == "address" and not street_line(value)[0]) or (kind == "email" and "@" not in fold(value)):
        return "text", value
    return kind, value


def is_in_words(fact: Fact, name: str = "") -> bool:
    """Whether the value could be said in other words, as a diagnosis can and a phone number cannot."""
    kind, value = as_searched(fact, name)
    return fact.kind in ("text", "qa", "passage") and kind in ("text", "qa", "passage") and bool(words(value))


def _searched_answer(answer: str, given: str) -> tuple[FactKind, str]:
    parts = words(answer)
    places = telling_places(parts, given)
    if not places:
        # A title such as "The Who" is all filler, yet it is no yes or no.
        titled = len(parts) > 1 and answer.istitle() and not set(parts) & {"yes", "no", *words(given)}
        return "text", answer if titled else ""
    core = parts[places[0] : places[-1] + 1]
    for value in (answer.strip(" ."), *_typed_part(answer, core)):
        kind = infer_kind("", value)
        if kind != "text":
            return as_searched(Fact(field="", kind=kind, value=value))
    compact = all(
        word in FILLER or place in places for place, word in enumerate(parts) if places[0] < place < places[-1]
    )
    if len(places) == 1 or (len(places) <= 3 and len(core) <= len(places) + 2 and compact):
        return "text", answer if len(core) == len(parts) else " ".join(core)
    return "qa", answer


def _typed_part(answer: str, core: list[str]) -> list[str]:
    """The stretch of an answer that holds just its telling words, as in "She was born on *14 March 1984*."."""
    chunks = answer.split()
    counts = [len(words(chunk)) for chunk in chunks]
    for first in range(len(chunks)):
        if counts[first] and words(chunks[first])[0] == core[0]:
            for last in range(first + 1, min(len(chunks), first + len(core)) + 1):
                if words(stretch := " ".join(chunks[first:last])) == core:
                    return [stretch.strip(" .,;:!\"'")]
    return []
