"""Phone numbers, as each country dials them and as programs store them.

+54 9 11 4821 7736   011 15-4821-7736   5491148217736@s.whatsapp.net   5.491148217736e12
"""

import re
from collections import defaultdict
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

import phonenumbers

from unlearn_audit.matching.folding import fold, squeeze
from unlearn_audit.matching.needles import GAP, Needle, Span, spelled_out
from unlearn_audit.matching.numerals import GROUPING, groups_go_on, in_longer_token
from unlearn_audit.matching.views import View

_EXTENSION = re.compile(r"\s*,?\s*(?:extension|ext\.?|x|#)\s*\d{1,6}(?!\d)")
_DIALLED_BEFORE = re.compile(r"(?:\+ ?|(?<!\d))\(?\d[\d ().-]{0,10}\Z|\(\Z")
_STORED_FLOAT = re.compile(r"\+?\d{7,}\.0+")
_SCIENTIFIC = re.compile(r"(?<![\w.])[1-9]\.\d{6,20}e\+?\d\d?(?!\w)")
_ABROAD = "(?:00|011|0011|010|810|0)?"
_ANY_COUNTRY = re.compile(f"(?:00|011|0)?(?:549|521|{'|'.join(map(str, phonenumbers.COUNTRY_CODE_TO_REGION_CODE))})0*")

# What may stand before the national number: at home, where the library knows only some of it, and after the country.
_TRUNK = {"370": "[08]", "375": "8?0", "52": "0|1|01|04[45]", "55": r"0(?:\d\d)?"}
_AFTER_COUNTRY = {"52": "1?", "54": "9?0?", "7": "8?"}
# A number of these countries, given without its country code, is not just the national number after a 0.
_HOME_FORMS = {
    "7": r"8([3-9]\d{9})",
    "36": r"06(\d{8,9})",
    "370": r"8(6\d{7})",
    "375": r"80(\d{9})",
    "52": r"(?:01|04[45])(\d{10})",
    "54": r"0?((?=\d{2,4}15)\d{12})",
    "55": r"(?:0|0\d\d)?(\d\d9[6-9]\d{7})",
}
_SHORTEST_NATIONAL = 8
_SURE_ALONE = 9
"""With fewer digits, a national number whose country is only a guess counts only after that country's code."""


class _Line(NamedTuple):
    country: str
    national: str
    guessed: bool = False


def _parsed(digits: str) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse("+" + re.sub(r"^521(?=\d{10}$)", "52", digits))  # Mexico has dropped its mobile 1.
    except phonenumbers.NumberParseException:
        return None


def _valid(digits: str) -> phonenumbers.PhoneNumber | None:
    number = _parsed(digits)
    return number if number and phonenumbers.is_valid_number(number) else None


def _parts(number: phonenumbers.PhoneNumber) -> tuple[str, str]:
    return str(number.country_code), str(number.national_number)


def _without_extras(value: str) -> str:
    number = _EXTENSION.sub("", fold(value)).strip()
    return number.partition(".")[0] if _STORED_FLOAT.fullmatch(number) else number


@lru_cache(maxsize=8192)
def phone_parts(value: str) -> tuple[str, str]:
    """The country code, empty if the value does not give one, and the national number without its trunk prefix."""
    number = _without_extras(value)
    digits = re.sub(r"\D", "", number)
    if number.lstrip("(").startswith(("+", "00")):
        parsed = _parsed(digits.lstrip("0"))
        # With an unassigned country code, or zeros that were no way abroad, the digits are still worth finding.
        if parsed and ("+" in number or len(_parts(parsed)[1]) >= 6):
            return _parts(parsed)
    if re.fullmatch(r"1\D+\d{3}\D+\d{3}\D+\d{4}", number):
        return "1", digits[1:]
    return "", digits.lstrip("0")


def _lines(value: str) -> list[_Line]:
    """The number as given and, if it names no country, each valid number that it may stand for."""
    given = _Line(*phone_parts(value))
    if given.country or not given.national:
        return [given]
    digits = re.sub(r"\D", "", _without_extras(value))
    guesses = re.findall(r"^(?:011|810)?([1-9]\d{10,})$", digits)
    if _without_extras(value).isdigit() and len(digits) == 10 and digits[0] != "0":
        guesses.append(digits)
    for country, home_form in _HOME_FORMS.items():
        guesses += [country + national for national in re.findall(f"^{home_form}$", digits)]
    return [given, *(_Line(*_parts(number), guessed=True) for number in map(_valid, guesses) if number)]


def _national_forms(country: str, national: str) -> list[str]:
    if country == "54" and re.fullmatch(r"9?\d{10}", national):
        # The 9 that marks a mobile from abroad is, at home, a 15 after the area code.
        mobile = phonenumbers.PhoneNumber(54, int("9" + national[-10:]))
        at_home = phonenumbers.format_number(mobile, phonenumbers.PhoneNumberFormat.NATIONAL)
        return [national[-10:], squeeze(at_home).lstrip("0")]
    if country == "55" and re.fullmatch(r"\d\d9?[6-9]\d{7}", national):
        # Mobiles gained a ninth digit, which old records and WhatsApp lack. Landlines start with 2 to 5.
        return [national[:2] + ninth + national[-8:] for ninth in ("9", "")]
    return [national]


def hashed_phones(value: str) -> list[str]:
    """What programs hash: the digits as given, and the number in E.164 with and without its plus, or as at home."""
    digits = re.sub(r"\D", "", _without_extras(value))
    forms = [digits]
    for line in _lines(value):
        if not _needs_country(line):
            forms += [line.national, f"0{line.national}"]
        if line.country:
            # Italy keeps a leading zero, which the national number has lost.
            written = _parsed(digits.lstrip("0")) if not line.guessed else None
            national = phonenumbers.national_significant_number(written) if written else line.national
            forms += [f"+{line.country}{national}", f"{line.country}{national}"]
    return forms


def in_any_country(value: str) -> list[str]:
    """A number that names no country, in E.164 with and without its plus, for each country where it is valid."""
    country, national = phone_parts(value)
    if country or len(national) < _SHORTEST_NATIONAL:
        return []
    dialled = re.sub(r"\D", "", _without_extras(value))
    numbers = {f"{code}{found}" for code, plan in _plans() for found in {national, dialled} if plan.fullmatch(found)}
    return [plus + number for number in sorted(numbers) for plus in ("+", "")]


@cache
def _plans() -> list[tuple[int, re.Pattern[str]]]:
    """Each country's pattern for landlines and mobiles. To parse a number once for each would take far longer."""
    plans = []
    for region in phonenumbers.SUPPORTED_REGIONS:
        if plan := phonenumbers.PhoneMetadata.metadata_for_region(region):
            kinds = (kind.national_number_pattern for kind in (plan.fixed_line, plan.mobile) if kind)
            plans.append((plan.country_code or 0, re.compile("|".join(filter(None, kinds)))))
    return plans


def _dials(prefix: str, line: _Line) -> bool:
    """Whether what stands before the national number is a way to reach it, and not more of another number."""
    digits, marked = squeeze(prefix), "+" in prefix
    if not line.country:
        return _dials_any_country(digits, marked, line.national)
    if re.fullmatch(f"{_ABROAD}{line.country}{_AFTER_COUNTRY.get(line.country, '0*')}", digits):
        return True
    return not marked and not _needs_country(line) and bool(re.fullmatch(f"|{_trunk(line.country)}", digits))


def _trunk(country: str) -> str:
    region = phonenumbers.region_code_for_country_code(int(country))
    return _TRUNK.get(country) or phonenumbers.ndd_prefix_for_region(region, True) or "0"


def _needs_country(line: _Line) -> bool:
    return line.guessed and len(line.national) < _SURE_ALONE


def _dials_any_country(digits: str, marked: bool, national: str) -> bool:
    if not marked and digits in ("", "0", "1"):
        return True
    if not marked and digits in ("8", "06"):
        return bool(_valid({"8": "7", "06": "36"}[digits] + national))
    if not _ANY_COUNTRY.fullmatch(digits):
        return False
    if marked or digits.startswith("0"):
        return True
    number = _valid(digits + national)
    return number is not None and _parts(number)[1] in (national, f"9{national}")


def _with_prefix(text: str, start: int, line: _Line) -> int | None:
    """Where the number starts with its country code or trunk prefix. None if it is another country's."""
    dialled = _DIALLED_BEFORE.search(text, max(0, start - 14), start)
    for begin in range(dialled.start() if dialled else start, start):
        fresh = text[begin] in "+(" or (text[begin].isdigit() and not text[begin - 1 : begin].isdigit())
        if fresh and _dials(text[begin:start], line):
            return begin
        if text[begin] == "+":
            return None
    return None if _needs_country(line) else start


def _as_float(text: str, start: int, end: int, line: _Line) -> Span | None:
    for written in _SCIENTIFIC.finditer(text, max(0, start - 8), end + 24):
        digits = re.sub(r"\.0*$", "", f"{Decimal(written[0]):f}")
        fits = written.start() <= start < written.end() and digits.isdigit() and digits.endswith(line.national)
        if fits and _dials(digits.removesuffix(line.national), line):
            return Span(*written.span())
    return None


def _as_dialled(text: str, start: int, end: int, line: _Line) -> Span | None:
    shown = text[start:end]
    grouped = all(GROUPING.fullmatch(gap) or gap in ("\n", "\r\n") for gap in GAP.findall(shown))
    if not grouped and not spelled_out(shown):
        return None
    if re.fullmatch(r"\d{5,}\.\d+", shown) or (shown.isdigit() and text.endswith("0.", 0, start)):
        return None  # a decimal fraction
    begin = _with_prefix(text, start, line)
    if begin is None or groups_go_on(text, begin, end):
        return None
    if extension := _EXTENSION.match(text, end):
        end = extension.end()
    edge = begin + (text[begin] in "+(")
    return None if in_longer_token(text, edge, end, words_allowed=True) else Span(begin, end)


class Phone(Needle):
    def __init__(self, value: str) -> None:
        lines = [
            line._replace(national=national)
            for line in _lines(value)
            for national in _national_forms(line.country, line.national)
            if national
        ]
        self.nationals = {line.national for line in lines if not _needs_country(line)}
        """Each way to write the number without a prefix."""
        by_key = defaultdict(list)
        for line in lines:
            # A float drops its last zeros, as 4.9151293847e12 does.
            by_key[line.national[: max(7, len(line.national.rstrip("0")))]].append(line)
        self.keys: dict[str, list[_Line]] = dict(by_key)

    def check(self, view: View, start: int, end: int) -> Span | None:
        for line in self.keys[view.skeleton[start:end]]:
            span = _as_float(view.lower, *view.span(start, end), line)
            if span is None and view.skeleton.startswith(line.national, start):
                span = _as_dialled(view.lower, *view.span(start, start + len(line.national)), line)
            if span:
                return span
        return None
