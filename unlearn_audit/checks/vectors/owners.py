"""Whose record a vector stands with. For the subjects', it goes by what the search of that store's text decided."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.rulings import Rulings
from unlearn_audit.matching import key_of
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import VECTOR
from unlearn_audit.schema.traces import Probe, Trace
from unlearn_audit.stores.labels import understand
from unlearn_audit.stores.places import Where, without_ordinals
from unlearn_audit.stores.records import leaves, read_record
from unlearn_audit.stores.sought import Sought
from unlearn_audit.stores.vectors.rows import VectorBatch, VectorRecord

_BLANKED = re.compile(
    r"delet|remov|redact|anonym|erase|purged|scrub|gdpr|\.invalid\b|^(?:n/?a|null|none|x+|\W*)$", re.I
)
_MOST_RECORDS = 20
_WORDS_OF_A_TEXT = 3


class Owners:
    """Of the records of one store."""

    def __init__(self, evidence: Evidence, probe: Probe, sightings: Iterable[Sighting]) -> None:
        self._people, self._store = evidence.people, probe.target or ""
        self._reader = evidence.reader(0, Trace(probe=probe))
        rulings = evidence.derived(Rulings)
        self._placed: dict[str, list[Sighting]] = defaultdict(list)
        self.sure: list[Sighting] = []
        """What is a subject's there: by a rule that no reviewer has overruled, or by a reviewer's word."""
        for each in (each for each in sightings if each.key[1] != VECTOR):
            ruling = rulings.on(each)
            is_sure = ruling.is_the_subjects if ruling else each.outcome == "certain"
            self.sure += [each] * is_sure
            self._placed[each.locator] += [each] * is_sure

    def has_any_at(self, where: Where) -> bool:
        return where.locator in self._places or self._some_unplaced

    def among(self, batch: VectorBatch) -> Iterator[tuple[int, VectorRecord, dict[str, tuple[str, ...]]]]:
        """Each row that is some subject's, with its record and what `of` gives."""
        if batch.numbers is None or self._some_unplaced:
            records = batch.records(range(len(batch.matrix)))
            placed = {row for row, each in enumerate(records) if each.where.locator in self._placed}
            likely = [(row, records[row]) for row in sorted(placed.union(self._sifted(records)))]
        else:
            start = f"{batch.table.locator}, row "
            rows = [row for row, number in enumerate(batch.numbers) if f"{start}{number}" in self._placed]
            likely = list(zip(rows, batch.records(rows), strict=True))
        return ((row, record, owners) for row, record in likely if (owners := self.of(record)))

    def of(self, record: VectorRecord) -> dict[str, tuple[str, ...]]:
        """Each subject whose it is, with the ids that a ruling on it would have."""
        records: dict[str, tuple[str, ...]] = {}
        for each in self._sure_in(record) if self.sure else ():
            records[each.key[0]] = (*records.get(each.key[0], ()), each.record)
        return records

    def retained_in(self, record: VectorRecord) -> set[str]:
        """The names of those retained whom it points at."""
        document = document_of(record)
        matches = self._retained.telling(self._people.retained.find(f"{document.text}\n{document.locator}"))
        return {self._retained_names[match.subject] for match in matches}

    def identifying_labels(self, record: VectorRecord, subject: str) -> dict[str, str]:
        """The fields that show whose it is."""
        return {
            label: value
            for label, value in filled(record)
            if any(key_of(match)[0] == subject for match in self._people.find(f"{label}: {value}"))
        }

    def _sure_in(self, record: VectorRecord) -> list[Sighting]:
        locator = record.where.locator
        if locator in self._placed and without_ordinals(locator) == locator:
            return self._placed[locator]
        _, seen = self._reader.in_record(document_of(record), None, self._store)
        if locator in self._placed:  # It is known only by its number, and may have moved since.
            return [each for each in self._placed[locator] if any(other.key == each.key for other in seen)]
        # The search of the text met it in another shape, as it does a text beside an index.
        certain = (each.key for each in seen if each.outcome == "certain")
        return [each for key in certain for each in self._by_key.get(key, ())[:_MOST_RECORDS]]

    def _sifted(self, records: Sequence[VectorRecord]) -> Iterable[int]:
        fields = ("\n".join(f"{label}: {value}" for label, value in leaves(each.fields)) for each in records)
        texts = [f"{text}\n{each.where.locator}" for text, each in zip(fields, records, strict=True)]
        return self._people.forget.sift(texts)

    @cached_property
    def _some_unplaced(self) -> bool:
        """Whether there were more records than the search of the text could keep."""
        return any(not each.record for each in self.sure)

    @cached_property
    def _retained(self) -> Sought:
        return Sought(self._people.retained)

    @cached_property
    def _retained_names(self) -> dict[str, str]:
        return {each.id: each.name for each in self._people.case.retain}

    @cached_property
    def _by_key(self) -> dict[tuple[str, str], list[Sighting]]:
        found = defaultdict(list)
        for each in self.sure:
            found[each.key].append(each)
        return found

    @cached_property
    def _places(self) -> set[str]:
        """Each locator, and all that it starts with."""
        steps = {tuple(each.locator.split(", ")) for each in self.sure}
        return {", ".join(each[:end]) for each in steps for end in range(len(each) + 1)}


def document_of(record: VectorRecord) -> Document:
    return next(item for item in read_record(record.fields, record.where) if isinstance(item, Document))


def filled(record: VectorRecord) -> list[tuple[str, str]]:
    """Its fields, less those that are empty or were blanked out."""
    fields = ((label, str(value).strip()) for label, value in leaves(record.fields))
    return [(label, value) for label, value in fields if len(value) >= 80 or not _BLANKED.search(value)]


def has_text(record: VectorRecord) -> bool:
    return any(len(value.split()) >= _WORDS_OF_A_TEXT for _, value in filled(record))


def names_someone(record: VectorRecord) -> bool:
    return any(understand(label).role in ("given", "family", "contact") for label, _ in filled(record))
