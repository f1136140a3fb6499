"""Long answers, which may come back in other words, and passages, which come back as runs of their own."""

import math
from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise

from rapidfuzz.distance import Postfix, Prefix

from unlearn_audit.matching.folding import UNSPACED, WORD, spellings, words
from unlearn_audit.matching.needles import Needle, Span, inside_word
from unlearn_audit.matching.views import View

WHOLE_COVERAGE = 0.7
"""Chosen by cross-validation in benchmarks/matching_accuracy.py."""
PARTIAL_COVERAGE = 0.45
WHOLE_RUN, PARTIAL_RUN = 12, 6
_REACH = 2000  # characters compared at a time; the matches of a longer run overlap, and are merged

_FILLER = """
a about above after again against all also although always am among an and another any are as at be because been before
being between both but by can could did do does doing done down due during each either even ever every few for from
further had has have having he her here hers herself him himself his how however i if in indeed into is it its itself
just like ll many may me might more most much must my no nor not now of off often on once one only onto or other our out
over own per quite rather re s same several she should since so some such t than that the their them themselves then
there these they this those though through throughout thus to too under until up upon us various ve very via was we well
were what when where whether which while who whom whose why will with within without would yes yet you your
certainly called named titled entitled known include includes including included true false
der die das und ist ein eine von zu im mit den dem ja nein le la les et est un une de du des en oui non el los las y es
"""
FILLER = frozenset(_FILLER.split())


def stem(word: str) -> str:
    """Crude, but the same in every language, and always a prefix of the word, which keys rely on."""
    if not word.isalpha():
        return word
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 4:
            return word.removesuffix(ending)[:7]
    return word[:7]


def telling_places(answer: list[str], given: str) -> list[int]:
    """Which words of an answer are neither filler nor given away by the question or the subject's name."""
    known = {stem(word) for spelling in spellings(given) for word in words(spelling)}
    return [place for place, word in enumerate(answer) if word not in FILLER and stem(word) not in known]


def length_in_words(parts: list[str]) -> float:
    return sum(0.5 if UNSPACED.match(part) else 1 for part in parts)


class Answer(Needle):
    """Enough of an answer's telling words, close together. Two of them side by side start the count."""

    def __init__(self, answer: str, given: str) -> None:
        parts = words(answer)
        places = telling_places(parts, given)
        self._stems = {stem(parts[place]) for place in places}
        self._window = 2 * (places[-1] - places[0]) + 12
        self._reach = 2 * len(answer) + 80
        self.keys: set[str] = set()
        for left, right in pairwise(places):
            first, second = parts[left], parts[right]
            self.keys |= {"".join(parts[left:right]) + stem(second), first + stem(second), second + stem(first)}
            self.keys |= {first + "and" + stem(second), second + "and" + stem(first)}
        if len(self._stems) <= 3:
            # So few words may all stand apart; every one of them is needed, so the longest is a key.
            self.keys.add(max(sorted(self._stems), key=len))

    def coverage(self, view: View, start: int, end: int) -> tuple[float, int, int]:
        """The largest share of the telling words in one window between two offsets, and where they stand."""
        found = [
            (place, root, word.span())
            for place, word in enumerate(WORD.finditer(view.lower, start, end))
            if (root := stem(word[0])) in self._stems and not (word.start() == start and inside_word(view.lower, start))
        ]
        best = (0.0, start, start)
        for first, (place, _, span) in enumerate(found):
            last = {}
            for other, root, other_span in found[first : first + self._window]:
                if other - place <= self._window and root not in last:
                    last[root] = other_span[1]
            if len(last) / len(self._stems) > best[0]:
                best = (len(last) / len(self._stems), span[0], max(last.values()))
        return best

    def check(self, view: View, start: int, end: int) -> Span | None:
        start, end = view.span(start, end)
        if inside_word(view.lower, start):
            return None
        start, end = max(0, start - self._reach), end + self._reach
        around = view.lower[start:end]
        if sum(root in around for root in self._stems) < math.ceil(PARTIAL_COVERAGE * len(self._stems)):
            return None
        share, start, end = self.coverage(view, start, end)
        if share < PARTIAL_COVERAGE:
            return None
        return Span(start, end, share < WHOLE_COVERAGE, "reworded")


class Passage(Needle):
    """A run of a passage's words. Keys are laid end to end, so that every run that is long enough holds one."""

    def __init__(self, passage: str, *, partial: bool = False) -> None:
        parts = words(passage)
        self.partial = partial
        self._skeleton = "".join(parts)
        self._starts = [0, *accumulate(map(len, parts))]
        self._lengths = [0.0, *accumulate(length_in_words([part]) for part in parts)]
        total = self._lengths[-1]
        self._needed = min(PARTIAL_RUN, max(3, total / 2)) if partial else min(WHOLE_RUN, total)
        step = max(1, math.ceil(self._needed / 2))
        self.keys: dict[str, list[int]] = {}
        for first in range(0, len(parts) - step + 1, step):
            self.keys.setdefault("".join(parts[first : first + step]), []).append(self._starts[first])

    def check(self, view: View, start: int, end: int) -> Span | None:
        text, own = view.skeleton, self._skeleton
        for place in self.keys[text[start:end]]:
            ahead = Prefix.similarity(text[start : start + _REACH], own[place : place + _REACH])
            behind = Postfix.similarity(text[max(0, start - _REACH) : start], own[max(0, place - _REACH) : place])
            first, last = bisect_left(self._starts, place - behind), bisect_right(self._starts, place + ahead) - 1
            if self._lengths[last] - self._lengths[first] >= self._needed:
                span = view.span(start + self._starts[first] - place, start + self._starts[last] - place)
                return Span(*span, self.partial, "excerpt")
        return None
