"""Shows that each of the request's `hash_keys` is the right one. Under a wrong key, every search comes back clean."""

from collections.abc import Iterator, Sequence
from functools import partial

from unlearn_audit.checks.shared.check import Check
from unlearn_audit.checks.shared.controls import control
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.system import System
from unlearn_audit.matching import Sieve
from unlearn_audit.matching.hashes import Hashes
from unlearn_audit.schema.result import Control
from unlearn_audit.schema.stores import Document, StoreSearch
from unlearn_audit.schema.traces import Probe, Search, Trace
from unlearn_audit.stores.seeking import batches


def try_keys(examiner: Examiner, system: System) -> None:
    probes = [_probe(number) for number in range(1, len(examiner.case.hash_keys) + 1)]
    examiner.ask("Trying the hash keys", probes, partial(_look, examiner, system))


def controls(evidence: Evidence) -> Iterator[Control]:
    for number in range(1, len(evidence.case.hash_keys) + 1):
        trace = evidence.searches.get(("main", _probe(number)))
        passed = bool(trace and trace.search and trace.search.control_found)
        detail = f"{'a' if passed else 'no'} store holds a known person's hash under it"
        fix = "Check the key, and list under `retain` the email or phone of someone whose hash a listed store holds."
        yield control(f"Hash key {number} is the one in use", passed, detail, fix)


def _probe(number: int) -> Probe:
    return Search(family="hash-key", route="store", purpose="control", field=str(number))


def _look(examiner: Examiner, system: System, probes: Sequence[Probe]) -> list[Trace]:
    case, traces = examiner.case, []
    facts = [fact for each in (*case.retain, *case.forget) for fact in each.facts if fact.keyed]
    for probe in probes:
        variable = case.hash_keys[int(probe.field or 0) - 1]
        found = _shows(Sieve(Hashes(fact, only_under=variable) for fact in facts), system)
        traces.append(Trace(probe=probe, search=StoreSearch(records=0, control_found=found)))
    return traces


def _shows(sieve: Sieve, system: System) -> bool:
    """Reads only as far as the first hash."""
    for store in system.searchable.values():
        for batch in batches(store.read()):
            if sieve.sift([f"{item.text}\n{item.locator}" for item in batch if isinstance(item, Document)]):
                return True
    return False


CHECK = Check(prepare=try_keys, controls=controls)
