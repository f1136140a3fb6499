"""One search of a store for all tickets. Each is dealt the records that a search of its own would have kept."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial

from unlearn_audit.audit.batch.everyone import Everyone
from unlearn_audit.audit.batch.screening import Screen
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.searching import sorting_of
from unlearn_audit.matching import Matcher
from unlearn_audit.progress import Progress
from unlearn_audit.schema.stores import Document, StoreSearch
from unlearn_audit.schema.traces import Moment, Probe
from unlearn_audit.stores import SearchAids, Store, search_store
from unlearn_audit.stores.keeping import Keeper, Sorting
from unlearn_audit.stores.ocr.misreadings import nearly_shown
from unlearn_audit.stores.places import without_ordinals
from unlearn_audit.stores.resuming import MemoryShelf
from unlearn_audit.stores.sought import Sought

_OF_ONE_TICKET = ("matches", "more_matches", "stand_for_more")


class Pool:
    """The first ticket to ask for a search has it made for all. So all must have come as far when one asks."""

    def __init__(self, shelf: MemoryShelf, made: Mapping[str, StoreSearch], progress: Progress) -> None:
        """`made` has the searches for all subjects that following them has just made."""
        self._shelf, self._made, self._progress = shelf, dict(made), progress
        self._tickets: dict[str, tuple[Evidence, Screen]] = {}
        self._waiting: dict[tuple[str, Moment], dict[str, StoreSearch]] = {}

    def join(self, evidence: Evidence, screen: Screen) -> None:
        self._tickets[evidence.case.ticket] = evidence, screen

    def search(self, ticket: str, store: Store, probe: Probe) -> StoreSearch:
        which = probe.target or "", probe.moment
        if ticket not in self._waiting.get(which, ()):
            self._waiting[which] = self._search_for_all(store, probe)
        return self._waiting[which].pop(ticket)

    @cached_property
    def _everyone(self) -> Everyone:
        people = {ticket: evidence.people for ticket, (evidence, _) in self._tickets.items()}
        return Everyone({ticket: each.sought_in_stores.subjects for ticket, each in people.items()})

    @cached_property
    def _sought(self) -> Sought:
        return Sought(Matcher(self._everyone.subjects))

    def _search_for_all(self, store: Store, probe: Probe) -> dict[str, StoreSearch]:
        keepers = {
            ticket: Keeper(
                each.people.sought_in_stores, each.people.retained, partial(sorting_of, each, probe, None), ()
            )
            for ticket, (each, _) in self._tickets.items()
        }
        whole = self._already_made(probe)
        for document in whole.matches if whole else ():
            self._deal(keepers, document)
        whole = whole or self._read(store, probe, keepers)
        own = {ticket: keeper.outcome(records=0, control_found=False) for ticket, keeper in keepers.items()}
        return {
            ticket: whole.model_copy(update={key: getattr(each, key) for key in _OF_ONE_TICKET})
            for ticket, each in own.items()
        }

    def _already_made(self, probe: Probe) -> StoreSearch | None:
        """Not if markers have been sent since, or if it had more records than it could keep."""
        made = self._made.pop(probe.target or "", None)
        has_markers = any(evidence.people.markers.subjects for evidence, _ in self._tickets.values())
        return made if made and probe.moment == "start" and not (has_markers or made.more_matches) else None

    def _read(self, store: Store, probe: Probe, keepers: Mapping[str, Keeper]) -> StoreSearch:
        self._progress.begin(f"Searching {probe.target}{'' if probe.moment == 'start' else ' again'}")
        began = datetime.now(UTC).isoformat(timespec="seconds")
        retained = next(iter(self._tickets.values()))[0].people.retained
        aids = SearchAids(self._progress, self._shelf)
        whole = search_store(store, self._sought.matcher, retained, partial(self._deal, keepers), aids)
        return whole.model_copy(update={"began": began})

    def _deal(self, keepers: Mapping[str, Keeper], document: Document) -> Sorting:
        """Answers with the facts that are surely someone's, whose residue then needs no explaining."""
        certain = set()
        for ticket in self._concerned(document):
            keepers[ticket].keep(self._tickets[ticket][1](document))
            certain |= {
                (self._everyone.shared_id.get((ticket, id_), ""), field) for id_, field in keepers[ticket].certain
            }
        return Sorting(kind=None, certain=frozenset(certain), settled=True)

    def _concerned(self, document: Document) -> Sequence[str]:
        """A record that is nobody's in particular, such as a scan too poor to read, is every ticket's."""
        sought = self._sought
        in_text = sought.matcher.find(document.text)
        pointing = sought.telling([*in_text, *sought.matcher.find(without_ordinals(document.locator))])
        pointing += sought.pairing.in_text(document.text, in_text, one_record=document.one_record)
        if document.near_miss:
            subjects = [subject for subject, _ in nearly_shown(document.text, sought.matcher)]
        else:
            subjects = [match.subject for match in pointing or in_text] if document.legible else []
        return list(dict.fromkeys(self._everyone.ticket_of[subject] for subject in subjects) or self._tickets)
