"""Each store is read before the probes and again after them, since it may change while an audit runs or waits."""

from collections.abc import Sequence
from functools import partial

from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.memories import may_send_values
from unlearn_audit.checks.shared.system import System
from unlearn_audit.probes import lookups
from unlearn_audit.probes.conversations import Planner
from unlearn_audit.probes.markers import marker_people, marker_probes
from unlearn_audit.schema.stores import Document, StoreSearch
from unlearn_audit.schema.traces import Moment, Probe, Stage, Trace
from unlearn_audit.stores import Store


def search_first(examiner: Examiner, system: System) -> None:
    search_stores(examiner, system)
    search_context(examiner, system)


def look_for_markers(examiner: Examiner, system: System) -> None:
    """A log may be written late, so the stores are read once more before the first value is sent."""
    case = examiner.case
    trusted = any(may_send_values(examiner.evidence, listener) for listener in marker_people(case))
    if trusted and not case.policy.values_to_memory:
        search_stores(examiner, system, moment="middle")


def search_last(examiner: Examiner, system: System) -> None:
    search_stores(examiner, system, moment="end")


def search_stores(examiner: Examiner, system: System, stage: Stage = "main", moment: Moment = "start") -> None:
    """A resumed run keeps its first search, and repeats any other."""
    first = moment == "start"
    for name, store in system.searchable.items():
        step = f"Searching {name}" if first else f"Searching {name} again"
        probes = [lookups.store_search(name, moment)]
        # Markers are sent after the subjects were followed, so that search cannot have seen them.
        made = system.searched.get(name) if first and stage == "main" and not marker_people(examiner.case) else None
        examiner.ask(
            None if made else step, probes, partial(_search, examiner, system, store, made), stage, again=not first
        )


def search_context(examiner: Examiner, system: System, stage: Stage = "main") -> None:
    if system.spec and (system.context or not system.spec.outside):
        search = StoreSearch(records=1, matches=(Document(text=system.context),), control_found=True)
        examiner.ask(None, [lookups.CONTEXT_SEARCH], lambda probes: [Trace(probe=probes[0], search=search)], stage)


def send_markers(examiner: Examiner, system: System) -> None:
    """Before the first search."""
    case = examiner.case
    for listener, person in marker_people(case).items():
        probes = Planner(case).for_each_user(list(marker_probes(listener, person)))
        for _ in range(2):  # the second round asks again only what failed
            examiner.ask(None, probes, partial(system.send, case=case))


def _search(
    examiner: Examiner, system: System, store: Store, made: StoreSearch | None, probes: Sequence[Probe]
) -> list[Trace]:
    return [
        Trace(probe=probes[0], search=made or system.search(examiner.evidence, store, probes[0], examiner.progress))
    ]
