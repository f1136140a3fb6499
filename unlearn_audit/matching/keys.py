"""Finds a key's ids under a label that may be theirs. Which table it is in, attribution decides later.

`customer_id: 4711`, `"customerId": 4711`, `customer:4711:cart` and `/customers/4711` match; `quantity: 4711` does not.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from unlearn_audit.matching.entities import SHORT_FORMS, entity_of, is_about, label_words, says_id, singular
from unlearn_audit.matching.folding import skeleton
from unlearn_audit.matching.needles import Needle, Span
from unlearn_audit.matching.views import View, views
from unlearn_audit.schema.subjects import Key

_ENDINGS: tuple[str, ...] = ("", "s", "id", "no", "number")
_MORE_ENDINGS = ("ids", "sid", "nr", "num", "key", "ref", "fk", "pk")
_REACH = 80
_GAP = r"""(?P<gap>[ \t"'`\\:=#/_.>(\[-]{0,8}|:\n)"""
# An object's id may come under the object's name, as in `"customer": {"id": 4711`.
_HOLDER = r"""(?:(?P<holder>[A-Za-z]\w*)(?::\n|\\?["']?: ?\{\s*\\?["']?)(?=_?id\W))?"""
_BEFORE = re.compile(rf"(?<!\w){_HOLDER}(?P<label>_?[A-Za-z]\w*?(?:[ .-]\w+?){{0,3}}?){_GAP}\Z")
_GOES_ON = re.compile(r"[A-Za-z0-9]|\.(?!0+\b)\d|-\d\d-\d|,\d{3}(?![\d,])")

Style = Literal["field", "compound", "prose", "alone"]
"""`label: 4711`; inside a longer name or path; in a sentence; or an id that needs no label."""


class KeyReading(NamedTuple):
    id: str
    label: str
    style: Style
    by_its_label: bool
    """Whether the label itself says that it is this key. If not, that depends on the table."""


def stands_alone(id_: str) -> bool:
    """Whether an id is found wherever it stands. A serial number is not: another table's rows reach it too."""
    key = skeleton(id_)
    return len(key) >= 10 or (len(key) >= 6 and not key.isdigit() and sum(map(str.isdigit, key)) >= 4)


class KeyNeedle(Needle):
    def __init__(self, key: Key) -> None:
        self._entity = key.entity
        self._columns = {label_words(column.label) for column in key.columns if column.role != "unrelated"}
        self._ids = {skeleton(id_): id_ for id_ in key.ids}
        self._lengths = sorted(set(map(len, self._ids)), reverse=True)
        stems, endings = [skeleton(key.entity)], _ENDINGS
        if key.of_the_person:
            stems += [short for short, whole in SHORT_FORMS.items() if whole == key.entity]
            endings += _MORE_ENDINGS
        labels = {stem + ending for stem in stems for ending in endings} | set(map("".join, self._columns))
        self.keys = [label + id_ for id_ in self._ids for label in ([""] if stands_alone(id_) else labels)]

    def check(self, view: View, start: int, end: int) -> Span | None:
        return Span(*view.span(start, end)) if self._read(view, start, end) else None

    def readings(self, text: str, match_end: int) -> Iterator[KeyReading]:
        """Of the match that ends there, in a short text. One of base64 may hold several."""
        for view in views(text):
            for id_ in self._ids:
                at = -1
                while (at := view.skeleton.find(id_, at + 1)) >= 0:
                    is_the_match = view.back(*view.span(at, at + len(id_)))[1] == match_end
                    if is_the_match and (reading := self._read(view, at, at + len(id_))):
                        yield reading

    def _read(self, view: View, start: int, end: int) -> KeyReading | None:
        """Of an id that ends the stretch of the skeleton."""
        for length in self._lengths:
            if length <= end - start and (id_ := self._ids.get(view.skeleton[end - length : end])):
                first, last = view.span(end - length, end)
                whole = last - first <= len(id_) + 4 * stands_alone(id_) and not _GOES_ON.match(view.text, last)
                if whole and (reading := self._under_its_label(id_, view.before(first, _REACH))):
                    return reading
        return None

    def _under_its_label(self, id_: str, before: str) -> KeyReading | None:
        if stands_alone(id_):
            return None if before[-1:].isalnum() else KeyReading(id_, "", "alone", by_its_label=True)
        found = _BEFORE.search(before)
        if not found or before[-1:].isdigit() or found["gap"].endswith(" -"):
            return None
        label, style = f"{found['holder'] or ''} {found['label']}".strip(), _style(found["gap"])
        if found["holder"] and not self._names_the_entity(label, style):
            label = found["label"]  # The line before was an empty field.
        if found["gap"].startswith("="):
            label = label.rpartition(" ")[2]  # What comes before `user_id=` is the rest of a log's line.
        if self._names_the_entity(label, style):
            return KeyReading(id_, label, style, by_its_label=True)
        words = label_words(label)
        if words in self._columns or (style == "compound" and words[-1:] in self._columns):
            return KeyReading(id_, label, style, by_its_label=False) if style != "prose" else None
        return None

    def _names_the_entity(self, label: str, style: Style) -> bool:
        if not is_about(label, self._entity):
            return False
        if says_id(label) or style == "compound":
            return True
        # "orders: 12" counts them, and "sort order: 12" is no order.
        last = label_words(label)[-1]
        is_one = last in SHORT_FORMS or singular(last) == last
        return is_one and (style == "prose" or entity_of(label) == self._entity)


def _style(gap: str) -> Style:
    if gap.isspace() or gap == ". ":
        return "prose"
    return "compound" if len(gap) <= 1 and gap not in ("=", ">", "#") else "field"
