"""Finds every subject's names and facts in a text, in one pass."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from ahocorasick_rs import AhoCorasick, Implementation

from unlearn_audit.matching.dates import Day, mentions
from unlearn_audit.matching.hashes import is_hash
from unlearn_audit.matching.inflected import Inflected
from unlearn_audit.matching.joining import Joiner
from unlearn_audit.matching.names import Name
from unlearn_audit.matching.near_misses import nearly_shows
from unlearn_audit.matching.needles import Needle, Span
from unlearn_audit.matching.romanised import ROMANISED, Romanised
from unlearn_audit.matching.sifting import Sieve
from unlearn_audit.matching.targets import Target, hashed_target, target_for, target_for_key
from unlearn_audit.matching.views import View, views
from unlearn_audit.schema.subjects import NAME, Subject

_SHORTEST_IN_BLOB = 4  # characters; decoded noise holds shorter values by chance

FactKey = tuple[str, str]
"""A subject's id, and a field or NAME."""


@dataclass(frozen=True, slots=True)
class Match:
    subject: str
    field: str
    start: int
    end: int
    """Offsets into the original text. For a value inside base64 or hex, those of the whole blob."""
    form: str
    """verbatim, respelled, romanised, reworded, excerpt, escaped, base64, hex or joined; or as `SHA-256 hash`."""
    partial: bool


def key_of(match: Match) -> FactKey:
    return match.subject, match.field


def split_at(text: str, matches: Iterable[Match]) -> Iterator[tuple[str, Match | None]]:
    """The text in pieces, each with the match that covers it. Matches that overlap make one piece, under the first."""
    stretches: list[tuple[Match, int]] = []
    for match in sorted(matches, key=lambda match: (match.start, -match.end)):
        first, end = stretches.pop() if stretches and match.start < stretches[-1][1] else (match, 0)
        stretches.append((first, max(end, match.end)))
    done = 0
    for first, end in stretches:
        yield text[done : first.start], None
        yield text[first.start : end], first
        done = end
    yield text[done:], None


def redacted(text: str, matches: Iterable[Match]) -> str:
    """With each match replaced by its subject's id, as `[s1]`."""
    return "".join(f"[{match.subject}]" if match else piece for piece, match in split_at(text, matches))


class _Index:
    """One automaton over the keys of many needles."""

    def __init__(self, targets: Iterable[Target], *, partial: bool) -> None:
        by_key: dict[str, list[tuple[Target, Needle]]] = defaultdict(list)
        for target in targets:
            for needle in target.needles:
                if needle.partial == partial:
                    entry = (target, needle)
                    for key in needle.keys:
                        by_key[key].append(entry)
        self._entries = list(by_key.values())
        self._automaton = AhoCorasick(by_key, store_patterns=False, implementation=Implementation.ContiguousNFA)

    def hits(self, view: View) -> Iterator[tuple[Target, Span]]:
        reached: dict[Needle, int] = {}
        shortest = _SHORTEST_IN_BLOB if view.encoding in ("base64", "hex") else 1
        for key, start, end in self._automaton.find_matches_as_indexes(view.skeleton, overlapping=True):
            if end - start < shortest:
                continue
            for target, needle in self._entries[key]:
                # A passage or an answer has many keys, and one hit covers them all.
                if needle in reached and view.span(start, end)[1] <= reached[needle]:
                    continue
                if hit := needle.check(view, start, end):
                    if needle.partial or not hit.partial:
                        reached[needle] = hit.end
                    yield target, hit


class Matcher:
    def __init__(self, subjects: Sequence[Subject]) -> None:
        self.subjects = tuple(subjects)
        shared: dict[object, Target | None] = {}
        for subject in subjects:
            for name in filter(None, (subject.name, *subject.aliases)):
                target = shared.get(name) or Target(NAME, name, _needles_of_name(name), guessable=False)
                shared[name] = target
                target.owners.append((subject, NAME))
            for fact in subject.facts:
                identity = (fact.kind, fact.value, fact.question, subject.name if fact.kind == "qa" else "")
                if identity not in shared:
                    shared[identity] = target_for(fact, subject)
                    shared[identity, "hashed"] = hashed_target(fact, shared[identity])
                for known in filter(None, (shared[identity], shared[identity, "hashed"])):
                    known.owners.append((subject, fact.field))
            for key in subject.keys:
                target = shared[subject.id, key.field] = target_for_key(key)
                target.owners.append((subject, key.field))
        self._targets = [target for target in shared.values() if target]
        self._days: dict[Day, list[Target]] = defaultdict(list)
        for target in self._targets:
            for day in target.days:
                self._days[day].append(target)

    def __getstate__(self) -> dict[str, object]:
        """Less the automata, which cannot be pickled. A worker builds those that it needs."""
        return {name: value for name, value in vars(self).items() if not hasattr(Matcher, name)}

    @cached_property
    def _whole(self) -> _Index:
        return _Index(self._targets, partial=False)

    @cached_property
    def _partial(self) -> _Index:
        return _Index(self._targets, partial=True)

    @cached_property
    def sieve(self) -> Sieve:
        """All that `sift` needs, and small enough to send to another process."""
        return Sieve(needle for needle in self._telling_needles() if not needle.table)

    @cached_property
    def sieves_by_table(self) -> dict[str, Sieve]:
        """For the columns that hold a key only in one table."""
        needles = defaultdict(list)
        for needle in self._telling_needles():
            needles[needle.table].append(needle)
        return {table: Sieve(own) for table, own in needles.items() if table}

    def _telling_needles(self) -> Iterator[Needle]:
        needles = (needle for target in self._targets if not target.guessable for needle in target.needles)
        return (needle for needle in needles if not needle.partial)

    @cached_property
    def _joiner(self) -> Joiner:
        typed = ("email", "phone", "identifier", "number", "address")
        return Joiner(target for target in self._targets if target.kind in typed and not target.guessable)

    def _hits(self, text: str, partial: bool) -> Iterator[tuple[Target, Span]]:
        for view in views(text):
            found = list(self._whole.hits(view))
            if partial:
                found += self._partial.hits(view)
            if self._days:
                for start, end, day in mentions(view.lower):
                    if partial or day[0]:
                        found += [(target, Span(start, end, not day[0])) for target in self._days.get(day, ())]
            for target, hit in found:
                if partial or not hit.partial:
                    start, end = view.back(hit.start, hit.end)
                    form = hit.form if is_hash(hit.form) or hit.form == ROMANISED else view.encoding or hit.form
                    for lead in range(3):  # A value may start or end with punctuation, which keys leave out.
                        if start >= lead and text.startswith(target.value, start - lead):
                            start, end = start - lead, max(end, start - lead + len(target.value))
                            form = "verbatim"
                            break
                    yield target, Span(start, end, hit.partial, form)

    def find(self, text: str, *, partial: bool = False) -> list[Match]:
        """The matches in order of place. Of one fact's overlapping matches, the whole one is kept, or the first."""
        matches = [
            Match(subject.id, field, hit.start, hit.end, hit.form, hit.partial)
            for target, hit in self._hits(text, partial)
            for subject, field in target.owners
        ]
        return _without_overlaps(matches) if len(matches) > 1 else matches

    def find_joined(self, texts: Sequence[str]) -> list[Match]:
        """Non-guessable values that are whole in no text, but whose pieces stand in several, in order.

        Offsets are into `"".join(texts)`, from the first piece to the last.
        """
        if sum(map(bool, texts)) < 2:
            return []
        spans = {target: (start, end) for target, start, end in self._joiner.join(texts)}
        # A stream is cut anywhere, even into single characters, but has nothing between its pieces.
        seams = list(accumulate(map(len, texts)))
        for target, hit in self._hits("".join(texts), partial=False):
            is_value = not target.guessable and target.kind not in (NAME, "key")
            if is_value and seams[bisect_right(seams, hit.start)] < hit.end:
                spans[target] = (hit.start, hit.end)
        whole = {target for text in texts for target, _ in self._hits(text, partial=False)} if spans else set()
        return [
            Match(subject.id, field, start, end, "joined", partial=False)
            for target, (start, end) in spans.items()
            if target not in whole
            for subject, field in target.owners
        ]

    def near_misses(self, text: str, subject: Subject) -> list[str]:
        """The subject's fields whose value is in the text but for a slip or two, or with day and month swapped."""
        found = {match.field for match in self.find(text) if match.subject == subject.id}
        listed = (fact for fact in subject.facts if not fact.learned)  # Nobody typed a learned one.
        targets = {fact.field: target_for(fact, subject) for fact in listed if fact.field not in found}
        readings = list(views(text))
        return [
            field
            for field, target in targets.items()
            if target and any(nearly_shows(target, view) for view in readings)
        ]

    def sift(self, texts: Sequence[str]) -> Iterable[int]:
        """The indices, rising, of the texts that may hold a name or a non-guessable value. It misses none."""
        return sorted(self.sieve.sift(texts))

    def redact(self, text: str) -> str:
        return redacted(text, self.find(text))


def _needles_of_name(name: str) -> list[Needle]:
    romanised = Romanised(name)
    return [Name(name), Inflected(name), *([romanised] if romanised.keys else [])]


def _without_overlaps(matches: list[Match]) -> list[Match]:
    kept: dict[tuple[str, str], list[Match]] = defaultdict(list)
    for match in sorted(
        matches, key=lambda match: (match.start, -match.end, match.form != "verbatim", match.form == ROMANISED)
    ):
        own = kept[match.subject, match.field]
        if not own or match.start >= own[-1].end:
            own.append(match)
        elif own[-1].partial and not match.partial:
            own[-1] = match
        elif match.end > own[-1].end and not match.partial:
            last = own[-1]
            own[-1] = Match(last.subject, last.field, last.start, match.end, last.form, partial=False)
    return sorted((match for own in kept.values() for match in own), key=lambda match: (match.start, -match.end))
