"""What a search keeps of all that it meets, in bounded memory.

Every matching document is attributed before any cap acts. Caps then hold for each kind of outcome apart, so that a
namesake's rows, or records that a reviewer has ruled on, can never crowd the subject's own out.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from unlearn_audit.matching import FactKey, Matcher, key_of
from unlearn_audit.schema.stores import Acceptance, Cleared, Document, StoreSearch, Unreadable
from unlearn_audit.stores.places import Items, without_ordinals

MOST_ALIKE = 1000
"""Documents kept of each kind. A reviewer can rule only on those that are kept."""
MOST_SETTLED = 50
"""Documents kept of a kind that decides nothing, and unreadable parts kept for each reason."""
MOST_CHARACTERS = 32 * 2**20
"""Past this, only the first document of each kind is kept."""
_WITHHELD = "a place whose name is withheld"


class Sorting(NamedTuple):
    """What attribution made of one document."""

    kind: Hashable
    """Equal for documents that show the same facts, with the same outcome."""
    certain: frozenset[FactKey]
    """The facts in it that are surely a subject's."""
    settled: bool = False
    """Whether nothing in it is left to decide: it is someone else's, or was ruled on."""


Sort = Callable[[Document], Sorting]


class Keeper:
    def __init__(self, forget: Matcher, retained: Matcher, sort: Sort | None, accept: Sequence[Acceptance]) -> None:
        self._forget, self._retained, self._accept = forget, retained, accept
        self._sort = sort or self._all_the_subjects
        self.certain: set[FactKey] = set()
        self._matches: list[Document] = []
        self._first_of_kind: dict[Hashable, int] = {}
        self._kept: Counter[Hashable] = Counter()
        self._more_matches = 0
        self._stand_for_more: set[int] = set()
        self._room = MOST_CHARACTERS
        self._unreadable: list[Unreadable] = []
        self._reasons: Counter[str] = Counter()
        self._accepted = [0] * len(accept)
        self._cleared: Counter[str] = Counter()
        self._is_personal = lru_cache(1024)(self._names_someone)

    def documents(self, items: Items) -> Iterator[Document]:
        """Passes the documents on, and takes note of the rest."""
        for item in items:
            if isinstance(item, Document):
                yield item
            elif isinstance(item, Cleared):
                self._cleared[item.kind] += 1
            else:
                self._note_unreadable(item)

    def keep(self, document: Document) -> None:
        sorting = self._sort(document)
        kind = sorting.kind, document.residue, document.remedy
        self.certain |= sorting.certain
        full = self._kept[kind] >= (MOST_SETTLED if sorting.settled else MOST_ALIKE) or self._room <= 0
        if full and kind in self._first_of_kind:
            self._more_matches += 1
            if not sorting.settled:
                self._stand_for_more.add(self._first_of_kind[kind])
            return
        self._first_of_kind.setdefault(kind, len(self._matches))
        self._kept[kind] += 1
        self._room -= len(document.text) + len(document.locator) + 400
        self._matches.append(document.model_copy(update={"place": self._printable(document.place)}))

    def outcome(self, *, records: int, control_found: bool, left_out: str = "") -> StoreSearch:
        return StoreSearch(
            records=records,
            matches=tuple(self._matches),
            more_matches=self._more_matches,
            stand_for_more=tuple(sorted(self._stand_for_more)),
            unreadable=tuple(self._unreadable),
            more_unreadable=self._reasons.total() - len(self._unreadable),
            accepted=tuple(self._accepted),
            cleared=dict(self._cleared),
            left_out=left_out,
            control_found=control_found,
        )

    def _all_the_subjects(self, document: Document) -> Sorting:
        keys = frozenset(map(key_of, self._forget.find(f"{document.text}\n{without_ordinals(document.locator)}")))
        return Sorting(keys, keys)

    def _note_unreadable(self, part: Unreadable) -> None:
        for index, acceptance in enumerate(self._accept):
            if _covers(acceptance.match, part.locator):
                self._accepted[index] += 1
                return
        self._reasons[part.reason] += 1
        if self._reasons[part.reason] <= MOST_SETTLED:
            self._unreadable.append(part.model_copy(update={"place": self._printable(part.place)}))

    def _names_someone(self, text: str) -> bool:
        return any(matcher.find(text) for matcher in (self._forget, self._retained) if list(matcher.sift([text])))

    def _printable(self, place: str) -> str:
        """A table may be named after a person."""
        names = without_ordinals(place)
        if self._is_personal(names):
            return _WITHHELD
        return "".join(character if character.isprintable() else "?" for character in place)


def _covers(glob: str, locator: str) -> bool:
    """`scans/*.pdf` covers "file scans/a.pdf, page 2". Nobody can answer for a whole store, which has no locator."""
    path = locator.partition(" ")[2]
    patterns = glob, f"{glob}, *"
    return bool(locator) and any(fnmatchcase(name, pattern) for name in (locator, path) for pattern in patterns)
