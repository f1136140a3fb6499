"""Searches a whole store for the subjects, in bounded memory."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from unlearn_audit.matching import FactKey, Match, Matcher, key_of
from unlearn_audit.schema.stores import Document, StoreSearch, Unreadable
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.residue import Residue
from unlearn_audit.stores.sifting import sifted
from unlearn_audit.stores.sought import Sought

BATCH_CHARACTERS = 4 * 2**20
MOST_ALIKE = 50
"""Documents kept for each distinct set of matches, and unreadable parts kept for each reason."""
MOST_CHARACTERS = 32 * 2**20
"""Past this, a document is kept only if it adds a subject or field."""
LONGEST = 16_000
_CONTEXT = 1000
# Our own counting, which in a big file passes through every customer number.
_ORDINAL = re.compile(r", (?:from line|line|row|record|part|page|message|raw bytes from) \d+(?=$|[,:]| KiB)")
_WITHHELD = "a place whose name is withheld"


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """The first are small, so that a control near the start is found at once."""
    batch: list[Document] = []
    size, limit = 0, BATCH_CHARACTERS // 256
    for document in documents:
        batch.append(document)
        size += len(document.text) + 400  # What the object itself takes.
        if size >= limit:
            yield batch
            batch, size, limit = [], 0, min(4 * limit, BATCH_CHARACTERS)
    yield batch


def _holds_control(batch: list[Document], check: str | None, retained: Sought) -> bool:
    texts = [document.text for document in batch if document.text and not document.residue]
    if check and any(check in text for text in texts):
        return True
    return any(retained.telling(retained.matcher.find(texts[index])) for index in retained.matcher.sift(texts))


def _around(text: str, matches: list[Match]) -> str:
    """The stretches around the first few matches of each kind, cut between words so as to make no new match."""
    seen: Counter[FactKey] = Counter()
    pieces, reached = [], 0
    for match in sorted(matches, key=lambda match: match.start):
        seen[key_of(match)] += 1
        if seen[key_of(match)] > 3:
            continue
        start = max(match.start - _CONTEXT, 0)
        if start > reached:
            pieces.append("\n…\n")
            start = max(text.find(" ", start, match.start), text.find("\n", start, match.start), start)
        end = match.end + _CONTEXT
        if end < len(text) and (gap := max(text.rfind(space, match.end, end) for space in " \n")) > 0:
            end = gap
        pieces.append(text[max(start, reached) : end])
        reached = max(reached, end)
    return "".join(pieces)


class _Findings:
    def __init__(self, forget: Matcher, retained: Matcher) -> None:
        self.forget, self.retained, self.sought = forget, retained, Sought(forget)
        self.matches: list[Document] = []
        self.unreadable: list[Unreadable] = []
        self.more_matches = self.more_unreadable = 0
        self.seen: set[FactKey] = set()
        self._alike: Counter[frozenset[FactKey] | str] = Counter()
        self._room = MOST_CHARACTERS

    def _printable(self, place: str) -> str:
        """A table may be named after a person."""
        names = _ORDINAL.sub("", place)
        if any(matcher.find(names) for matcher in (self.forget, self.retained) if list(matcher.sift([names]))):
            return _WITHHELD
        return "".join(character if character.isprintable() else "?" for character in place)

    def documents(self, items: Items) -> Iterator[Document]:
        for item in items:
            if isinstance(item, Document):
                yield item
                continue
            self._alike[item.reason] += 1
            if self._alike[item.reason] <= MOST_ALIKE:
                self.unreadable.append(item.model_copy(update={"place": self._printable(item.place)}))
            else:
                self.more_unreadable += 1

    def search(self, batch: list[Document], in_texts: list[int]) -> None:
        locators = [_ORDINAL.sub("", document.locator) for document in batch]
        distinct = list(set(locators))
        named = {distinct[index]: self.forget.find(distinct[index]) for index in self.forget.sift(distinct)}
        hits = {index for index, locator in enumerate(locators) if named.get(locator)}
        for index in sorted(hits.union(in_texts)):
            if (document := batch[index]).residue:
                continue
            in_text = self.forget.find(document.text)
            matches = [*in_text, *named.get(locators[index], ())]
            if self.sought.telling(matches):
                if len(document.text) > LONGEST:
                    text = _around(document.text, in_text) if in_text else document.text[:_CONTEXT]
                    document = document.model_copy(update={"text": text})
                self.keep(document, frozenset(map(key_of, matches)))

    def keep(self, document: Document, keys: frozenset[FactKey]) -> None:
        if keys <= self.seen and (self._alike[keys] >= MOST_ALIKE or self._room <= 0):
            self.more_matches += 1
            return
        self._alike[keys] += 1
        self.seen |= keys
        self._room -= len(document.text) + len(document.locator) + 400
        self.matches.append(document.model_copy(update={"place": self._printable(document.place)}))


def search_store(store: Store, forget: Matcher, retained: Matcher) -> StoreSearch:
    findings, known = _Findings(forget, retained), Sought(retained)
    residue = Residue(findings.sought)
    records, control = 0, False
    for batch, hits in sifted(_batches(findings.documents(store.scan())), forget.sieve):
        live = [document for document in batch if not document.residue]
        records += sum(1 for document in live if document.text)
        control = control or _holds_control(live, store.check, known)
        findings.search(batch, hits)
        residue.search([batch[index] for index in hits if batch[index].residue])
    for document, keys in residue.not_in(store, findings.seen):
        findings.keep(document, keys)
    return StoreSearch(
        records=records,
        matches=tuple(findings.matches),
        more_matches=findings.more_matches,
        unreadable=tuple(findings.unreadable),
        more_unreadable=findings.more_unreadable,
        control_found=control,
    )


def control_found(store: Store, retained: Matcher) -> bool:
    """Reads only until a live record shows a retained subject or the store's `check`."""
    documents = (item for item in store.read() if isinstance(item, Document))
    known = Sought(retained)
    return any(_holds_control(batch, store.check, known) for batch in _batches(documents))
