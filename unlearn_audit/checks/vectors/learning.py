"""Takes note of the vectors that stand with the subjects' records, and of those that lie next to their passages."""

from collections.abc import Callable, Iterator

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.vectors.nearness import Neighbourhood
from unlearn_audit.checks.vectors.owners import Owners, has_text
from unlearn_audit.checks.vectors.remembered import Remembered
from unlearn_audit.schema.vectors import KnownVector
from unlearn_audit.stores.vectors.prints import is_telling
from unlearn_audit.stores.vectors.rows import Holdings, VectorBatch, Wanted

Read = Callable[[Wanted], Holdings]
"""Gives the vectors of one store."""


def learn_own(evidence: Evidence, name: str, read: Read, owners: Owners, remembered: Remembered) -> None:
    for batch in _batches(read, owners.has_any_at) if owners.sure else ():
        for row, record, subjects in owners.among(batch):
            vector = batch.matrix[row]
            for subject, ids in subjects.items() if is_telling(vector) else ():
                labels = owners.identifying_labels(record, subject)
                found = KnownVector(
                    name=evidence.people.subjects[subject].name,
                    print=remembered.printer.print_of(vector),
                    origin=f"{name}, {record.where.locator}",
                    records=ids,
                    beside=tuple(sorted(owners.retained_in(record))),
                    labels=tuple(label for label, value in labels.items() if label and " " not in value),
                )
                remembered.learn(subject, found).homes.setdefault((name, batch.table.locator), set()).update(labels)


def learn_near(evidence: Evidence, read: Read, near: Neighbourhood, remembered: Remembered) -> None:
    for batch in _batches(read, lambda _: True):
        if close := list(near.among(batch.matrix)):
            records = batch.records([row for row, _ in close])
            for (row, passage), record in zip(close, records, strict=True):
                if not has_text(record):
                    found = KnownVector(
                        name=evidence.people.subjects[passage.subject].name,
                        print=remembered.printer.print_of(batch.matrix[row]),
                        origin=passage.origin,
                        only_near=True,
                    )
                    remembered.learn(passage.subject, found)


def _batches(read: Read, wanted: Wanted) -> Iterator[VectorBatch]:
    """What cannot be read is left for the search that follows to report."""
    return (each for each in read(wanted) if isinstance(each, VectorBatch))
