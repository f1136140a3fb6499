"""What the search for vectors did, and where it could not look."""

from collections.abc import Iterator

from unlearn_audit.checks.shared.check import FamilyRun
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.families import family_runs
from unlearn_audit.checks.vectors.probing import FAMILY

_FAMILIES = {FAMILY: ("Looks for the vectors that stood with the subject's records, or lie next to them.", None)}


def not_tested(evidence: Evidence) -> Iterator[str]:
    own = ((probe, trace.search) for (_, probe), trace in evidence.searches.items() if probe.family == FAMILY)
    gaps = ((probe.target, why) for probe, search in own if search for why in search.not_sought)
    yield from (f"Vectors in {store}: {why}." for store, why in dict.fromkeys(gaps))


def families(evidence: Evidence) -> Iterator[FamilyRun]:
    own = (trace.search for (_, probe), trace in evidence.searches.items() if probe.family == FAMILY)
    if any(search and search.records for search in own):
        yield from family_runs(evidence, ("store",), _FAMILIES)
