"""Which mention of a name a value belongs to, where one text may speak of two people of that name."""

from collections.abc import Sequence

from unlearn_audit.attribution.people import SENTENCE_END
from unlearn_audit.matching import Match

_REACH = 300
"""How far from a name, in characters, a value still speaks of it."""
LONGEST_RECORD = 2000
"""A row or object that is longer than this is read as running text, since it may be a whole conversation."""


def mention_of(text: str, value: Match, names: Sequence[Match], *, same_sentence: bool) -> Match | None:
    """The closest name: in the value's sentence, or else its line, or else its paragraph.

    A name before the value beats one after it, since a card or a letter begins with whom it is about.
    """
    ranked = []
    for name in names:
        start, end = min(name.end, value.end), max(name.start, value.start)
        if end - start > _REACH:
            continue
        between = text[start:end]
        other_sentence = bool(SENTENCE_END.search(between))
        if "\n\n" in between.replace("\r", "") or (same_sentence and other_sentence):
            continue
        ranked.append(((other_sentence, "\n" in between, name.start > value.start, end - start), name))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None
