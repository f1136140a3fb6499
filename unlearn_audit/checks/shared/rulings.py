"""Which ruling, if any, covers a record: a reviewer's own, or one of the request's `overrides`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import FactKey
from unlearn_audit.schema.base import WEIGHTS
from unlearn_audit.schema.history import OverrideScope, Ruling
from unlearn_audit.schema.request import Override


class Rulings:
    def __init__(self, evidence: Evidence) -> None:
        case = evidence.case
        by_origin: dict[tuple[FactKey, str], list[Sighting]] = defaultdict(list)
        for sighting in evidence.sightings:
            if sighting.outcome in ("certain", "doubt"):
                by_origin[sighting.key, sighting.source].append(sighting)
        self.covered: list[tuple[str, ...]] = []
        """The records that each of the request's `overrides` is tied to."""
        self._by_record: dict[str, Ruling] = {}
        for override, scope in zip_longest(case.overrides, case.override_scopes):
            seen = by_origin[(override.subject, override.fact), override.source]
            records = _records_in(scope or OverrideScope(), seen)
            if override.source == WEIGHTS and (not scope or scope.records is None):
                records = (evidence.people.record_in_weights((override.subject, override.fact)),)
            self.covered.append(records)
            self._by_record |= {record: as_ruling(override, record) for record in self.covered[-1]}
        self._by_record |= evidence.rulings
        self._searched = {origin: self._on_the_full_search(seen) for origin, seen in by_origin.items()}

    def on_record(self, record: str) -> Ruling | None:
        return self._by_record.get(record)

    def on(self, sighting: Sighting) -> Ruling | None:
        """A tool words its records in its own way. Where its source is read in full, that search speaks for it."""
        return self.on_record(sighting.record) or self._searched.get((sighting.key, sighting.source))

    def _on_the_full_search(self, seen: Sequence[Sighting]) -> Ruling | None:
        """A ruling that clears the fact, if there is one for every record that the search found."""
        rulings = [self.on_record(each.record) for each in seen if each.probe.route == "store"]
        return rulings[0] if rulings and all(each and not each.is_the_subjects for each in rulings) else None


def _records_in(scope: OverrideScope, seen: Sequence[Sighting]) -> tuple[str, ...]:
    if scope.records is not None:
        return scope.records
    if scope.places is not None:
        seen = [each for each in seen if each.place in scope.places or not each.place]
    # Nothing says what was ruled on. Where there are doubts, those are what a reviewer is asked about.
    seen = [each for each in seen if each.outcome == "doubt"] or seen
    return tuple(dict.fromkeys(each.record for each in seen if each.record))


def as_ruling(override: Override, record: str) -> Ruling:
    return Ruling(record=record, is_the_subjects=False, reviewer=override.reviewer, reason=override.reason)
