"""One full search of one store, with attribution as scoring will do it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial

from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.rulings import Rulings
from unlearn_audit.evidence.shelf import TicketShelf
from unlearn_audit.progress import Progress
from unlearn_audit.schema.stores import Document, StoreSearch
from unlearn_audit.schema.traces import Probe, Trace
from unlearn_audit.stores import SearchAids, Store, search_store
from unlearn_audit.stores.keeping import Sorting
from unlearn_audit.stores.resuming import Shelf
from unlearn_audit.stores.survey import Survey

Onlooker = Callable[[Scene, Sequence[Sighting]], None]
"""Is shown every matching record, also those that are too many to keep."""


def search(
    evidence: Evidence,
    store: Store,
    probe: Probe,
    progress: Progress,
    survey: Survey | None = None,
    onlooker: Onlooker | None = None,
    shelf: Shelf | None = None,
) -> StoreSearch:
    """Finished parts are kept under the ticket's key, unless another `shelf` is given."""
    people, began = evidence.people, datetime.now(UTC).isoformat(timespec="seconds")
    sort = partial(sorting_of, evidence, probe, onlooker)
    with ExitStack() as stack:
        shelf = shelf or stack.enter_context(closing(TicketShelf(evidence.case.ticket)))
        found = search_store(store, people.sought_in_stores, people.retained, sort, SearchAids(progress, shelf, survey))
    return found.model_copy(update={"began": began})


def sorting_of(evidence: Evidence, probe: Probe, onlooker: Onlooker | None, document: Document) -> Sorting:
    """So that the search keeps some of every kind that there is."""
    scene, sightings = evidence.reader(0, Trace(probe=probe)).in_record(document, None, probe.target or "")
    if onlooker:
        onlooker(scene, sightings)
    people, rulings = evidence.people, evidence.derived(Rulings)
    ruled = [rulings.on_record(each.record) for each in sightings]
    kind = {
        (each.key, each.outcome, each.rule, ruling and ruling.is_the_subjects, people.is_exempt(each))
        for each, ruling in zip(sightings, ruled, strict=True)
    }
    markers = frozenset(match.subject for match in people.markers.find(document.text))
    still_open = [each for each, ruling in zip(sightings, ruled, strict=True) if each.outcome != "other" and not ruling]
    certain = frozenset(each.key for each in still_open if each.outcome == "certain")
    # These are yet to be read for facts in other words.
    surnames = frozenset(part.place.subject for part in scene.parts_of_names if people.pairing.stands_out(part))
    return Sorting((frozenset(kind), markers, surnames), certain, settled=not (still_open or surnames))
