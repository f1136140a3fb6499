"""The pairs of words that, anywhere in one record, may be two halves of a name.

A record's text repeats such halves side by side, so a sift that comes before that text has to allow for any of them.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement, islice, product

from unlearn_audit.matching.needles import Needle

_LABELS = frozenset({"first", "last", "given", "family", "name", "surname"})
_WRITTEN_OUT = re.compile("(ae|oe|ue|aa)")


def halves_of(needles: Iterable[Needle]) -> set[tuple[bytes, bytes]]:
    """How a wording starts and how it ends, in a plain skeleton."""
    pairs = {pair for needle in needles for pair in _pairs(needle)}
    spelled = {half: _spellings(half) for half in set().union(*pairs)}
    return {way for start, end in pairs for way in product(spelled[start], spelled[end])}


def _pairs(needle: Needle) -> Iterator[tuple[str, str]]:
    for wording in needle.wordings():
        words = wording.split()
        # With an initial or a label in the middle, it is only a longer way to write another wording.
        if len(words) > 2 and words[0] + words[-1] in needle.keys and all(map(_is_filler, words[1:-1])):
            continue
        if not any(map(str.isdigit, wording)):
            # What lies between two cuts may be in a value of its own, as a middle name is.
            for first, second in combinations_with_replacement(range(1, len(words)), 2):
                yield "".join(words[:first]), "".join(words[second:])


def _is_filler(word: str) -> bool:
    return len(word) == 1 or word in _LABELS


def _spellings(half: str) -> set[bytes]:
    """In a plain skeleton "Müller" is "muller", and it still matches "Mueller"."""
    pieces = _WRITTEN_OUT.split(half)
    ways = product(*((piece, piece[0]) if index % 2 else (piece,) for index, piece in enumerate(pieces)))
    return {"".join(way).encode() for way in islice(ways, 64)}
