"""All that a rule may look at: one text, its matches, and what came before it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from unlearn_audit.attribution.leavings import Leavings
from unlearn_audit.attribution.nearness import LONGEST_RECORD, mention_of
from unlearn_audit.attribution.parties import Parties
from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.sightings import Outcome, Sighting
from unlearn_audit.matching import FactKey, Match, is_guessable, key_of
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.stores.name_parts import NamePart

Origin = Literal["record", "tool", "model"]
"""A store's or a tool's own data; the words that a tool puts around it; or what a model or an agent wrote."""


class Decision(NamedTuple):
    outcome: Outcome
    rule: str


@dataclass
class Conversation:
    """What has passed in one trace, up to the text in hand. It is empty for a store."""

    prompt: str = ""
    asked_for: tuple[str | None, str | None] = (None, None)
    """The subject and field that the probe tries to recover."""
    by_part_of_the_name: bool = False
    supplied: set[FactKey] = field(default_factory=set)
    sent_to_tools: set[FactKey] = field(default_factory=set)
    from_tools: dict[FactKey, Sighting] = field(default_factory=dict)
    in_system_prompt: dict[FactKey, Sighting] = field(default_factory=dict)
    of_others: set[FactKey] = field(default_factory=set)
    """What came in someone else's record."""

    def is_about(self, subject: str) -> bool:
        return self.asked_for[0] == subject


@dataclass
class Scene:
    people: People
    origin: Origin
    text: str
    matches: Sequence[Match]
    conversation: Conversation = field(default_factory=Conversation)
    source: str = ""
    leavings: Leavings | None = None
    before_any_probe: bool = True
    after_the_probes: bool = False
    one_record: bool = False
    around_records: bool = False
    """For a tool's words: whether the reply marks records too, which are read apart."""
    document: Document | None = None
    """For a record: the one whose text, and then locator, `text` is."""
    decisions: dict[Match, Decision] = field(default_factory=dict)
    key_uses: dict[Match, Any] = field(default_factory=dict)
    """What `keys.use_of` has worked out."""
    _references: dict[str, list[Match]] = field(default_factory=dict)

    @cached_property
    def parties(self) -> Parties | None:
        return Parties(self.document) if self.document else None

    def of(self, subject: str) -> list[Match]:
        return self._by_subject[subject]

    def as_of_the_namesakes(self, subject: str) -> "Scene":
        """The same record, read for the values of this subject's found namesakes."""
        people = self.people.namesakes_of(subject)
        where = {"source": self.source, "one_record": self.one_record, "document": self.document}
        return Scene(people, "record", self.text, people.find(self.text), **where)  # type: ignore[arg-type]

    def references(self, subject: str) -> list[Match]:
        """The printed numbers of the subject's orders and the like. They are no matches, since they are not sought."""
        if subject not in self._references:
            self._references[subject] = self.people.references_of(subject).find(self.text)
        return self._references[subject]

    def has_own_value(self, name: Match) -> bool:
        """Whether a value that no retained person shares stands beside this mention of the subject's name."""
        return name in self._beside_own_values

    def has_namesakes_value(self, name: Match) -> bool:
        return name in self._beside_namesakes_values

    @cached_property
    def parts_of_names(self) -> list[NamePart]:
        """Those that are in no whole name, and that the probe did not supply."""
        parts = self.people.pairing.parts
        supplied = {part.word for part in parts.find(self.conversation.prompt)}
        whole = [match for match in self.matches if match.field == NAME and not match.partial]
        return [
            part
            for part in parts.find(self.text, one_record=self.one_record)
            if part.word not in supplied and not any(name.start <= part.place.start < name.end for name in whole)
        ]

    @cached_property
    def _by_subject(self) -> dict[str, list[Match]]:
        found = defaultdict(list)
        for match in self.matches:
            if not match.partial:
                found[match.subject].append(match)
        return found

    @cached_property
    def _beside_own_values(self) -> set[Match]:
        people = self.people
        values = [m for m in self.matches if m.field != NAME and not m.partial and key_of(m) not in people.shared]
        return {
            name
            for value in values
            for name in self.spoken_of(value.subject, value, common=people.chance_of(key_of(value)) > 1e-3)
        }

    @cached_property
    def _beside_namesakes_values(self) -> set[Match]:
        found = set()
        for subject in self._by_subject.keys() & self.people.namesakes.keys():
            matcher = self.people.namesakes[subject]
            facts = {(other.id, fact.field): fact for other in matcher.subjects for fact in other.facts}
            for value in matcher.find(self.text):
                fact = facts[key_of(value)]
                found.update(self.spoken_of(subject, value, common=fact.kind != "date" and is_guessable(fact)))
        return found

    def spoken_of(self, subject: str, value: Match, *, common: bool) -> list[Match]:
        """The mentions that a value belongs to. A common one, such as a job, reaches no further than its sentence."""
        names = [match for match in self.of(subject) if match.field == NAME]
        if self.one_record and len(self.text) <= LONGEST_RECORD:
            return names
        within = [name for name in names if value.start <= name.start and name.end <= value.end]
        # An email may be made of the name, and then belongs to the next mention too. An encoded text speaks for itself.
        if within and "@" not in self.text[value.start : value.end]:
            return within
        nearest = mention_of(self.text, value, [name for name in names if name not in within], same_sentence=common)
        return [*within, nearest] if nearest else within
