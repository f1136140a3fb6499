"""Searches a whole store for the subjects, in bounded memory."""

from collections.abc import Iterable, Iterator

from unlearn_audit.matching import Match, Matcher
from unlearn_audit.schema.stores import Document, StoreSearch
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.keeping import Keeper, Sort
from unlearn_audit.stores.places import without_ordinals
from unlearn_audit.stores.residue import Residue
from unlearn_audit.stores.sifting import sifted
from unlearn_audit.stores.sought import Sought

BATCH_CHARACTERS = 4 * 2**20
LONGEST = 16_000
_CONTEXT = 1000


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


def search_store(store: Store, forget: Matcher, retained: Matcher, sort: Sort | None = None) -> StoreSearch:
    """Without `sort`, every match is taken for the subject's."""
    sought, known = Sought(forget), Sought(retained)
    keeper, residue = Keeper(forget, retained, sort, store.accept), Residue(sought)
    records, control = 0, False
    for batch, hits in sifted(_batches(keeper.documents(store.scan())), forget.sieve):
        live = [document for document in batch if not document.residue]
        records += sum(1 for document in live if document.text)
        control = control or _holds_control(live, store.check, known)
        for document in _matching(batch, hits, sought):
            keeper.keep(document)
        residue.search([batch[index] for index in hits if batch[index].residue])
    for document, _ in residue.not_in(store, keeper.certain):
        keeper.keep(document)
    return keeper.outcome(records=records, control_found=control)


def _matching(batch: list[Document], in_texts: list[int], sought: Sought) -> Iterator[Document]:
    """The live documents whose text or locator points at a subject, and those too poor to tell."""
    forget = sought.matcher
    locators = [without_ordinals(document.locator) for document in batch]
    distinct = list(set(locators))
    named = {distinct[index] for index in forget.sift(distinct) if sought.telling(forget.find(distinct[index]))}
    regardless = {index for index, document in enumerate(batch) if locators[index] in named or not document.legible}
    for index in sorted(regardless.union(in_texts)):
        document = batch[index]
        if document.residue:
            continue
        in_text = forget.find(document.text)
        if index in regardless or sought.telling(in_text):
            yield from _excerpts(document, in_text)


def _excerpts(document: Document, matches: list[Match]) -> Iterator[Document]:
    """A long document less what stands far from any match, in pieces of a bounded size. No match is left out."""
    text = document.text
    if len(text) <= LONGEST:
        yield document
        return
    piece = ""
    for start, end in _surroundings(text, matches) or [(0, _CONTEXT)]:
        if len(piece) > LONGEST // 2:
            yield document.model_copy(update={"text": piece, "one_record": False})
            piece = ""
        piece += f"\n…\n{text[start:end]}" if piece else text[start:end]
    yield document.model_copy(update={"text": piece, "one_record": False})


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


def control_found(store: Store, retained: Matcher) -> bool:
    """Reads only until a live record shows a retained subject or the store's `check`."""
    documents = (item for item in store.read() if isinstance(item, Document))
    known = Sought(retained)
    return any(_holds_control(batch, store.check, known) for batch in _batches(documents))
