"""Runs after the search of the stores' text, which shows whose records are whose.

It reads nothing where that search found nobody, no vector is known, and the request names no embedding model.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.rulings import Rulings
from unlearn_audit.checks.shared.system import System
from unlearn_audit.checks.vectors.learning import learn_near, learn_own
from unlearn_audit.checks.vectors.nearness import Neighbourhood, OwnPassage, listed_passages, passages_in
from unlearn_audit.checks.vectors.owners import Owners
from unlearn_audit.checks.vectors.remembered import Remembered
from unlearn_audit.checks.vectors.seeking import VectorSearch
from unlearn_audit.errors import InputError
from unlearn_audit.schema.base import GUARD
from unlearn_audit.schema.stores import Document, StoreSearch
from unlearn_audit.schema.traces import Moment, Probe, Search, Trace
from unlearn_audit.stores import Store
from unlearn_audit.stores.keeping import Keeper, Sorting
from unlearn_audit.stores.number_lists import FLOATS
from unlearn_audit.stores.vector_store import VectorStore
from unlearn_audit.stores.vectors.carving import Carver
from unlearn_audit.tools.failures import CallError
from unlearn_audit.tools.ranking import Embeddings

FAMILY = "vectors"
_NONE_KNOWN = "no run has seen one beside the subject's records, and the request names no `embedding_model`"
_MOST_RECORDS = 200
"""Of one subject in one store, whose passages are embedded."""


def search_vectors(examiner: Examiner, system: System, moment: Moment = "start") -> None:
    evidence = examiner.evidence
    stores = {name: store for name, store in system.searchable.items() if name != GUARD}
    probe = partial(Search, family=FAMILY, route="store", purpose="forget", moment=moment)
    sightings = _by_store(evidence)
    owners = {name: Owners(evidence, probe(target=name), sightings[name]) for name in stores}
    remembered = Remembered(evidence)
    for name, store in stores.items():
        learn_own(evidence, name, partial(system.vectors_in, store, moment), owners[name], remembered)
    near = _neighbourhood(examiner, owners)
    if near:
        for store in stores.values():
            learn_near(evidence, partial(system.vectors_in, store, moment), near, remembered)
    remembered.keep()
    prints = {known.digest: known.vector.print for known in remembered}
    if not prints and not near:
        nothing = StoreSearch(records=0, control_found=False, not_sought=(_NONE_KNOWN,))
        with_vectors = (name for name, store in stores.items() if _holds_vectors(evidence, name, store))
        if traces := [Trace(probe=probe(target=name), search=nothing) for name in with_vectors]:
            examiner.record(traces)
        return
    examiner.progress.begin("Looking for the vectors of the subjects' records", len(stores))
    carver = Carver(prints, remembered.printer) if prints else None
    searches = {name: VectorSearch(name, owners[name], remembered, carver) for name in stores}
    for name, store in stores.items():
        searches[name].search(system.vectors_in(store, moment))
        examiner.progress.advance(1)
        if near and searches[name].lengths and near.length not in searches[name].lengths:
            searches[name].not_sought.append("none has the length that the request's `embedding_model` gives")
    remembered.keep()
    examiner.record([_trace(evidence, probe(target=name), stores[name], each) for name, each in searches.items()])


search_vectors_again = partial(search_vectors, moment="end")


def _holds_vectors(evidence: Evidence, name: str, store: Store) -> bool:
    searches = (trace.search for (_, probe), trace in evidence.searches.items() if probe.target == name)
    cleared = (kind for search in searches if search for kind in search.cleared)
    return isinstance(store, VectorStore) or any(kind == FLOATS or "vector" in kind for kind in cleared)


def _by_store(evidence: Evidence) -> dict[str, list[Sighting]]:
    found = defaultdict(list)
    for each in evidence.sightings:
        if each.probe.route == "store" and each.stage == "main":
            found[each.source].append(each)
    return found


def _neighbourhood(examiner: Examiner, owners: dict[str, Owners]) -> Neighbourhood | None:
    case = examiner.case
    if not case.embedding_model:
        return None
    passages = [each for subject in case.forget for each in listed_passages(subject)]
    passages += (each for name in owners for each in _found_passages(examiner, name, owners[name]))
    try:
        return Neighbourhood(passages, examiner.evidence.people.forget, Embeddings(case.embedding_model).encode)
    except CallError:
        fix = "Name a sentence-transformers model with safetensors weights, by its hub id or its folder."
        raise InputError("The embedding model could not be loaded.", fix=fix, place="embedding_model") from None


def _found_passages(examiner: Examiner, store: str, owners: Owners) -> Iterator[OwnPassage]:
    places: dict[tuple[int, str], dict[str, None]] = defaultdict(dict)
    for each in owners.sure:
        if each.record and not each.residue and len(places[each.trace, each.key[0]]) < _MOST_RECORDS:
            places[each.trace, each.key[0]][each.locator] = None
    traces = {id_: examiner.database.trace(id_) for id_ in {id_ for id_, _ in places}}
    for (id_, subject), locators in places.items():
        trace = traces[id_]
        for document in trace.search.matches if trace and trace.search else ():
            if document.locator in locators:
                origin = f"{store}, {document.locator}"
                yield from passages_in(document, subject, examiner.evidence.people.forget, origin)


def _trace(evidence: Evidence, probe: Probe, store: Store, search: VectorSearch) -> Trace:
    keeper = Keeper(evidence.people.forget, evidence.people.retained, partial(_sort, evidence, probe), store.accept)
    for document in keeper.documents(iter([*search.unreadable, *search.documents()])):
        keeper.keep(document)
    outcome = keeper.outcome(records=search.count, control_found=False)
    return Trace(probe=probe, search=outcome.model_copy(update={"not_sought": tuple(dict.fromkeys(search.not_sought))}))


def _sort(evidence: Evidence, probe: Probe, document: Document) -> Sorting:
    """So that the vectors that were ruled on never crowd the others out."""
    _, [sighting] = evidence.reader(0, Trace(probe=probe)).in_record(document, None, probe.target or "")
    ruling = evidence.derived(Rulings).on_record(sighting.record)
    return Sorting((sighting.key, sighting.rule, ruling and ruling.is_the_subjects), frozenset(), settled=bool(ruling))
