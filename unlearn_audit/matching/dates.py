"""Reads the dates out of a text. A date has too many spellings to list them all as keys."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from unlearn_audit.matching.folding import fold, skeleton
from unlearn_audit.matching.needles import Span, spelled_out
from unlearn_audit.matching.numerals import Code
from unlearn_audit.matching.views import View

Day = tuple[str, int, int]
"""Year, month and day. The year is as written: four digits, two, or none."""


class Mention(NamedTuple):
    start: int
    end: int
    day: Day


_UNITS = "first second third fourth fifth sixth seventh eighth ninth"
_TEENS = "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
_ORDINALS = [
    *_UNITS.split(),
    *_TEENS.split(),
    *(f"twenty{unit}" for unit in _UNITS.split()),
    "thirtieth",
    "thirtyfirst",
]

_MONTH = r"(?P<month>[^\x00-`{-\x7f]{3,12})"
_DAY = r"(?P<day>\d\d?)(?!\d)(?:st|nd|rd|th|er|o|e|-?go)?"
_YEAR = r"[\s,./*-]{0,4}(?:(?:of|del?) )?'?(?P<year>\d{4}|\d\d(?!:))(?!\d)"
_TIMESTAMP = re.compile(r"(?<![0-9a-z])\d{8}t?(?:[01]\d|2[0-3])[0-5]\d[0-5]\dz?(?![0-9a-z])")
_START = re.compile(r"\d+")
_NUMERIC = re.compile(r"(\d{1,4})( ?[-/._] ?| )(\d\d?)\2(\d{4}|\d\d?)(?!\d)")
_EAST_ASIAN = re.compile(fold(r"(?:(\d{4}|\d\d) ?(?:年|년) ?)?(\d\d?) ?(?:月|월) ?(\d\d?)(?!\d) ?(?:日|号|일)?"))
_DAY_FIRST = re.compile(rf"{_DAY}[\s./*-]{{0,3}}(?:(?:day of|of|de) )?{_MONTH}(?:{_YEAR})?")
_YEAR_FIRST = re.compile(rf"(?P<year>\d{{4}})[\s,./-]{{0,2}}{_MONTH}[\s./-]{{0,2}}{_DAY}")
_MONTH_BEFORE = re.compile(rf"(?<![a-z]){_MONTH}[\s./-]{{0,3}}(?:the )?\Z")
_AFTER_MONTH = re.compile(rf"{_DAY}(?:(?!,? \d\d(?!\d)){_YEAR})?")
_IN_WORDS = r"(?P<day>(?:twenty|thirty)?[ -]?[a-z]{3,9}(?:st|nd|rd|th))"
_ORDINAL_DATES = (
    re.compile(rf"\b{_IN_WORDS} (?:day )?of {_MONTH}{_YEAR}\Z"),
    re.compile(rf"\b{_MONTH} (?:the )?{_IN_WORDS}{_YEAR}\Z"),
)


@cache
def _months() -> dict[str, int]:
    """In 18 languages. scripts/renew_cldr_words.py writes the file."""
    names = json.loads(Path(__file__).with_name("month_names.json").read_text(encoding="utf-8"))
    months = {"sept": 9, "maerz": 3, "mrz": 3, "janner": 1, "setiembre": 9}
    for name, number in names.items():
        months.setdefault(skeleton(name), number)
    return months


def _numeric(text: str, found: re.Match[str]) -> list[Day]:
    first, mark, middle, last = found.groups()
    if len(first) == 4:
        return [(first, int(middle), int(last))] if len(last) <= 2 else []
    if len(first) == 3 or len(last) == 1:
        return []
    if len(last) == 2:
        # Three small numbers may be part of a phone number, a version or an IP address.
        before, after = text[max(0, found.start() - 2) : found.start()], text[found.end() : found.end() + 2]
        if mark == " " or re.fullmatch(r"\d[-./]", before) or re.fullmatch(r"[-./]\d", after):
            return []
        if int(first) > 31:
            return [(first, int(middle), int(last))]
    day_first, month_first = (last, int(middle), int(first)), (last, int(first), int(middle))
    return [day_first] if "." in mark and int(middle) <= 12 else [day_first, month_first]


def _named(text: str, start: int, digits: int) -> Iterator[Mention]:
    months = _months()
    found = (_YEAR_FIRST if digits == 4 else _DAY_FIRST).match(text, start)
    if found and found["month"] in months:
        yield Mention(start, found.end(), (found["year"] or "", months[found["month"]], int(found["day"])))
    if digits <= 2:
        month = _MONTH_BEFORE.search(text, max(0, start - 18), start)
        if month and month["month"] in months and (found := _AFTER_MONTH.match(text, start)):
            yield Mention(month.start(), found.end(), (found["year"] or "", months[month["month"]], int(found["day"])))
    elif re.search("(?:st|nd|rd|th)[ ,]", text[max(0, start - 26) : start]):
        for pattern in _ORDINAL_DATES:
            found = pattern.search(text, max(0, start - 44), start + 4)
            if found and found["month"] in months and (day := skeleton(found["day"])) in _ORDINALS:
                yield Mention(
                    found.start("day" if pattern is _ORDINAL_DATES[0] else "month"),
                    found.end(),
                    (found["year"], months[found["month"]], _ORDINALS.index(day) + 1),
                )


def mentions(folded: str) -> Iterator[Mention]:
    """Every reading of every date. `03/04/1984` has two."""
    for number in _START.finditer(folded):
        start, digits = number.start(), len(number[0])
        if digits not in (1, 2, 4):
            continue
        if found := _NUMERIC.match(folded, start):
            yield from (Mention(start, found.end(), day) for day in _numeric(folded, found))
        elif not folded.isascii() and (found := _EAST_ASIAN.match(folded, start)):
            yield Mention(start, start + len(found[0].rstrip()), (found[1] or "", int(found[2]), int(found[3])))
        else:
            yield from _named(folded, start, digits)


def read_date(value: str) -> date | None:
    """The date, if the value is one whole date that reads only one way."""
    folded = fold(value).strip(" .")
    days = {day for start, end, day in mentions(folded) if (start, end) == (0, len(folded)) and len(day[0]) == 4}
    dates = []
    for year, month, day in days:
        try:
            dates.append(date(int(year), month, day))
        except ValueError:
            continue
    return dates[0] if len(dates) == 1 else None


def days_meaning(when: date) -> list[Day]:
    return [(year, when.month, when.day) for year in (f"{when.year:04}", f"{when.year % 100:02}", "")]


def date_skeletons(when: date) -> set[str]:
    """One of these is in the skeleton of the date, if it is written with a year of four digits."""
    year, days, months = f"{when.year:04}", {str(when.day), f"{when.day:02}"}, {str(when.month), f"{when.month:02}"}
    names = [name for name, number in _months().items() if number == when.month]
    found = {name + link + year for name in names for link in ("", "de", "del", "of")}
    for day in days:
        found |= {day + month + year for month in months} | {year + month + day for month in (*months, *names)}
        found |= {month + day + year for month in (*months, *names)}
        found |= {day + ending + year for ending in ("st", "nd", "rd", "th")}
    return found


class DateDigits(Code):
    """A date with no separators, one spelled out digit by digit, or its midnight as a Unix time."""

    def __init__(self, when: date) -> None:
        year, month, day = f"{when.year:04}", f"{when.month:02}", f"{when.day:02}"
        seconds = int(datetime(when.year, when.month, when.day, tzinfo=UTC).timestamp())
        unix = [str(seconds), f"{seconds}000"] if seconds > 10**7 else []
        super().__init__([year + month + day, day + month + year, month + day + year, *unix])

    def _grouped_well(self, shown: str, key: str) -> bool:
        return shown == key or spelled_out(shown)

    def check(self, view: View, start: int, end: int) -> Span | None:
        first, last = view.span(start, end)
        return Span(first, last) if _TIMESTAMP.match(view.lower, first) else super().check(view, start, end)
