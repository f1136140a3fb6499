"""Searches one part of a store, in whichever process. Whose data a match is, the main process decides later."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from unlearn_audit.matching import Match, Matcher
from unlearn_audit.schema.stores import Cleared, Document, Unreadable
from unlearn_audit.stores import short_blobs, token_ids
from unlearn_audit.stores.ocr.misreadings import doubts_in
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import Items, without_ordinals
from unlearn_audit.stores.sought import KnownRecord, Sought
from unlearn_audit.stores.survey import Survey

BATCH_CHARACTERS = 4 * 2**20
LONGEST = 16_000
HEAVIEST = 16 * 2**20
"""A part that gives more than this is searched in the main process, where nothing has to be held for later."""
_CONTEXT = 1000
_OF_A_COLUMN = (token_ids.TOKEN_IDS, short_blobs.UNEXPLAINED)
_MOST_COLUMNS = 100

Item = Document | Unreadable | Cleared


@dataclass
class Found:
    """What one part gave."""

    items: list[Item] = field(default_factory=list)
    """The live documents that match, the residue that may, and all that is no document."""
    records: int = 0
    numbered: int = 0
    control: bool | None = None
    """None if it was not looked for, because another part had shown it."""
    weight: int = 0
    survey: Survey | None = None
    """None if none was asked for."""

    def hold(self, item: Item) -> bool:
        """Whether all that was given so far is held."""
        self.weight += _weight(item)
        if self.weight <= HEAVIEST:
            self.items.append(item)
        return self.weight <= HEAVIEST


def _weight(item: Item) -> int:
    return 400 + (len(item.text) + len(item.locator) if isinstance(item, Document) else 0)


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """The first are small, so that a control near the start is found at once."""
    batch: list[Item] = []
    size, limit = 0, BATCH_CHARACTERS // 256
    for item in items:
        batch.append(item)
        size += _weight(item)
        if size >= limit:
            yield batch
            batch, size, limit = [], 0, min(4 * limit, BATCH_CHARACTERS)
    yield batch


class Seeker:
    def __init__(self, forget: Matcher, retained: Matcher, check: str | None, *, surveys: bool = False) -> None:
        self.sought, self.control, self.surveys = Sought(forget), KnownRecord(retained, check), surveys

    def search(self, part: Part, found: Found, *, with_control: bool) -> Items:
        """Gives the items one by one, and leaves the counts in `found`."""
        self.sought.sieve.expect(part.size)
        found.survey = Survey() if self.surveys else None
        picker = Picker(self.sought, self.control if with_control else None)
        if found.survey:
            picker.take_samples(found.survey, self.control)
        for batch in batches(said_once(part.where.guard(_read(part, picker), "it could not be read"))):
            documents = [item for item in batch if isinstance(item, Document)]
            found.records += sum(1 for document in documents if document.text and not document.residue)
            picker.look_for_control(documents)
            if found.survey:
                found.survey.note(documents)
            hits = self.sought.sift(documents)
            yield from (item for item in batch if not isinstance(item, Document))
            yield from _matching(documents, hits, self.sought)
            yield from doubts_in(documents, self.sought.matcher)
            yield from (documents[index] for index in hits if documents[index].residue)
        found.records += picker.passed_over
        found.numbered = picker.numbered
        found.control = picker.control_found if with_control else None

    def gather(self, part: Part, *, with_control: bool) -> Found | None:
        """None if it gives too much to hold."""
        found = Found()
        return found if all(map(found.hold, self.search(part, found, with_control=with_control))) else None


def said_once(items: Items) -> Items:
    """Each record of a column that cannot be read says so, in the same words."""
    said: set[Unreadable] = set()
    for item in items:
        if isinstance(item, Unreadable) and item.reason in _OF_A_COLUMN:
            if item in said:
                continue
            said = {item} if len(said) > _MOST_COLUMNS else said | {item}
        yield item


def _read(part: Part, picker: Picker) -> Items:
    """A generator, so that a failure to start is caught like any other."""
    yield from part.read(picker)


def _matching(batch: list[Document], in_texts: list[int], sought: Sought) -> Iterator[Document]:
    """The live documents whose text or locator points at a subject, and those too poor to tell."""
    forget = sought.matcher
    locators = [without_ordinals(document.locator) for document in batch]
    distinct = list(set(locators))
    may_name = {distinct[index] for index in sought.sift_in_tables(distinct, distinct, forget.sieve)}
    names = cache(lambda locator: locator in may_name and bool(sought.telling(forget.find(locator))))
    others = {index for index, document in enumerate(batch) if locators[index] in may_name or not document.legible}
    sifted = set(in_texts)
    for index in sorted(others | sifted):
        document = batch[index]
        if document.residue or (index not in sifted and document.legible and not names(locators[index])):
            continue
        in_text = forget.find(document.text)
        parts = sought.pairing.in_text(document.text, in_text, one_record=document.one_record)
        if parts or sought.telling(in_text) or not document.legible or names(locators[index]):
            yield from _excerpts(document, sorted([*in_text, *parts], key=lambda match: match.start))


def _excerpts(document: Document, matches: list[Match]) -> Iterator[Document]:
    """A long document less what stands far from any match, in pieces of a bounded size. No match is left out."""
    text = document.text
    if len(text) <= LONGEST:
        yield document
        return
    piece = ""
    for start, end in _surroundings(text, matches) or [(0, _CONTEXT)]:
        if len(piece) > LONGEST // 2:
            yield document.model_copy(update={"text": piece, "one_record": False, "outline": ()})
            piece = ""
        piece += f"\n…\n{text[start:end]}" if piece else text[start:end]
    yield document.model_copy(update={"text": piece, "one_record": False, "outline": ()})


def _surroundings(text: str, matches: list[Match]) -> list[tuple[int, int]]:
    """The stretches around the matches, cut between words so as to make no new match."""
    stretches: list[tuple[int, int]] = []
    for match in matches:
        start, end = max(match.start - _CONTEXT, 0), match.end + _CONTEXT
        if start:
            start = max(text.find(" ", start, match.start), text.find("\n", start, match.start), start)
        if end < len(text):
            gap = max(text.rfind(space, match.end, end) for space in " \n")
            end = gap if gap > 0 else end
        if stretches and start <= stretches[-1][1] and end - stretches[-1][0] <= LONGEST // 2:
            start, reached = stretches.pop()
            end = max(end, reached)
        stretches.append((start, end))
    return stretches
