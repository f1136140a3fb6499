"""Identifiers and amounts: values that must never be read out of a longer number."""

import re
from collections.abc import Iterable
from decimal import Decimal

from unlearn_audit.matching.folding import fold, squeeze
from unlearn_audit.matching.needles import GAP, Needle, Span, spelled_out
from unlearn_audit.matching.views import View

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_GLUED_BEFORE, _GLUED_AFTER = re.compile(r"[a-z0-9]*\Z"), re.compile(r"[a-z0-9]{0,24}")
_HEX = re.compile("[0-9a-f]+")
GROUPING = re.compile(r"[ \-./_()*\0]{1,3}")


def _in_uuid(text: str, start: int, end: int) -> bool:
    around = _UUID.finditer(text, max(0, start - 36), end + 36)
    return any(
        uuid.start() < end and start < uuid.end() and (uuid.start() < start or end < uuid.end()) for uuid in around
    )


def in_longer_token(text: str, start: int, end: int, *, words_allowed: bool) -> bool:
    """Digits or hex beside the value make it part of something else; a word glued on need not."""
    before = _GLUED_BEFORE.search(text[max(0, start - 24) : start]) if text[start - 1 : start].isalnum() else None
    after = _GLUED_AFTER.match(text, end)
    for glued in (before, after):
        if glued and (part := glued[0]) and not (words_allowed and part.isalpha() and len(part) > 1):
            return True
        if glued and _HEX.fullmatch(glued[0]):
            return True
    return _in_uuid(text, start, end)


def groups_go_on(text: str, start: int, end: int) -> bool:
    """Whether the digits go on, before or after, in the way in which they are grouped within the span."""
    shown, before, after = text[start:end], text[max(0, start - 8) : start], text[end : end + 8]
    marks = {mark for mark in "-/," if mark in shown} | {"."}
    if shown[0].isdigit() and before[-1:] in marks and before[-2:-1].isdigit():
        return True
    # A spreadsheet writes the number 4417 as 4417.0.
    if shown[-1].isdigit() and after[:1] in marks and after[1:2].isdigit() and not re.match(r"\.0+(?!\d)", after):
        return True
    sizes = {len(group) for group in shown.split(" ")}
    if " " not in shown or len(sizes) > 1:
        return False
    group = rf"\d{{{sizes.pop()}}}"
    return bool(re.search(rf"(?<![\w./-]){group} \Z", before) or re.match(rf" {group}(?![\w/-])", after))


class Code(Needle):
    """An identifier, however it is grouped."""

    def __init__(self, values: Iterable[str], *, distinctive: bool = False, partial: bool = False) -> None:
        self.keys: dict[str, str] = {key: fold(value) for value in values if (key := squeeze(fold(value)))}
        self.distinctive, self.partial = distinctive, partial

    def check(self, view: View, start: int, end: int) -> Span | None:
        key = view.skeleton[start:end]
        start, end = view.span(start, end)
        text = view.lower
        if not self._grouped_well(text[start:end], key) or groups_go_on(text, start, end):
            return None
        if in_longer_token(text, start, end, words_allowed=self.distinctive or self.partial or len(key) >= 6):
            return None
        in_date = re.search(r"\d[-/:]\Z", view.before(start, 2)) or re.match(r"[-/:]\d", text[end : end + 2])
        return None if in_date and len(key) < 6 else Span(start, end, self.partial)

    def _grouped_well(self, shown: str, key: str) -> bool:
        if shown == key or shown in self.keys[key] or spelled_out(shown):
            return True
        if key.isdigit() and (len(key) < 6 or re.fullmatch(r"\d+\.\d+", shown)):
            return False
        if re.fullmatch(r"\d{1,3}(,\d{3})+", shown):
            return True
        own = GAP.findall(self.keys[key])
        wrapped = len(key) >= 10
        return all(gap in own or GROUPING.fullmatch(gap) or (wrapped and gap.isspace()) for gap in GAP.findall(shown))


_AMOUNT = re.compile(
    r"\d{1,3}([,.'_ ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?(?!\d)|\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d+)?|\d+(?:[.,]\d+)?"
)
_CELL = re.compile(r"\d+(?:\.\d+)?")
_LEADING_GROUPS = re.compile(r"(?<![\w,.-])\d{1,3}(?:[,' ]\d{3})*[,' ]\Z")


def _readings(amount: str) -> set[Decimal]:
    """`1,234` is a thousand and more in English, and one and a bit in German."""
    *groups, last = re.split(r"[,.'_ ]", amount)
    marks = re.findall(r"[,.'_ ]", amount)
    readings = set()
    if not marks or (len(last) == 3 and len(set(marks)) == 1 and len(groups[0]) <= 3 and groups[0] != "0"):
        readings.add(Decimal("".join(groups) + last))
    if marks and marks[-1] in ".," and marks.count(marks[-1]) == 1 and not (readings and last == "000"):
        readings.add(Decimal("".join(groups) + "." + last))
    return readings


def amounts(value: str) -> set[Decimal]:
    """What a value such as `EUR 1.234,50` may mean. Empty unless it holds exactly one number."""
    found = [amount[0] for amount in _AMOUNT.finditer(fold(value))]
    return _readings(found[0]) if len(found) == 1 else set()


def _digits(amount: Decimal) -> str:
    written = f"{amount:f}"
    return (written.rstrip("0") if "." in written else written).replace(".", "")


class Amount(Needle):
    def __init__(self, value: str) -> None:
        self._amounts = amounts(value)
        self.keys = {_digits(amount) for amount in self._amounts}

    def check(self, view: View, start: int, end: int) -> Span | None:
        start, end = view.span(start, end)
        text, before = view.lower, view.before(start, 16)
        if spelled_out(text[start:end]):
            return None if groups_go_on(text, start, end) else Span(start, end)
        # Right after a comma we are in a CSV row, where the next comma ends the number.
        shown = (_CELL if before.endswith(",") else _AMOUNT).match(text, start)
        if shown is None or not _readings(shown[0]) & self._amounts:
            shown = _CELL.match(text, start)
            if (
                shown is None
                or not re.match(r",\d{3}|,\d+(?:[,\]]|\.\d)", text[shown.end() : shown.end() + 24])
                or len(shown[0]) < 4
            ):
                return None
            if not _readings(shown[0]) & self._amounts:
                return None
        end, head = shown.end(), len(GAP.split(shown[0])[0])
        if _LEADING_GROUPS.search(before) and (head == 3 or (head < 3 and before.endswith(","))):
            return None
        short = end - start < 5
        if re.search(r"\d[-/:.]\Z" if short else r"\d\.\Z", before) or re.match(
            r"[-/:.]\d" if short else r"\.\d", text[end : end + 2]
        ):
            return None
        return None if in_longer_token(text, start, end, words_allowed=True) else Span(start, end)
