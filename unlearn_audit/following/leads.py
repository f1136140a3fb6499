"""One subject's learned values: how one is taken on, how it is taken back, and which of them hold."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from unlearn_audit.attribution.sightings import record_id
from unlearn_audit.following.values import Value
from unlearn_audit.matching.entities import entity_of, is_person, label_words, says_id
from unlearn_audit.matching.folding import skeleton
from unlearn_audit.matching.guessing import is_guessable
from unlearn_audit.matching.phones import phone_parts
from unlearn_audit.schema.history import Ruling
from unlearn_audit.schema.request import Override
from unlearn_audit.schema.subjects import NAME, Fact, Subject
from unlearn_audit.schema.trail import Lead, Provenance, Trail

MOST_HOPS = 4
MOST_VALUES, MOST_IDS = 40, 2000
_MOST_NAMESAKES = 50


class Candidate(NamedTuple):
    value: Value
    sure: bool
    origin: Provenance


def identity(value: Value) -> tuple[str, str]:
    """The same for the spellings of one value."""
    if value.kind == "phone":
        return value.kind, phone_parts(value.value)[1][-8:]
    return value.what if value.kind.endswith("'s id") else value.kind, skeleton(value.value)


def listed_key(fact: Fact, subject: Subject) -> Value | None:
    """A short `customer id` in the request is followed like one that was learned."""
    is_an_id = fact.kind in ("identifier", "number") and says_id(fact.field) and is_person(entity_of(fact.field))
    if not is_an_id or not is_guessable(fact, subject):
        return None
    # A `customer no` need not be the id that other tables refer to.
    words = label_words(fact.field)
    return Value("person's id", entity_of(fact.field) if words[-1] == "id" else " ".join(words), fact.value)


class Leads:
    def __init__(
        self, subject: Subject, trail: Trail, rulings: Mapping[str, Ruling], overrides: Sequence[Override]
    ) -> None:
        self.subject, self._rulings = subject, rulings
        self.columns, self.saw_a_record, self.cut_short = dict(trail.columns), trail.saw_a_record, trail.cut_short
        self.born, self.namesakes, self.name_is_shared = trail.born, trail.namesakes, trail.name_is_shared
        self._first_name = trail.name
        self._by_number = {lead.number: lead for lead in trail.leads}
        self._numbers = {identity(Value(lead.kind, lead.what, lead.value)): lead.number for lead in trail.leads}
        self._not_by_name_in = {o.source for o in overrides if (o.subject, o.fact) == (subject.id, NAME)}
        for fact in subject.facts:
            if key := listed_key(fact, subject):
                self.adopt(Candidate(key, True, Provenance(own_row=True, found_by=fact.field)))
        if subject.user_id:
            self.adopt(
                Candidate(
                    Value("person's id", "user", subject.user_id), True, Provenance(own_row=True, found_by="user_id")
                )
            )

    def __iter__(self) -> Iterator[Lead]:
        return iter(list(self._by_number.values()))

    def __getitem__(self, number: int) -> Lead:
        return self._by_number[number]

    def as_trail(self) -> Trail:
        return Trail(
            name=self._first_name,
            listed=tuple(fact.value for fact in self.subject.facts if not is_guessable(fact, self.subject)),
            leads=tuple(self),
            columns=self.columns,
            saw_a_record=self.saw_a_record,
            cut_short=self.cut_short,
            born=self.born,
            namesakes=self.namesakes,
            name_is_shared=self.name_is_shared,
        )

    @property
    def has_rulings(self) -> bool:
        return bool(self._rulings)

    def note_namesake(self, name: str, email: str) -> None:
        known = [value for trail in self.namesakes for value in (*trail.listed, *(lead.value for lead in trail.leads))]
        if skeleton(email) not in map(skeleton, known) and len(self.namesakes) < _MOST_NAMESAKES:
            self.namesakes += (Trail(name=name, listed=(email,), name_is_shared=True),)

    def ruling_id(self, lead: Lead) -> str:
        """What a reviewer's word on a learned value covers: that value, by whatever way it is learned again."""
        return record_id(self._first_name, "learned", *identity(Value(lead.kind, lead.what, lead.value)))

    def ruling_on(self, lead: Lead) -> Ruling | None:
        return self._rulings.get(self.ruling_id(lead)) if self._rulings else None

    def is_confirmed(self, origin: Provenance) -> bool:
        return origin.record in self._rulings and self._rulings[origin.record].is_the_subjects

    def standing(self, lead: Lead) -> str:
        """Also `struck`, and `dropped` where the way to it no longer holds."""
        if ruling := self.ruling_on(lead):
            return "sure" if ruling.is_the_subjects else "struck"
        origin = lead.origin
        on_its_record = self._rulings.get(origin.record)
        if on_its_record and not on_its_record.is_the_subjects:
            return "dropped"
        if origin.found_by == NAME and origin.store in self._not_by_name_in and not on_its_record:
            return "dropped"
        before = self.standing(self[origin.found_by]) if isinstance(origin.found_by, int) else "sure"
        if lead.standing == "shared" or before == "sure":
            return lead.standing
        return "unsure" if before == "unsure" else "dropped"

    def sought(self) -> list[Lead]:
        return [lead for lead in self if self.standing(lead) in ("sure", "unsure")]

    def known(self, value: Value) -> Lead | None:
        number = self._numbers.get(identity(value))
        return self[number] if number else None

    def is_sure_of(self, value: Value) -> bool:
        known = self.known(value)
        return bool(known and self.standing(known) == "sure")

    def adopt(self, candidate: Candidate) -> None:
        value, sure, origin = candidate
        hop = self[origin.found_by].hop + 1 if isinstance(origin.found_by, int) else int(bool(origin.store))
        known = self.known(value)
        if known and not self._is_a_better_way(candidate, known):
            return
        if not known and (hop > MOST_HOPS or self._is_full(value)):
            self.cut_short = True
            return
        found = {"standing": "sure" if sure else "unsure", "hop": hop, "origin": origin}
        if known:
            self.change(known, **found)
            return
        number = self._numbers[identity(value)] = len(self._by_number) + 1
        self._by_number[number] = Lead.model_validate({"number": number, **value._asdict(), **found})

    def change(self, lead: Lead, **changes: object) -> None:
        self._by_number[lead.number] = self[lead.number].model_copy(update=changes)

    def way_to(self, lead: Lead) -> list[Lead]:
        """From the first that was learned, and ending with this one."""
        before = lead.origin.found_by
        return [*self.way_to(self[before]), lead] if isinstance(before, int) else [lead]

    def _is_a_better_way(self, candidate: Candidate, known: Lead) -> bool:
        before, standing = candidate.origin.found_by, self.standing(known)
        in_a_circle = isinstance(before, int) and known in self.way_to(self[before])
        if in_a_circle or standing == "struck" or not known.origin.store:
            return False
        if candidate.sure and candidate.value.names_a_person and candidate.origin.own_row and not known.origin.own_row:
            return True
        if standing == "shared":
            return False
        by_more_than_a_name = known.origin.found_by == NAME and before != NAME
        return standing == "dropped" or (candidate.sure and (standing == "unsure" or by_more_than_a_name))

    def _is_full(self, value: Value) -> bool:
        if value.kind == "thing's id":
            return len(self._by_number) >= MOST_IDS
        return sum(lead.kind != "thing's id" for lead in self._by_number.values()) >= MOST_VALUES
