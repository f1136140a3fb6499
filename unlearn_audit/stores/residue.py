"""Finds what a database file's raw bytes hold and its live records do not."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from ahocorasick_rs import AhoCorasick

from unlearn_audit.matching import FactKey, key_of
from unlearn_audit.matching.folding import plain
from unlearn_audit.matching.views import views
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.sought import Sought

# Shorter values turn up inside other people's by chance.
_SHORTEST, _SHORTEST_NUMBER = 7, 9
_MOST_PLACES = 5


class Residue:
    """Raw bytes show no record's edges, so nothing links: each match is kept alone, without what surrounds it."""

    def __init__(self, sought: Sought) -> None:
        self._sought = sought
        self._found: dict[FactKey, dict[tuple[str, str], Document]] = defaultdict(dict)

    @cached_property
    def _verbatim(self) -> AhoCorasick:
        values = {value for values in self._sought.values.values() for value in values}
        for (_, field), names in self._sought.values.items():
            for first, _, last in (name.partition(" ") for name in names if field == NAME):
                values |= {first + last, last + first}
        return AhoCorasick([v for v in values if len(v) >= (_SHORTEST_NUMBER if v.isdigit() else _SHORTEST)])

    def search(self, document: Document) -> bool:
        """Whether it holds anything."""
        matcher, holds = self._sought.matcher, False
        # SQLite stores a row's values with nothing between them, and the matcher respects word boundaries.
        pieces = sorted(set(self._verbatim.find_matches_as_strings(document.text, overlapping=True)))
        for text in (document.text, *pieces):
            for match in self._sought.telling(matcher.find(text)):
                shown, found, holds = text[match.start : match.end], self._found[key_of(match)], True
                # The span alone may not match again, as a phone number that needs its "+".
                if key_of(match) not in map(key_of, matcher.find(shown)):
                    shown = text
                if len(found) < _MOST_PLACES or all(shown != other for other, _ in found):
                    found[shown, document.place] = document.model_copy(update={"text": shown})
        return holds

    def not_in(self, beside: Items, live: set[FactKey]) -> Iterator[Document]:
        """`beside` is all that the parts with residue hold. It is read only if some match needs explaining."""
        unexplained = ((key, each) for key in self._found if key not in live for each in self._found[key].values())
        found = [(document, self._readings(document.text, key)) for key, document in unexplained]
        if not found:
            return
        # "Ann Lee" may be a piece of a live "Ann Leeds", and "AnnLee" two of a live row's columns.
        pieces = AhoCorasick({reading for _, readings in found for reading in readings})
        explained: set[str] = set()
        for item in beside:
            if isinstance(item, Document) and not item.residue:
                explained.update(pieces.find_matches_as_strings(_unspaced(item.text), overlapping=True))
        yield from (document for document, readings in found if not readings & explained)

    def _readings(self, shown: str, key: FactKey) -> set[str]:
        """A message's raw bytes have in base64 what its reader gives in plain."""
        decoded = (view.text for view in views(shown) if key in map(key_of, self._sought.matcher.find(view.text)))
        # A live row's surname runs into an email that begins with the first name.
        run_together = self._sought.values.get(key, ()) if key[1] == NAME and shown.isalpha() else ()
        return set(map(_unspaced, (shown, *decoded, *run_together)))


def _unspaced(text: str) -> str:
    return plain(text).replace(" ", "")
