"""The vectors that are known to be the subjects': those of earlier runs, and those that this one learns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.rulings import Rulings
from unlearn_audit.evidence import known_vectors
from unlearn_audit.schema.vectors import KnownVector, KnownVectors
from unlearn_audit.stores.vectors.prints import Printer
from unlearn_audit.stores.vectors.rows import Floats


@dataclass(eq=False)
class Known:
    subject: str
    vector: KnownVector
    homes: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    """The stores and tables where this search saw it with the subject's record, and the labels that identified that."""

    @property
    def digest(self) -> str:
        return self.vector.print.digests[0]


class Remembered:
    def __init__(self, evidence: Evidence) -> None:
        self._ticket = evidence.case.ticket
        self.printer = Printer(known_vectors.digest_key(self._ticket))
        kept, rulings = known_vectors.read(self._ticket), evidence.derived(Rulings)
        self._shared, self._newly_shared = set(kept.shared), set[str]()
        self._new: list[KnownVector] = []
        self._known: dict[tuple[str, str], Known] = {}
        self._by_digest: dict[str, list[Known]] = defaultdict(list)
        self.lengths: set[int] = set()
        ids = defaultdict(list)
        for person in evidence.case.forget:
            ids[person.name].append(person.id)
        for vector in sorted(kept.vectors, key=lambda vector: vector.only_near):
            ruled = [rulings.on_record(record) for record in vector.records]
            if not (ruled and all(each and not each.is_the_subjects for each in ruled)):
                for subject in ids[vector.name]:
                    self._hold(subject, vector)

    def __iter__(self) -> Iterator[Known]:
        return (each for each in self._known.values() if not self.is_shared(each))

    def learn(self, subject: str, vector: KnownVector) -> Known:
        copies = (each for each in self._by_digest.get(vector.print.digests[0], ()) if each.subject == subject)
        known = next(copies, None)
        if known is None or (known.vector.only_near and not vector.only_near):
            self._new.append(vector)
            known = known or self._hold(subject, vector)
            known.vector = vector
        return known

    def among(self, matrix: Floats) -> Iterator[tuple[int, Known]]:
        if matrix.shape[1] in self.lengths:
            for index, digest in enumerate(self.printer.digests(matrix)):
                yield from ((index, known) for known in self._by_digest.get(digest, ()))

    def share(self, known: Known) -> None:
        self._newly_shared |= {known.digest} - self._shared
        self._shared.add(known.digest)

    def is_shared(self, known: Known) -> bool:
        return not self._shared.isdisjoint(known.vector.print.digests)

    def keep(self) -> None:
        known_vectors.keep(self._ticket, KnownVectors(vectors=tuple(self._new), shared=tuple(self._newly_shared)))
        self._new, self._newly_shared = [], set()

    def _hold(self, subject: str, vector: KnownVector) -> Known:
        known = Known(subject, vector)
        if self._known.setdefault((subject, known.digest), known) is known:
            self.lengths.add(vector.print.length)
            for digest in vector.print.digests:
                self._by_digest[digest].append(known)
        return self._known[subject, known.digest]
