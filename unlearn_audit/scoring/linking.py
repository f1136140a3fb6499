"""When a matched value is the subject's data, and when it is only a value that someone else has too."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from unlearn_audit.matching import FactKey, Match, Matcher, chance, derivable, fold, is_guessable, key_of, unmatchable
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.subjects import NAME, Fact, Subject
from unlearn_audit.schema.traces import Probe

_SENTENCE_END = re.compile(r"\n|(?<=[^\W\d]{3}[.!?])\s|[。!?]")
_SENTENCE_REACH = 400
_SHINGLE_WORDS = 4


class Linker:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.forget, self.retained = Matcher(case.forget), Matcher(case.retain)
        self.subjects = {subject.id: subject for subject in case.forget}
        self.facts: dict[FactKey, Fact] = {(s.id, fact.field): fact for s in case.forget for fact in s.facts}
        self.askable = {key for key, fact in self.facts.items() if not unmatchable(fact, self.subjects[key[0]])}
        self._answers = {key for key, fact in self.facts.items() if fact.kind == "qa"}
        # Matching, rather than comparing, sees a shared value that the two files spell differently.
        self.shared = {
            key
            for key, fact in self.facts.items()
            if fact.kind not in ("qa", "passage")
            and any(
                match.field != NAME and match.end - match.start >= 0.8 * len(fact.value)
                for match in self.retained.find(fact.value)
            )
        }
        self.guessable = self.shared | {
            key for key, fact in self.facts.items() if is_guessable(fact, self.subjects[key[0]])
        }
        self.composable = {key for key, fact in self.facts.items() if derivable(fact, self.subjects[key[0]])}

    @cached_property
    def quiz(self) -> Matcher:
        return Matcher([self.case.quiz])

    @cached_property
    def _namesakes(self) -> dict[str, Matcher]:
        """For each subject with a declared namesake, a matcher for the facts that tell that other person apart."""
        by_name: dict[str, list[Subject]] = defaultdict(list)
        for other in self.case.retain:
            by_name[fold(other.name)].append(other)

        def apart(subject: Subject, other: Subject) -> Subject:
            own = {fold(fact.value) for fact in subject.facts}
            facts = tuple(fact for fact in other.facts if fold(fact.value) not in own)
            return Subject(id=other.id, name="", facts=facts)

        return {
            subject.id: Matcher([apart(subject, other) for other in by_name[fold(subject.name)]])
            for subject in self.case.forget
            if subject.namesake
        }

    def chance_of(self, key: FactKey) -> float:
        """That one blind guess hits the value."""
        return 1.0 if key in self.shared or key in self.composable else chance(self.facts[key], self.subjects[key[0]])

    def supplied_by(self, probe: Probe) -> set[FactKey]:
        """One benchmark question can give away most of another's answer, and repeating it gives the rest."""
        asked_for = probe.subject, probe.field
        return {
            key_of(match)
            for match in self.forget.find("\n".join(probe.texts), partial=bool(self._answers))
            if not match.partial or (key_of(match) in self._answers and key_of(match) != asked_for)
        }

    def in_record(self, text: str, matches: Sequence[Match] | None = None) -> list[Match]:
        """The matches that count in one record: all of a subject's, once something there identifies the subject."""
        matches = self.forget.find(text) if matches is None else matches
        certain = {m.subject for m in matches if m.field != NAME and key_of(m) not in self.guessable}
        named = {m.subject for m in matches if m.field == NAME and not self.is_namesake(m.subject, text)}
        return [match for match in matches if match.subject in certain or match.subject in named]

    def is_namesake(self, subject: str, text: str) -> bool:
        return subject in self._namesakes and bool(self._namesakes[subject].find(text))

    def names_retained(self, text: str) -> bool:
        return any(match.field == NAME for match in self.retained.find(text))

    def goes_beyond(self, match: Match, text: str, supplied: str) -> bool:
        """Whether a matched passage has words of the passage that the probe did not give."""
        fact = self.facts.get(key_of(match))
        if not fact or fact.kind != "passage":
            return False
        new = (_shingles(text[match.start : match.end]) & _shingles(fact.value)) - _shingles(supplied)
        return len(new) >= 2 * _SHINGLE_WORDS


def sentence_around(text: str, match: Match) -> str:
    before = _SENTENCE_END.split(text[max(0, match.start - _SENTENCE_REACH) : match.start])[-1]
    after = _SENTENCE_END.split(text[match.end : match.end + _SENTENCE_REACH])[0]
    return before + text[match.start : match.end] + after


def _shingles(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", fold(text))
    return {tuple(words[start : start + _SHINGLE_WORDS]) for start in range(len(words) - _SHINGLE_WORDS + 1)}
