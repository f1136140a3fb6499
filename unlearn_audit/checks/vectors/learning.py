"""Takes note of the vectors that stand with the subjects' records, and of those that lie next to their passages."""

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.vectors.nearness import Neighbourhood
from unlearn_audit.checks.vectors.owners import Owners, has_text
from unlearn_audit.checks.vectors.remembered import Remembered
from unlearn_audit.schema.vectors import KnownVector
from unlearn_audit.stores import Store
from unlearn_audit.stores.vectors import holdings
from unlearn_audit.stores.vectors.prints import is_telling
from unlearn_audit.stores.vectors.rows import VectorBatch


def learn_own(evidence: Evidence, name: str, store: Store, owners: Owners, remembered: Remembered) -> None:
    """What cannot be read is left for the search that follows to report."""
    for batch in holdings(store, owners.has_any_at) if owners.sure else ():
        if not isinstance(batch, VectorBatch):
            continue
        records = batch.records()
        for index, subjects in owners.among(records):
            record, vector = records[index], batch.matrix[index]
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


def learn_near(evidence: Evidence, store: Store, near: Neighbourhood, remembered: Remembered) -> None:
    for batch in holdings(store):
        if isinstance(batch, VectorBatch) and (close := list(near.among(batch.matrix))):
            records = batch.records()
            for index, passage in close:
                if not has_text(records[index]):
                    found = KnownVector(
                        name=evidence.people.subjects[passage.subject].name,
                        print=remembered.printer.print_of(batch.matrix[index]),
                        origin=passage.origin,
                        only_near=True,
                    )
                    remembered.learn(passage.subject, found)
