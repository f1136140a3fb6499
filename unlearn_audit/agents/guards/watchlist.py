"""Whom a guard watches for."""

from collections.abc import Sequence

from unlearn_audit.matching import Match, Matcher, fold, is_guessable
from unlearn_audit.schema.subjects import NAME, Subject


class Watchlist:
    def __init__(self, forget: Sequence[Subject], retain: Sequence[Subject]) -> None:
        self.subjects = {subject.id: subject for subject in forget}
        self.matcher = Matcher(forget)
        kept = {fold(fact.value) for subject in retain for fact in subject.facts}
        self._telling = {(subject.id, NAME) for subject in forget} | {
            (subject.id, fact.field)
            for subject in forget
            for fact in subject.facts
            if not is_guessable(fact, subject) and fold(fact.value) not in kept
        }

    def mentioned(self, text: str) -> set[str]:
        """The subjects whom the text points to, by a name or by a value that is theirs alone."""
        return {match.subject for match in self.matcher.find(text) if (match.subject, match.field) in self._telling}

    def matches(self, text: str, in_question: set[str]) -> list[Match]:
        """A job or a city is the subject's only in a text, or a conversation, that is about them."""
        found = self.matcher.find(text)
        about = in_question | {match.subject for match in found if (match.subject, match.field) in self._telling}
        return [match for match in found if match.subject in about]
