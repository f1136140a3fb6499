"""Searches each store until it has been searched for all that was learned, from it and from the others.

The last search of a store is thus the one that the audit needs, and it is handed on so as not to be made twice.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.searching import search
from unlearn_audit.evidence import trails as kept_trails
from unlearn_audit.following.leads import MOST_HOPS
from unlearn_audit.following.learning import Learning
from unlearn_audit.following.subjects import leads_of, trails_of, with_leads
from unlearn_audit.probes.lookups import store_search
from unlearn_audit.progress import Progress
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.stores import StoreSearch
from unlearn_audit.schema.subjects import Subject
from unlearn_audit.schema.trail import Trail
from unlearn_audit.stores import Store
from unlearn_audit.stores.survey import Survey

_MOST_PASSES = 3 * MOST_HOPS
"""Over one store. Only a store that changes all the time needs more than a few."""


@dataclass(frozen=True)
class Followed:
    case: Case
    """With the learned values."""
    searches: dict[str, StoreSearch] = field(default_factory=dict)
    """Of the stores whose last search was for just those."""


@dataclass
class _LastSearch:
    sought: tuple[Subject, ...] = ()
    outcome: StoreSearch | None = None
    seconds: float = 0.0
    number: int = 0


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
) -> Followed:
    """`trails` has one for each subject of the case, and so has what `keep` is given."""
    learning = Learning(leads_of(case, trails))
    passes = {name: _LastSearch() for name in stores}
    evidence = Evidence(with_leads(case, learning.leads))
    while name := _next_store(stores, passes, evidence.case):
        passes[name] = _search(name, stores[name], passes[name], evidence, learning, progress)
        learning.conclude(name)
        grown = with_leads(case, learning.leads)
        keep(grown.trails)
        evidence = evidence if grown.forget == evidence.case.forget else Evidence(grown)
    current = {name: each.outcome for name, each in passes.items() if each.sought == evidence.case.forget}
    for leads in learning.leads:
        leads.cut_short |= len(current) < len(stores)
        for lead in leads if stores else ():
            leads.change(lead, checked=True)
    followed = evidence.case.model_copy(update={"trails": tuple(leads.as_trail() for leads in learning.leads)})
    keep(followed.trails)
    return Followed(followed, {name: outcome for name, outcome in current.items() if outcome})


def _next_store(stores: Mapping[str, Store], passes: Mapping[str, _LastSearch], case: Case) -> str | None:
    """The quickest first, so that a corpus is read once the databases have given all that they have."""
    behind = [name for name, each in passes.items() if each.sought != case.forget and each.number < _MOST_PASSES]
    return min(behind, key=lambda name: (stores[name].may_be_vast, passes[name].seconds), default=None)


def _search(
    name: str, store: Store, last: _LastSearch, evidence: Evidence, learning: Learning, progress: Progress
) -> _LastSearch:
    progress.begin(f"Searching {name} for what was learned" if last.number else f"Searching {name}", 1)
    started, survey = time.monotonic(), Survey()
    outcome = search(evidence, store, store_search(name, "start"), progress, survey, partial(learning.read, evidence))
    learning.surveys[name] = survey
    return _LastSearch(evidence.case.forget, outcome, time.monotonic() - started, last.number + 1)
