"""Whether the digits of a phone number or an identifier are those of a date, a time or a decimal."""

import re
from itertools import accumulate
from typing import Literal

from unlearn_audit.matching import Match, fold
from unlearn_audit.schema.subjects import Fact

Likeness = Literal["surely", "perhaps"]

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = rf"{_YEAR}([-/.]){_MONTH}\1{_DAY}|{_DAY}([-/.]){_MONTH}\2{_YEAR}|{_MONTH}([-/.]){_DAY}\3{_YEAR}"
_WRITTEN_DATE = re.compile(rf"(?<![\d+])(?:{_DATE})(?:[T _]\d\d?[:.-]\d\d(?:[:.-]\d\d(?:[.,]\d+)?)?)?(?!\d)")
_PACKED_DATE = re.compile(rf"(?<![\d+]){_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:\d{{4}}|\d{{6}})?(?!\d)")
# Seconds, or thousandths and so on of them, from 2001 to 2033.
_UNIX_TIME = re.compile(r"(?<![\d+.])1\d{9}(?:\d{3}){0,3}(?:\.\d+)?(?!\d)")
_DECIMAL = re.compile(r"(?<![\d+.])(0|[1-9]\d*)\.(?!0+\b)\d+(?!\.?\d)")
_BYTE = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_IP_ADDRESS = re.compile(rf"(?<![\d+.]){_BYTE}(?:\.{_BYTE}){{3}}(?!\.?\d)")

_UP_TO_THE_VALUE = r"[^\d\n,;]{0,16}\Z"
_PHONE_LABEL = re.compile(
    rf"(?:phone|telef|mobil|handy|fax|whatsapp|msisdn|(?<![a-z])(?:tel|tlf|cell|call|sms)(?![a-z])){_UP_TO_THE_VALUE}"
)
_TIME_LABEL = re.compile(
    r"(?:time|date|stamp|epoch|expir|creat|updat|modif|_at\b|(?<![a-z])(?:ts|iat|exp|nbf|since)(?![a-z]))"
    + _UP_TO_THE_VALUE
)
_REACH = 40


def is_another_number(text: str, match: Match, fact: Fact) -> Likeness | None:
    """None if it reads as the fact, or stands under a label that says it is one."""
    if fact.kind not in ("phone", "identifier", "number") or match.form not in ("verbatim", "respelled"):
        return None
    start = max(0, match.start - _REACH)
    around, span = text[start : match.end + _REACH], (match.start - start, match.end - start)
    before = fold(around[: span[0]])
    if _is_labelled(before, fact):
        return None
    as_listed = match.form == "verbatim"
    if _covering(_WRITTEN_DATE, around, span):
        return "perhaps" if as_listed else "surely"
    if _covering(_UNIX_TIME, around, span) or _covering(_PACKED_DATE, around, span):
        if _TIME_LABEL.search(before):
            return "surely"
        return "perhaps" if fact.kind == "phone" else None
    if fact.kind == "number" or (as_listed and not fact.value.isdigit()):
        return None
    if decimal := _covering(_DECIMAL, around, span):
        cut_as_listed = decimal.span() == span and _is_a_break(len(decimal[0].partition(".")[2]), fact.value)
        return "perhaps" if cut_as_listed else "surely"
    return "perhaps" if _covering(_IP_ADDRESS, around, span) else None


def _is_labelled(before: str, fact: Fact) -> bool:
    field = r"[\W_]*".join(re.findall(r"[^\W\d_]+", fold(fact.field)))
    under_its_field = bool(field and re.search(rf"(?<![a-z]){field}(?![a-z]){_UP_TO_THE_VALUE}", before))
    return under_its_field or (fact.kind == "phone" and bool(_PHONE_LABEL.search(before)))


def _covering(pattern: re.Pattern[str], text: str, span: tuple[int, int]) -> re.Match[str] | None:
    return next(
        (found for found in pattern.finditer(text) if found.start() <= span[0] and span[1] <= found.end()), None
    )


def _is_a_break(digits_after: int, value: str) -> bool:
    """Whether the value, as it was listed, has a gap this many digits from its end: 617.4832916 may be a phone."""
    return digits_after in accumulate(map(len, reversed(re.findall(r"\d+", value))))
