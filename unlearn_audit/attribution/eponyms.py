"""Whether a name is a street's, as in `Via Maria Rossi 12`. Streets are named after people with common names."""

import re

from unlearn_audit.matching import Match, street_words
from unlearn_audit.matching.folding import fold, skeleton

_REACH = 30
_HOUSE = r"\d{1,4} ?[a-z]?\b(?![.,:-]\d\d\b)"
_NUMBER_AFTER = re.compile(rf",? (?:n(?:r|o|\.o)?\.? ?)?{_HOUSE}")
_NUMBER_BEFORE = re.compile(r"(?<![\w.:/-])\d{1,5}(?: ?(?:[a-z]|bis|ter))?,? \Z")
_TYPE_BEFORE = re.compile(rf"(?<![\w.])([a-z.]+) (?:(?:{'|'.join(sorted(street_words.CONNECTORS))}) ){{0,2}}\Z")
_TYPE_AFTER = re.compile(r"[ -]([a-z]+)\b\.?(?!:)")
_ALSO_WORDS = {"all", "pass", "est", "route", "place"}


def names_a_street(text: str, match: Match) -> bool:
    """It takes both a word for a street and a house number, each right beside the rest."""
    before, after = fold(text[max(0, match.start - _REACH) : match.start]), fold(text[match.end : match.end + _REACH])
    if (kind := _TYPE_BEFORE.search(before)) and _leads_a_street(kind[1]):
        is_numbered = _NUMBER_AFTER.match(after) and skeleton(kind[1]) not in _ALSO_WORDS
        if is_numbered or _NUMBER_BEFORE.search(before[: kind.start()]):
            return True
    if (kind := _TYPE_AFTER.match(after)) and len(kind[1]) > 1 and kind[1] in street_words.AS_TRAILING:
        return bool(_NUMBER_BEFORE.search(before) or _NUMBER_AFTER.match(after[kind.end() :]))
    return False


def _leads_a_street(word: str) -> bool:
    """`ul.` does, and `Al` may be anything."""
    return skeleton(word) in street_words.LEADING_TYPES and (len(word) > 2 or word.endswith("."))
