"""One pass over a store for all the watched tickets."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from unlearn_audit.inputs.columns import header_key
from unlearn_audit.matching import Matcher
from unlearn_audit.progress import Progress
from unlearn_audit.schema.stores import Document, StoreSearch, Unreadable
from unlearn_audit.stores import SearchAids, Store, search_store
from unlearn_audit.stores.keeping import Keeper, Sorting
from unlearn_audit.stores.places import without_ordinals
from unlearn_audit.watching.lookout import Lookout, Return

WatchStanding = Literal["forbidden", "review", "exempt", "overridden"]

MOST_RECORDS = 20
"""Kept of each ticket, store and standing."""
_TOGETHER = 300
"""Characters within which two values of one ticket vouch for each other, in running text."""
_LIKELY_CHANCE = 1e-5
"""Where any number of its length is a watched one this often, a large table has dozens that mean nothing."""
_ID_LENGTH = 12
_NUMBERED = re.compile(r" \(\d+\)$")


@dataclass(frozen=True, slots=True)
class WatchedRecord:
    id: str
    """Keyed, and of the record as it now reads."""
    place: str
    locator: str = field(repr=False)
    """May be personal data."""
    fields: tuple[str, ...]


@dataclass
class Returns:
    """The records of one ticket in one store that have one standing."""

    records: list[WatchedRecord] = field(default_factory=list)
    fields: dict[str, None] = field(default_factory=dict)
    count: int = 0


class StoreWatch:
    def __init__(self, name: str, store: Store, lookout: Lookout, exempt: set[str], to_dismiss: set[str]) -> None:
        """`exempt` has the fields that the store may keep of anyone, and `to_dismiss` the ids of records."""
        self._name, self._store, self._lookout, self._listed = name, store, lookout, lookout.listed
        self._exempt, self._to_dismiss = set(map(header_key, exempt)), to_dismiss
        self.dismissed: set[tuple[str, str]] = set()
        """The ticket and id of each of those that was met."""
        self.found: dict[tuple[str, WatchStanding], Returns] = defaultdict(Returns)
        self.by_chance = 0
        """Bare numbers that were passed over."""
        self._illegible = Keeper(lookout, Matcher([]), None, store.accept)

    def search(self, retained: Matcher, progress: Progress) -> StoreSearch:
        search = search_store(self._store, self._lookout, retained, self._note, SearchAids(progress))
        poor = self._illegible.outcome(records=0, control_found=False)
        return search.model_copy(update={"matches": (), "unreadable": search.unreadable + poor.unreadable})

    def _note(self, document: Document) -> Sorting:
        if not document.legible:
            unread = Unreadable(place=document.place, locator=document.locator, reason="the scan is too poor to read")
            list(self._illegible.documents(iter([unread])))
        text = f"{document.text}\n{without_ordinals(document.locator)}"
        by_owner: dict[int, list[Return]] = defaultdict(list)
        for each in self._lookout.returns(text):
            by_owner[each.owner].append(each)
        for owner, returns in by_owner.items():
            self._note_ticket(owner, returns, document, text)
        return Sorting(kind=None, certain=frozenset(), settled=True)

    def _note_ticket(self, owner: int, returns: list[Return], document: Document, text: str) -> None:
        ticket, entry = self._listed.tickets[owner], self._listed.entry(owner)
        id_ = self._lookout.digester.digest(ticket, self._name, text)[:_ID_LENGTH]
        is_dismissed = any(dismissal.record == id_ for dismissal in entry.dismissals)
        if id_ in self._to_dismiss and not is_dismissed:
            self.dismissed.add((ticket, id_))
        fields: dict[WatchStanding, dict[str, None]] = defaultdict(dict)
        for each in returns:
            standing = self._standing(each, returns, document)
            if standing is None:
                self.by_chance += 1
                continue
            if (self._name, each.field) in entry.exempt or header_key(_NUMBERED.sub("", each.field)) in self._exempt:
                standing = "exempt"
            elif is_dismissed or id_ in self._to_dismiss:
                standing = "overridden"
            fields[standing][each.field] = None
        place = (
            "a place whose name is withheld" if self._lookout.find(without_ordinals(document.place)) else document.place
        )
        for standing, its_fields in fields.items():
            found = self.found[ticket, standing]
            found.count += 1
            found.fields |= its_fields
            if len(found.records) < MOST_RECORDS:
                found.records.append(WatchedRecord(id_, place, document.locator, tuple(its_fields)))

    def _standing(self, each: Return, returns: list[Return], document: Document) -> WatchStanding | None:
        others = (other for other in returns if other.field != each.field and other.end != each.end)
        is_vouched_for = any(document.one_record or abs(other.start - each.start) < _TOGETHER for other in others)
        if not each.bare_digits or is_vouched_for:
            return "forbidden"
        return "review" if len(self._listed.tickets) <= _LIKELY_CHANCE * 10**each.bare_digits else None
