"""Searches each store until it has been searched for all that was learned, from it and from the others.

The last search of a store is thus the one that the audit needs, and it is handed on so as not to be made twice.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.searching import search
from unlearn_audit.evidence import trails as kept_trails
from unlearn_audit.following.holding import HeldStore, SpareMemory
from unlearn_audit.following.leads import MOST_HOPS
from unlearn_audit.following.learning import Learning
from unlearn_audit.following.subjects import leads_of, trails_of, with_leads
from unlearn_audit.probes.lookups import store_search
from unlearn_audit.progress import Progress
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.stores import StoreSearch
from unlearn_audit.schema.subjects import Key, Subject
from unlearn_audit.schema.trail import Trail
from unlearn_audit.stores import Store
from unlearn_audit.stores.resuming import Shelf
from unlearn_audit.stores.survey import Survey

_MOST_PASSES = 3 * MOST_HOPS
"""Over one store. Only a store that changes all the time needs more than a few."""


@dataclass(frozen=True)
class Followed:
    case: Case
    """With the learned values."""
    searches: dict[str, StoreSearch] = field(default_factory=dict)
    """Of the stores whose last search was for just those."""


def follow(case: Case, stores: Mapping[str, Store], progress: Progress) -> Followed:
    """Starts from what the ticket's earlier runs learned, and keeps what is new after each search."""
    with kept_trails.held(case.ticket):
        own, others = trails_of(case.forget, kept_trails.read(case.ticket))
        return follow_trails(case, own, stores, progress, lambda new: kept_trails.keep(case.ticket, [*new, *others]))


def follow_trails(
    case: Case,
    trails: Sequence[Trail],
    stores: Mapping[str, Store],
    progress: Progress,
    keep: Callable[[Sequence[Trail]], None],
    shelf: Shelf | None = None,
) -> Followed:
    """`trails` has one for each subject of the case, and so has what `keep` is given."""
    learning, spare = Learning(leads_of(case, trails)), SpareMemory()
    walks = [_StoreWalk(name, HeldStore(store, spare), shelf) for name, store in stores.items()]
    evidence = Evidence(with_leads(case, learning.leads))
    while behind := [each for each in walks if not each.is_current and each.passes < _MOST_PASSES]:
        # The quickest first, so that a corpus is read once the databases have given all that they have.
        min(behind, key=lambda each: (each.store.may_be_vast, each.seconds)).search(evidence, learning, progress)
        grown = with_leads(case, learning.leads)
        if grown.forget != evidence.case.forget:
            keep(grown.trails)
            evidence = Evidence(grown)
            for each in walks:
                each.compare(grown.forget)
    for leads in learning.leads:
        leads.cut_short |= not all(each.is_current for each in walks)
        for lead in leads if stores else ():
            leads.change(lead, checked=True)
    followed = evidence.case.model_copy(update={"trails": tuple(leads.as_trail() for leads in learning.leads)})
    keep(followed.trails)
    return Followed(followed, {each.name: each.outcome for each in walks if each.is_current and each.outcome})


class _StoreWalk:
    """One store, and its latest search."""

    def __init__(self, name: str, store: HeldStore, shelf: Shelf | None) -> None:
        self.name, self.store, self._shelf = name, store, shelf
        self.outcome: StoreSearch | None = None
        self.is_current, self.passes, self.seconds = False, 0, 0.0
        self._sought: Sequence[Subject] = ()
        self._tables: Collection[str] = ()

    def search(self, evidence: Evidence, learning: Learning, progress: Progress) -> None:
        progress.begin(f"Searching {self.name}{' for what was learned' * bool(self.passes)}", 1)
        read_at = self.outcome.began if self.outcome and self.store.held else None
        # What a vast store's parts gave is kept for a run that resumes, which needs their survey too.
        survey = Survey() if self.store.may_be_vast or not self.passes else None
        started, probe = time.monotonic(), store_search(self.name, "start")
        found = search(evidence, self.store, probe, progress, survey, partial(learning.read, evidence), self._shelf)
        self.outcome = found.model_copy(update={"began": read_at or found.began})
        self.is_current, self.passes, self.seconds = True, self.passes + 1, time.monotonic() - started
        if survey:
            learning.surveys[self.name], self._tables = survey, {"", *survey.tables}
        self._sought = evidence.case.forget
        learning.conclude(self.name, evidence.people.retained)

    def compare(self, subjects: Sequence[Subject]) -> None:
        """What was learned of another store's tables is no reason to read this one again."""
        pairs = zip(self._sought, subjects, strict=False)
        self.is_current = bool(self.passes) and all(a == b or self._here(a) == self._here(b) for a, b in pairs)

    def _here(self, subject: Subject) -> Subject:
        def here(key: Key) -> Key:
            columns = tuple(column for column in key.columns if column.table in self._tables)
            return key.model_copy(update={"columns": columns})

        return subject.model_copy(update={"keys": tuple(map(here, subject.keys))})
