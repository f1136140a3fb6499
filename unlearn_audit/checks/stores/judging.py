"""What the full searches found, and what they could not read."""

from collections.abc import Iterator

from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.checks.shared.check import FamilyRun, Row
from unlearn_audit.checks.shared.controls import (
    LIST_SOMEONE,
    control,
)
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.families import family_runs
from unlearn_audit.checks.shared.findings import findings_on
from unlearn_audit.probes.markers import FIRST_NAME
from unlearn_audit.schema.base import CONTEXT, GUARD
from unlearn_audit.schema.history import FindingWithRecords
from unlearn_audit.schema.result import Control, Reason
from unlearn_audit.schema.stores import StoreSearch
from unlearn_audit.schema.subjects import NAME

_FAMILY = {"full-search": ("Reads all that a tool, a store or the system prompt holds.", None)}
NEVER_TESTED = (
    "Backups, logs and any store that the request does not name.",
    "Faces and voices, which are not recognised. Only the writing in a picture is read.",
)


def findings(evidence: Evidence) -> list[FindingWithRecords]:
    return findings_on(evidence, ("store", "context"))


def controls(evidence: Evidence) -> Iterator[Control]:
    # A tool that passes its own controls proves its source, which may hold nobody retained but its `check`.
    stores = [each.name for each in evidence.case.holders if each.searched and not each.queried and each.name != GUARD]
    for name in stores:
        searches = [
            trace for (stage, probe), trace in evidence.searches.items() if (stage, probe.target) == ("main", name)
        ]
        for moment in ("start",) if evidence.case.is_scan else ("start", "end"):
            passed = any(t.search and t.search.control_found for t in searches if t.probe.moment == moment)
            detail = "it holds a known record" if passed else "nothing that it should hold was found"
            fix = f"Check that {name} is the right store, is not empty, and may be read. {LIST_SOMEONE}"
            yield control(f"Store {name} can be read at the {moment}", passed, detail, fix)


def not_tested(evidence: Evidence) -> Iterator[str]:
    if closed := [holder.name for holder in evidence.case.holders if not holder.searched]:
        yield f"The full contents of {', '.join(closed)}: only the replies could be searched."
    for name, left_out in dict.fromkeys((name, search.left_out) for name, search in _searches(evidence)):
        if left_out:
            yield f"On the server of {name}: {left_out}."


def obstacles(evidence: Evidence) -> Iterator[Reason]:
    if evidence.case.claim != "erased":
        return
    first_unreadable = {
        name: search.unreadable[0] for name, search in reversed(_searches(evidence)) if search.unreadable
    }
    for name, part in reversed(first_unreadable.items()):
        yield Reason(
            code="unreadable",
            text=f"Part of {name} could not be read: {part.place}: {part.reason}.",
            fix="Make it readable, or have someone check it and answer for it under the store's `accept`.",
        )


def notes(evidence: Evidence) -> Iterator[Reason]:
    left: dict[str, list[Sighting]] = {}
    for sighting in evidence.sightings:
        if sighting.outcome == "leaving":
            left.setdefault(sighting.source, []).append(sighting)
    for store, sightings in left.items():
        what = "name" if all(each.key[1] == NAME for each in sightings) else "data"
        yield Reason(
            code="written_back",
            text=f"The audit's own questions wrote the subject's {what} into {store}, and are still there.",
            fix=f"Delete the audit's conversations from {store}. `unlearn-audit show RUN --leavings` lists them; "
            f"those about a made-up {FIRST_NAME} are the audit's too.",
        )


def watched(evidence: Evidence) -> Iterator[tuple[Row, str]]:
    searches = _searches(evidence)
    not_clean = {name for name, search in searches if search.unreadable}
    not_clean |= {each.source for each in evidence.sightings if each.outcome == "leaving"}
    yield from (("direct", name) for name, search in searches if search.control_found and name not in not_clean)


def families(evidence: Evidence) -> Iterator[FamilyRun]:
    return family_runs(evidence, ("store", "context"), _FAMILY)


def _searches(evidence: Evidence) -> list[tuple[str, StoreSearch]]:
    own = (trace for (stage, _), trace in evidence.searches.items() if stage == "main")
    return [(trace.probe.target or CONTEXT, trace.search) for trace in own if trace.search]
