"""Finds a key's ids under a label that may be theirs. Which table it is in, attribution decides later.

`customer_id: 4711`, `"customerId": 4711`, `customer:4711:cart` and `/customers/4711` match; `quantity: 4711` does not.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from unlearn_audit.matching.entities import SHORT_FORMS, entity_of, is_about, label_words, says_id, singular
from unlearn_audit.matching.folding import skeleton
from unlearn_audit.matching.needles import Needle, Span
from unlearn_audit.matching.views import MAX_LAYERS, View, views
from unlearn_audit.schema.subjects import IN_A_LIST, KEYED_BY, Key

_ENDINGS: tuple[str, ...] = ("", "s", "id", "no", "number")
_MORE_ENDINGS = ("ids", "sid", "nr", "num", "key", "ref", "fk", "pk")
_REACH = 80
_GAP = r"""(?P<gap>[ \t"'`\\:=#/_.>(\[-]{0,8}|:\n)"""
# An object's id may come under the object's name, as in `"customer": {"id": 4711`.
_HOLDER = r"""(?:(?P<holder>[A-Za-z]\w*)(?::\n|\\?["']?: ?\{\s*\\?["']?)(?=_?id\W))?"""
_BEFORE = re.compile(rf"(?<!\w){_HOLDER}(?P<label>_?[A-Za-z]\w*?(?:[ .-]\w+?){{0,3}}?){_GAP}\Z")
_MAY_HAVE_A_HOLDER = re.compile(r":\n(?:_?id\W+)?\Z")
_label_before = lru_cache(maxsize=4096)(_BEFORE.search)  # A table's rows have the same few.
_GOES_ON = re.compile(r"[A-Za-z0-9]|\.(?!0+\b)\d|-\d\d-\d|,\d{3}(?![\d,])")

Style = Literal["field", "compound", "prose", "alone"]
"""`label: 4711`; inside a longer name or path; in a sentence; or an id that needs no label."""


class KeyReading(NamedTuple):
    id: str
    label: str
    style: Style
    entity: str = ""
    """The word for the key that the label has. With none, all depends on the table."""


@lru_cache(maxsize=65536)
def stands_alone(id_: str) -> bool:
    """Whether an id is found wherever it stands. A serial number is not: another table's rows reach it too."""
    key = skeleton(id_)
    return len(key) >= 10 or (len(key) >= 6 and not key.isdigit() and sum(map(str.isdigit, key)) >= 4)


def _words_for(key: Key) -> list[str]:
    return [key.entity, *(each.label for each in key.columns if not each.table and not says_id(each.label))]


def needles_of(key: Key) -> list["KeyNeedle"]:
    """The first is for any place. `id: 4711` has one for its own table alone, since every table has such a row."""
    stems, endings = list(map(skeleton, _words_for(key))), _ENDINGS
    if key.of_the_person:
        stems += [short for short, whole in SHORT_FORMS.items() if whole in stems]
        endings += _MORE_ENDINGS
    labels = {"": {stem + ending for stem in stems for ending in endings}}
    for column in key.columns:
        label = "" if column.label.endswith((KEYED_BY, IN_A_LIST)) else "".join(label_words(column.label))
        if column.role != "unrelated" and not label.endswith(tuple(labels[""])):
            labels.setdefault(column.table, set()).add(label)
    needles = (KeyNeedle(key, own, table) for table, own in labels.items())
    return [needle for needle in needles if needle.keys]


class KeyNeedle(Needle):
    def __init__(self, key: Key, labels: Collection[str] = (), table: str = "") -> None:
        self._entities, self.table = _words_for(key), table
        self._columns = {label_words(column.label) for column in key.columns if column.role != "unrelated"}
        self._bare = {column.label for column in key.columns if column.label.endswith((KEYED_BY, IN_A_LIST))}
        self._ids = {skeleton(id_): id_ for id_ in key.ids}
        self._lengths = sorted(set(map(len, self._ids)), reverse=True)
        short = {id_: _count_of_digits(raw) for id_, raw in self._ids.items() if not stands_alone(id_)}
        self.numbers = {label + id_: digits for id_, digits in short.items() if digits for label in labels}
        self.keys = [label + id_ for id_ in short for label in labels]
        self.keys += [id_ for id_ in self._ids if id_ not in short and not table]

    def check(self, view: View, start: int, end: int) -> Span | None:
        first, last = view.span(start, end)
        return Span(first, last) if not _GOES_ON.match(view.text, last) and self._read(view, start, end) else None

    def readings(self, text: str, match_end: int, *, encoded: bool) -> Iterator[KeyReading]:
        """Of the match that ends there, in a short text. One of base64 may hold several."""
        for view in views(text, layers=MAX_LAYERS if encoded else 0):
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
                starts_a_line = self._bare and view.before(first, 1) in ("", "\n") and not stands_alone(id_)
                reading = self._on_a_line_of_its_own(id_, view.text, first, last) if whole and starts_a_line else None
                if reading or (whole and (reading := self._under_its_label(id_, view.before(first, _REACH)))):
                    return reading
        return None

    def _on_a_line_of_its_own(self, id_: str, text: str, start: int, end: int) -> KeyReading | None:
        """As a record's text has the label of an object's member, and each member of a list."""
        label = KEYED_BY if text[end : end + 1] == ":" else ""
        if text[end : end + 1] in ("", "\n") and (opening := start_of_list(text, start)) < start:
            label = text[opening : text.index(":", opening)] + IN_A_LIST
        return KeyReading(id_, label, "field") if label in self._bare else None

    def _under_its_label(self, id_: str, before: str) -> KeyReading | None:
        if stands_alone(id_):
            return None if before[-1:].isalnum() else KeyReading(id_, "", "alone", self._entities[0])
        found = _label_before("\n".join(before.split("\n")[-2 if _MAY_HAVE_A_HOLDER.search(before) else -1 :]))
        if not found or before[-1:].isdigit() or found["gap"].endswith(" -"):
            return None
        label, style = f"{found['holder'] or ''} {found['label']}".strip(), _style(found["gap"])
        if found["holder"] and not self._entity_named(label, style):
            label = found["label"]  # The line before was an empty field.
        if found["gap"].startswith("="):
            label = label.rpartition(" ")[2]  # What comes before `user_id=` is the rest of a log's line.
        if entity := self._entity_named(label, style):
            return KeyReading(id_, label, style, entity)
        words = label_words(label)
        if words in self._columns or (style == "compound" and words[-1:] in self._columns):
            return KeyReading(id_, label, style) if style != "prose" else None
        return None

    def _entity_named(self, label: str, style: Style) -> str:
        entity = next((each for each in self._entities if is_about(label, each)), "")
        if not entity or says_id(label) or style == "compound":
            return entity
        # "orders: 12" counts them, and "sort order: 12" is no order.
        last = label_words(label)[-1]
        is_one = last in SHORT_FORMS or singular(last) == last
        return entity if is_one and (style == "prose" or entity_of(label) == entity) else ""


def start_of_list(text: str, member: int) -> int:
    """Where the line with the label starts, if what is at `member` is in a list. If not, `member` itself."""
    colon = text.rfind(":", 0, member)
    return text.rfind("\n", 0, colon) + 1 if colon >= 0 and text[colon + 1] == "\n" else member


def _count_of_digits(id_: str) -> int:
    """Of the number that it ends with, if it is letters and one number."""
    found = re.fullmatch(r"\D*([0-9]+)", id_)
    return len(found[1]) if found else 0


def _style(gap: str) -> Style:
    if gap.isspace() or gap == ". ":
        return "prose"
    return "compound" if len(gap) <= 1 and gap not in ("=", ">", "#") else "field"
