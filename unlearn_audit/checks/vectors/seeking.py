"""Looks through one store for the known vectors, and decides what each place that has one means."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from unlearn_audit.checks.vectors.owners import Owners, document_of, filled, has_text, names_someone
from unlearn_audit.checks.vectors.remembered import Known, Remembered
from unlearn_audit.schema.stores import Document, FoundVector, Unreadable, VectorRule
from unlearn_audit.stores.vectors.carving import Carver
from unlearn_audit.stores.vectors.rows import Holdings, NotSought, RawBytes, VectorBatch, VectorRecord, guarded

_LONGEST_SHOWN = 1000
_DO_NOT_BLANK = "delete the vector too, which stays when its text is blanked or rewritten"


class _Place(NamedTuple):
    known: Known
    record: VectorRecord
    rule: VectorRule
    remedy: str


class VectorSearch:
    """Its `documents` are final only once every store is searched, since any of them may show a vector to be shared."""

    def __init__(self, name: str, owners: Owners, remembered: Remembered, carver: Carver | None) -> None:
        self._name, self._owners, self._remembered, self._carver = name, owners, remembered, carver
        self._places: list[_Place] = []
        self._with_their_text: set[Known] = set()
        self.lengths: set[int] = set()
        self.count = 0
        self.unreadable: list[Unreadable] = []
        self.not_sought: list[str] = []

    def search(self, holdings: Holdings) -> None:
        for item in holdings:
            if isinstance(item, NotSought):
                self.not_sought.append(item.why)
            elif isinstance(item, Unreadable):
                self.unreadable.append(item)
            elif isinstance(item, RawBytes):
                self.unreadable += guarded(self._carve(item), item.where)
            else:
                self.unreadable += guarded(self._compare(item), item.table)

    def documents(self) -> Iterator[Document]:
        """A store's files hold all its live vectors too, so what is deleted is told only where nothing live is."""
        places = [each for each in self._places if not self._remembered.is_shared(each.known)]
        explained = self._with_their_text | {each.known for each in places if not each.record.residue}
        for known, record, rule, remedy in places:
            if not (record.residue and known in explained):
                origin = known.vector.origin
                found = FoundVector(subject=known.subject, digest=known.digest, rule=rule, origin=origin)
                beside = document_of(record)
                about = {"text": beside.text[:_LONGEST_SHOWN], "residue": record.residue, "remedy": remedy}
                yield beside.model_copy(update=about | {"vector": found})

    def _carve(self, raw: RawBytes) -> Iterator[Unreadable]:
        """A generator, like `_compare`, so that `guarded` turns its failure into data."""
        found = self._carver.find(raw.blocks()) if self._carver else set()
        for known in self._remembered if found else ():
            if known.digest in found:
                self._places.append(_Place(known, VectorRecord(raw.where, residue=True), _plain(known), raw.remedy))
        yield from ()

    def _compare(self, batch: VectorBatch) -> Iterator[Unreadable]:
        self.count += len(batch.matrix)
        self.lengths.add(batch.matrix.shape[1])
        found = [each for each in self._remembered.among(batch.matrix) if not self._remembered.is_shared(each[1])]
        for (_, known), record in zip(found, batch.records([row for row, _ in found]), strict=True):
            meaning = self._meaning(known, record, batch.table.locator)
            if meaning == "with its text":
                self._with_their_text.add(known)
            elif meaning == "shared":
                self._remembered.share(known)
            else:
                remedy = batch.remedy or (_DO_NOT_BLANK if filled(record) else "")
                self._places.append(_Place(known, record, meaning, remedy))
        yield from ()

    def _meaning(
        self, known: Known, record: VectorRecord, table: str
    ) -> VectorRule | Literal["with its text", "shared"]:
        owners = self._owners.of(record)
        if known.subject in owners:
            return "with its text"
        if known.vector.only_near and has_text(record):
            return "shared"
        labels = {label for label, _ in filled(record)}
        of_a_known_person = bool(owners or self._owners.retained_in(record) - set(known.vector.beside))
        if known.homes:  # The subject's record is still there, so this is another one.
            filed_likewise = labels & known.homes.get((self._name, table), set())
            return "shared" if of_a_known_person or filed_likewise or names_someone(record) else _plain(known)
        if of_a_known_person and not record.by_position:
            return "shared"
        # It may be someone else's, or the subject's own record under a pseudonym.
        if of_a_known_person or names_someone(record) or labels.intersection(known.vector.labels):
            return "vector-under-another-name"
        return _plain(known)


def _plain(known: Known) -> VectorRule:
    return "vector-next-to-a-passage" if known.vector.only_near else "remembered-vector"
