"""Dates as people write them, to YYYY-MM-DD. A date that reads two ways is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from unlearn_audit.inputs.documents import Node
from unlearn_audit.inputs.forms import DateOrder
from unlearn_audit.matching import fold
from unlearn_audit.matching.dates import mentions

_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_TIME = re.compile(r"(?:T|,? )(\d\d?:\d\d)[\d:.]* ?(?:[AP]M)? ?(Z|UTC|[-+]\d\d:?\d\d)?$", re.IGNORECASE)
_NUMERIC = re.compile(r"(\d{1,4})[-./ 年]{1,2}(\d\d?)[-./ 月]{1,2}(\d{1,4})[.日]?|(\d{4})(\d\d)(\d\d)")
_AS_ISO = "Write it as YYYY-MM-DD. If it is no date, give it `type: text`."


def _readings(text: str) -> dict[DateOrder | None, str]:
    """Each date that the text could be, by the order that it takes. A year of two digits gives none."""
    text = _TIME.sub("", text)
    parts: dict[DateOrder | None, tuple[str, str | int, str]] = {}
    if numeric := _NUMERIC.fullmatch(text):
        first, middle, last = filter(None, numeric.groups())
        parts = {None: (first, middle, last), "day-first": (last, middle, first), "month-first": (last, first, middle)}
    elif any(map(str.isalpha, text)):
        folded = _WEEKDAY.sub("", fold(text)).rstrip(" .")
        whole = [day for start, end, day in mentions(folded) if (start, end) == (0, len(folded))]
        parts = {None: (whole[0][0], whole[0][1], str(whole[0][2]))} if whole else {}
    readings = {}
    for order, (year, month, day) in parts.items():
        if len(year) == 4 and len(day) <= 2:
            with suppress(ValueError):
                readings[order] = date(int(year), int(month), int(day)).isoformat()
    return readings


def column_order(texts: Iterable[str]) -> DateOrder | None:
    """The order that a column's dates show, if some can be read in only one and none in only the other."""
    readings = (_readings(text) for text in texts if len(text) < 60)
    orders = {order for one in readings if len(one) == 1 for order in one if order}
    return orders.pop() if len(orders) == 1 else None


def iso_date(text: str, node: Node, order: DateOrder | None, *, birth: bool) -> str:
    readings = _readings(text)
    if not readings:
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):
            fix = "Format the column as dates, and save it again."
            raise node.error("This date is a spreadsheet's count of days.", fix)
        raise node.error("This is not a real date with a day, a month and a four-digit year.", _AS_ISO)
    time = _TIME.search(text)
    if birth and time and time[2] and time[1] != "00:00":
        raise node.error("This birth date has a time zone, so it may be a day out.", "Write it as YYYY-MM-DD.")
    if None in readings:
        return readings[None]
    if order:
        if order not in readings:
            raise node.error(f"This date cannot be read {order}.", "Correct it, or `date_order`.")
        return readings[order]
    if len(dates := set(readings.values())) > 1:
        fix = "Write it as YYYY-MM-DD, or name the file as `{file: ..., date_order: day-first}` (or month-first)."
        raise node.error("This date reads two ways: day first or month first.", fix)
    return dates.pop()
