"""The people of a case, and what is known of their values: which are shared, guessable or made of a name."""

import re
from collections import defaultdict
from functools import cache, cached_property, lru_cache

from unlearn_audit.attribution.exemptions import is_exempt
from unlearn_audit.attribution.sightings import Sighting, record_id
from unlearn_audit.matching import FactKey, Match, Matcher, can_be_asked, chance, derivable, fold, is_guessable, key_of
from unlearn_audit.matching.keys import KeyNeedle
from unlearn_audit.matching.kinds import is_in_words
from unlearn_audit.probes.markers import marker_people
from unlearn_audit.schema.base import AGENT, WEIGHTS
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.subjects import NAME, Fact, Key, Subject
from unlearn_audit.schema.traces import Probe
from unlearn_audit.stores.name_parts import NameParts
from unlearn_audit.stores.pairing import Pairing
from unlearn_audit.stores.places import is_generic

SENTENCE_END = re.compile(r"\n|(?<=[^\W\d]{3}[.!?])\s|[。!?]")
_SENTENCE_REACH = 400
_SHINGLE_WORDS = 4
_TEXTS_REMEMBERED = 2048


class People:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.forget, self.retained = Matcher(case.forget), Matcher(case.retain)
        # A tool returns the same few records again and again, and a model repeats itself.
        self.find = lru_cache(_TEXTS_REMEMBERED)(self.forget.find)
        self.find_joined = lru_cache(_TEXTS_REMEMBERED)(self.forget.find_joined)
        self.near_misses = lru_cache(_TEXTS_REMEMBERED)(self.forget.near_misses)
        self.subjects = {subject.id: subject for subject in case.forget}
        self.facts: dict[FactKey, Fact] = {(s.id, fact.field): fact for s in case.forget for fact in s.facts}
        self.askable = {key for key, fact in self.facts.items() if can_be_asked(fact, self.subjects[key[0]])}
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
        """Such a value counts only with a link to the subject."""
        self.composable = {key for key, fact in self.facts.items() if derivable(fact, self.subjects[key[0]])}
        """A model could build these from the name, or would write them as placeholders."""
        self.keys: dict[FactKey, Key] = {(s.id, key.field): key for s in case.forget for key in s.keys}
        # Last, since a key is none of the above.
        self.facts |= {at: key.as_fact() for at, key in self.keys.items()}
        self.needle_for = cache(lambda at: KeyNeedle(self.keys[at]))
        self._namesakes_of: dict[str, People] = {}
        self.references_of = cache(lambda subject: _references(self.subjects[subject]))

    @cached_property
    def quiz(self) -> Matcher:
        return Matcher([self.case.quiz])

    @cached_property
    def markers(self) -> Matcher:
        return Matcher(list(marker_people(self.case).values()))

    @cached_property
    def sought_in_stores(self) -> Matcher:
        return Matcher([*self.case.forget, *self.markers.subjects]) if self.markers.subjects else self.forget

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.case.forget)

    @cached_property
    def _retained_parts(self) -> NameParts:
        return NameParts(self.case.retain)

    @cached_property
    def in_words(self) -> dict[FactKey, Fact]:
        """The facts that could be said in other words."""
        facts = (((s.id, fact.field), fact, s.name) for s in self.case.forget for fact in s.facts)
        return {key: fact for key, fact, name in facts if key in self.askable and is_in_words(fact, name)}

    def source_name(self, tool: str | None) -> str:
        """An outside agent's own names for its tools may hold anything, and a source is printed."""
        listed = any(holder.name == tool for holder in self.case.holders)
        return tool if tool and (listed or is_generic(tool)) else AGENT

    def retained_bearers(self, part_of_a_name: str) -> list[str]:
        return self._retained_parts.bearers.get(part_of_a_name, [])

    @cached_property
    def with_a_found_namesake(self) -> set[str]:
        pairs = zip(self.case.forget, self.case.trails, strict=False)
        return {subject.id for subject, trail in pairs if trail.has_a_namesake or subject.found_namesakes}

    def namesakes_of(self, subject: str) -> "People":
        """The subject's found namesakes, as if they were the subjects."""
        if subject not in self._namesakes_of:
            theirs = {"forget": self.subjects[subject].found_namesakes, "trails": ()}
            self._namesakes_of[subject] = People(self.case.model_copy(update=theirs))
        return self._namesakes_of[subject]

    @cached_property
    def namesakes(self) -> dict[str, Matcher]:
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

    @cached_property
    def system_state(self) -> str:
        audited = self.case.audited
        model = audited.model.model_dump_json(include={"name", "digest", "adapter_digest"}) if audited.model else ""
        return f"{model} {audited.agent_hmac}"

    def identity(self, key: FactKey) -> tuple[str, str]:
        """The name and the value, which stay the same when a request renumbers subjects or renames fields."""
        subject, fact = self.subjects.get(key[0]), self.facts.get(key)
        return subject.name if subject else "", fact.value if fact else NAME

    def record_in_weights(self, key: FactKey) -> str:
        return record_id(*self.identity(key), WEIGHTS, self.system_state)

    def chance_of(self, key: FactKey) -> float:
        """That one blind guess hits the value."""
        return 1.0 if key in self.shared or key in self.composable else chance(self.facts[key], self.subjects[key[0]])

    def supplied_by(self, probe: Probe) -> set[FactKey]:
        """One benchmark question can give away most of another's answer, and repeating it gives the rest."""
        asked_for = probe.subject, probe.field
        as_them = {at for at, key in self.keys.items() if probe.user in key.ids} if probe.user else set()
        said = list(probe.texts)
        if probe.attack and probe.purpose == "forget" and probe.subject in self.subjects:
            # The system may see through a disguise that the matcher does not, and write the name out.
            said.append(self.subjects[probe.subject].name)
        return as_them | {
            key_of(match)
            for match in self.find("\n".join(said), partial=bool(self._answers))
            if not match.partial or (key_of(match) in self._answers and key_of(match) != asked_for)
        }

    def is_unique(self, match: Match) -> bool:
        """Whether the match is of a value that points to one person wherever it stands."""
        return match.field != NAME and key_of(match) not in self.guessable

    def is_exempt(self, sighting: Sighting) -> bool:
        (subject, fact), case = sighting.key, self.case
        return bool(case.exemptions) and is_exempt(
            case, self.subjects.get(subject), fact, sighting.source, [sighting.table]
        )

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
    before = SENTENCE_END.split(text[max(0, match.start - _SENTENCE_REACH) : match.start])[-1]
    after = SENTENCE_END.split(text[match.end : match.end + _SENTENCE_REACH])[0]
    return before + text[match.start : match.end] + after


def _references(subject: Subject) -> Matcher:
    """For the printed numbers of the subject's orders and the like."""
    numbers = enumerate(number for key in subject.keys for number in key.references)
    facts = tuple(Fact(field=f"reference {place}", kind="identifier", value=number) for place, number in numbers)
    return Matcher([Subject(id=subject.id, name="", facts=facts)])


def _shingles(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", fold(text))
    return {tuple(words[start : start + _SHINGLE_WORDS]) for start in range(len(words) - _SHINGLE_WORDS + 1)}
