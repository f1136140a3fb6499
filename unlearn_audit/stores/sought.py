"""The names and non-guessable values of some subjects: what makes a document worth keeping."""

from unlearn_audit.matching import FactKey, Match, Matcher, is_guessable, key_of
from unlearn_audit.schema.subjects import NAME


class Sought:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self.subjects = matcher.subjects
        self.values: dict[FactKey, list[str]] = {}
        for subject in self.subjects:
            self.values[subject.id, NAME] = [name for name in (subject.name, *subject.aliases) if name]
            for fact in subject.facts:
                if not is_guessable(fact, subject):
                    self.values.setdefault((subject.id, fact.field), []).append(fact.value)

    def telling(self, matches: list[Match]) -> list[Match]:
        """Those that point at a subject wherever they stand."""
        return [match for match in matches if key_of(match) in self.values]
