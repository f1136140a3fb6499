"""Which watched tickets' values a text holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unlearn_audit.evidence.watch_list import WatchList
from unlearn_audit.matching import Match, Matcher, Sieve
from unlearn_audit.matching.folding import words
from unlearn_audit.matching.views import View, views
from unlearn_audit.schema.subjects import NAME, Fact, Subject
from unlearn_audit.schema.watching import WatchedValue
from unlearn_audit.watching.digests import Digester
from unlearn_audit.watching.sieve import MarkSieve

_ANYONE_WATCHED = Subject(id="watched", name="", facts=())
_AROUND = 64
_LABEL_REACH = 40
_SAY_NOTHING = frozenset({"id", "no", "nr", "num", "number", "code", "ref", "of", "old", "other"})
_PHONE_LABELS = ("phone", "tel", "mobil", "call", "fax", "handy", "whatsapp", "msisdn")


@dataclass(frozen=True, slots=True)
class Return:
    """A watched value, back in a text."""

    owner: int
    """Its ticket's index in the list."""
    field: str
    start: int
    end: int
    bare_digits: int = 0
    """Its length, if it is only digits and nothing beside it says what they are. They could be any other number."""


class Lookout(Matcher):
    """To a store's search it is a matcher with one subject, who stands for all that are watched."""

    def __init__(self, listed: WatchList, digester: Digester) -> None:
        super().__init__([_ANYONE_WATCHED])
        self.listed, self.digester = listed, digester
        order = np.argsort(listed.marks, kind="stable")
        self._marks, self._owners = listed.marks[order], listed.owners[order]
        self._sieve = MarkSieve(digester.marker, self._marks)

    @property
    def sieve(self) -> Sieve:
        return self._sieve

    def find(self, text: str, *, partial: bool = False) -> list[Match]:
        spans = sorted({(each.start, each.end) for each in self.returns(text)})
        return [Match(_ANYONE_WATCHED.id, NAME, start, end, "verbatim", partial=False) for start, end in spans]

    def returns(self, text: str) -> list[Return]:
        return list(dict.fromkeys(each for view in views(text) for each in self._in_view(view)))

    def _in_view(self, view: View) -> Iterator[Return]:
        for stretch in self._sieve.listed_in(view):
            in_bytes = view.skeleton.encode(errors="replace")
            start, end = view.span(*(len(in_bytes[:at].decode()) for at in (stretch.start, stretch.end)))
            mark = np.uint64(stretch.mark)
            for owner in self._owners[self._marks.searchsorted(mark) : self._marks.searchsorted(mark, "right")]:
                ticket = self.listed.tickets[owner]
                for watched in self.listed.entry(owner).values:
                    value = self.digester.value_of(ticket, watched, view.lower[start:end])
                    if value and _stands_alone(watched, value, view, start, end):
                        bare = _bare_digits(watched, view, start, end)
                        yield Return(int(owner), watched.field, *view.back(start, end), bare)


def _stands_alone(watched: WatchedValue, value: str, view: View, start: int, end: int) -> bool:
    """The matcher tells it from a piece of a longer number or address, and from another country's phone."""
    fact = Fact(field=watched.field, kind=watched.kind, value=value)
    first = max(0, start - _AROUND)
    matches = Matcher([Subject(id="", name="", facts=(fact,))]).find(view.text[first : end + _AROUND])
    return any(first + match.start < end and start < first + match.end for match in matches)


def _bare_digits(watched: WatchedValue, view: View, start: int, end: int) -> int:
    digits = re.sub(r"[\W_]", "", view.lower[start:end])
    before = view.lower[max(0, start - _LABEL_REACH) : start].rpartition("\n")[2]
    labels = [word for word in words(watched.field) if word not in _SAY_NOTHING and word.isalpha()]
    if watched.kind == "phone":
        if re.search(r"\+[\d ().-]{1,9}\Z", before):
            return 0
        labels += _PHONE_LABELS
    is_labelled = any(re.search(rf"(?<![a-z]){label}", before) for label in labels)
    return len(digits) if digits.isdigit() and not is_labelled else 0
