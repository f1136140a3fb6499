"""Searches each store until it has been searched for all that was learned, from it and from the others.

The last search of a store is thus the one that the audit needs, and it is handed on so as not to be made twice.
"""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.searching import search
from unlearn_audit.evidence import trails as kept_trails
from unlearn_audit.following.holding import HeldStore, SpareMemory
from unlearn_audit.following.leads import MOST_HOPS, Leads
from unlearn_audit.following.learning import Learning
from unlearn_audit.following.namesakes import drop_what_is_theirs, leads_of_namesake, own_leads
from unlearn_audit.following.subjects import leads_of, trails_of, with_leads
from unlearn_audit.probes.lookups import store_search
from unlearn_audit.progress import Progress
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.stores import StoreSearch
from unlearn_audit.schema.subjects import Key, Subject
from unlearn_audit.schema.trail import Trail
from unlearn_audit.stores import Store
from unlearn_audit.stores.resuming import MemoryShelf, Shelf
from unlearn_audit.stores.survey import Survey

_MOST_PASSES = 3 * MOST_HOPS
"""Over one store. Only a store that changes all the time needs more than a few."""
_A_FEW = 0.7
"""Of all subjects. A search for more than these is made for all, since the audit can then use it."""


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
    spare = SpareMemory()
    held = {name: HeldStore(store, spare) for name, store in stores.items()}
    walk = _Walk(case, leads_of(case, trails), held, progress, keep, shelf)
    # A corpus is read once the databases have given all that they have.
    walk.through(name for name, store in held.items() if not store.may_be_vast)
    followed_namesakes = walk.follow_namesakes(besides=set())
    walk.through(held)
    walk.follow_namesakes(besides=followed_namesakes)
    walk.through(held)
    return walk.finish()


class _Walk:
    """Of some people through some stores."""

    def __init__(
        self,
        case: Case,
        leads: Sequence[Leads],
        stores: Mapping[str, HeldStore],
        progress: Progress,
        keep: Callable[[Sequence[Trail]], None],
        shelf: Shelf | None,
    ) -> None:
        self._case, self._stores, self._progress, self._keep = case, stores, progress, keep
        self._learning = Learning(leads)
        self._walks = {name: _StoreWalk(name, store, shelf) for name, store in stores.items()}
        self._known = with_leads(case, leads)
        self._evidence: Evidence | None = None

    def through(self, names: Iterable[str]) -> None:
        walks = [self._walks[name] for name in names]
        while behind := [each for each in walks if not each.is_current and each.passes < _MOST_PASSES]:
            quickest = min(behind, key=lambda each: (each.store.may_be_vast, each.seconds))
            quickest.search(self._evidence_for(quickest), self._learning, self._progress)
            self._take_in()

    def follow_namesakes(self, besides: Collection[tuple[str, ...]]) -> set[tuple[str, ...]]:
        """Each is known by their email. A corpus is read for them only if it holds the subjects' own accounts."""
        self._learning.note_namesakes()
        bearers = [leads for leads in self._learning.leads if leads.namesakes]
        trails = {trail.listed: trail for leads in bearers for trail in leads.namesakes if trail.listed not in besides}
        if not trails:
            return set()
        theirs = [leads_of_namesake(trail, f"s{number}") for number, trail in enumerate(trails.values(), 1)]
        homes = {lead.origin.store for leads in bearers for lead in own_leads(leads) if lead.kind != "thing's id"}
        stores = {name: store for name, store in self._stores.items() if name in homes or not store.may_be_vast}
        case = self._case.model_copy(update={"rulings": (), "overrides": (), "exemptions": ()})
        walk = _Walk(case, theirs, stores, self._progress, lambda _: None, MemoryShelf())
        walk.through(stores)
        found = {trail.listed: trail.model_copy(update={"namesakes": ()}) for trail in walk.finish().case.trails}
        for leads in bearers:
            leads.namesakes = tuple(found.get(trail.listed, trail) for trail in leads.namesakes)
            drop_what_is_theirs(leads)
        self._take_in()
        return set(trails)

    def finish(self) -> Followed:
        walks = self._walks.values()
        for leads in self._learning.leads:
            leads.cut_short |= not all(each.is_current for each in walks)
            for lead in leads if walks else ():
                leads.change(lead, checked=True)
        trails = tuple(leads.as_trail() for leads in self._learning.leads)
        self._keep(trails)
        searches = {each.name: each.outcome for each in walks if each.is_current and each.outcome}
        return Followed(self._known.model_copy(update={"trails": trails}), searches)

    def _evidence_for(self, walk: "_StoreWalk") -> Evidence:
        """Of many subjects, a few have long trails. The others' records need not be gone through again for them."""
        known = self._known
        behind = [index for index, subject in enumerate(known.forget) if not walk.has_sought(subject)]
        if walk.store.may_be_vast or len(behind) > _A_FEW * len(known.forget):
            self._evidence = self._evidence or Evidence(known)
            return self._evidence
        few = {part: tuple(getattr(known, part)[index] for index in behind) for part in ("forget", "trails")}
        return Evidence(known.model_copy(update=few))

    def _take_in(self) -> None:
        known, leads = self._known, self._learning.leads
        trails, subjects = tuple(each.as_trail() for each in leads), list(known.forget)
        changed = [index for index, trail in enumerate(trails) if trail != known.trails[index]]
        for index, subject in zip(changed, with_leads(known, [leads[index] for index in changed]).forget, strict=True):
            subjects[index] = subject
        self._known = known.model_copy(update={"forget": tuple(subjects), "trails": trails})
        if self._known.forget != known.forget:
            self._keep(trails)
            self._evidence = None
            for each in self._walks.values():
                each.compare(subjects)


class _StoreWalk:
    """One store, and its latest search."""

    def __init__(self, name: str, store: HeldStore, shelf: Shelf | None) -> None:
        self.name, self.store, self._shelf = name, store, shelf
        self.outcome: StoreSearch | None = None
        self.is_current, self.passes, self.seconds = False, 0, 0.0
        self._sought: dict[str, Subject] = {}
        self._tables: Collection[str] = ()
        self._read_at: str | None = None

    def search(self, evidence: Evidence, learning: Learning, progress: Progress) -> None:
        progress.begin(f"Searching {self.name}{' for what was learned' * bool(self.passes)}", 1)
        # What a vast store's parts gave is kept for a run that resumes, which needs their survey too.
        survey = Survey() if self.store.may_be_vast or not self.passes else None
        started, probe, was_held = time.monotonic(), store_search(self.name, "start"), bool(self.store.held)
        found = search(evidence, self.store, probe, progress, survey, partial(learning.read, evidence), self._shelf)
        self._read_at = self._read_at if was_held else found.began
        is_for_all = len(evidence.case.forget) == len(learning.leads)
        self.outcome = found.model_copy(update={"began": self._read_at}) if is_for_all else None
        self.is_current, self.passes, self.seconds = True, self.passes + 1, time.monotonic() - started
        if survey:
            learning.surveys[self.name], self._tables = survey, {"", *survey.tables}
        self._sought |= {subject.id: subject for subject in evidence.case.forget}
        learning.conclude(self.name, evidence.people.retained)

    def compare(self, subjects: Sequence[Subject]) -> None:
        self.is_current = bool(self.passes) and all(map(self.has_sought, subjects))

    def has_sought(self, subject: Subject) -> bool:
        """What was learned of another store's tables is no reason to read this one again."""
        then = self._sought.get(subject.id)
        return then is subject or (then is not None and self._here(then) == self._here(subject))

    def _here(self, subject: Subject) -> Subject:
        def here(key: Key) -> Key:
            columns = tuple(column for column in key.columns if column.table in self._tables)
            return key.model_copy(update={"columns": columns, "references": ()})

        return subject.model_copy(update={"keys": tuple(map(here, subject.keys))})
