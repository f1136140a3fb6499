"""The names and non-guessable values of some subjects: what makes a document worth keeping."""

from collections import defaultdict
from functools import cached_property

from unlearn_audit.matching import FactKey, Match, Matcher, Sieve, is_guessable, key_of
from unlearn_audit.matching.needles import Verbatim
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.stores.fields import table_of
from unlearn_audit.stores.pairing import Pairing, PairSieve


class Sought:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self.subjects = matcher.subjects
        self.values: dict[FactKey, list[str]] = {}
        for subject in self.subjects:
            self.values[subject.id, NAME] = [name for name in (subject.name, *subject.aliases) if name]
            for fact in subject.facts:
                if not is_guessable(fact, subject):
                    self.values.setdefault((subject.id, fact.field), []).append(fact.value)
            # An id means nothing apart from its label.
            self.values |= {(subject.id, key.field): [] for key in subject.keys}

    def telling(self, matches: list[Match]) -> list[Match]:
        """Those that point at a subject wherever they stand."""
        return [match for match in matches if key_of(match) in self.values]

    def sift(self, documents: list[Document]) -> list[int]:
        """The indices, rising, of those that are worth a close look."""
        return self.sift_in_tables([each.text for each in documents], [each.locator for each in documents], self.sieve)

    def sift_in_tables(self, texts: list[str], locators: list[str], anywhere: Sieve) -> list[int]:
        """With `anywhere`, and each text also with the sieve of the table that it is from."""
        hits = anywhere.sift(texts)
        by_table = defaultdict(list)
        for index, locator in enumerate(locators if self.matcher.sieves_by_table else ()):
            by_table[table_of(locator)].append(index)
        for table, indices in by_table.items():
            if sieve := self.matcher.sieves_by_table.get(table):
                hits |= {indices[at] for at in sieve.sift([texts[index] for index in indices])}
        return sorted(hits)

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.subjects)

    @cached_property
    def sieve(self) -> Sieve:
        """The matcher's own, widened to the records that have only a part of a name."""
        return PairSieve(self.matcher.sieve, self.pairing) if self.pairing.keys else self.matcher.sieve


class KnownRecord:
    """What shows that a search can find anything: a retained subject, or the store's `check`, in a live record."""

    def __init__(self, retained: Matcher, check: str | None) -> None:
        self.retained, self.check = Sought(retained), check

    @cached_property
    def sieve(self) -> Sieve | None:
        """None for a `check` with no letter or digit, which no sieve can look for."""
        checks = [Verbatim(self.check)] if self.check else []
        return Sieve([*self.retained.matcher.sieve.needles, *checks]) if all(all(c.keys) for c in checks) else None

    def shows_in(self, documents: list[Document]) -> bool:
        texts = [document.text for document in documents if document.text and not document.residue]
        if self.check and any(self.check in text for text in texts):
            return True
        matcher = self.retained.matcher
        return any(self.retained.telling(matcher.find(texts[index])) for index in matcher.sift(texts))
