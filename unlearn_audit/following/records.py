"""What the records of one search say: values to learn, and signs that a learned value is not the subject's alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from unlearn_audit.attribution.keys import use_of
from unlearn_audit.attribution.parties import Parties, Party
from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.following.leads import MOST_IDS, Candidate, Leads, identity
from unlearn_audit.following.subjects import Dressed
from unlearn_audit.following.values import Value, id_in, person_id, value_in
from unlearn_audit.matching import Match, key_of
from unlearn_audit.matching.entities import entity_of, entity_of_table, is_person, label_words, says_id
from unlearn_audit.schema.history import Ruling
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.schema.trail import Lead, Provenance
from unlearn_audit.stores.fields import RecordField
from unlearn_audit.stores.survey import own_id_among

_MOST_OF_A_FIELD = 0.6
"""A match that fills less of its field is a mention, as in a note about someone else."""
_ENOUGH_OTHERS = 3


class Anchor(NamedTuple):
    """What shows that a part of a record is the subject's."""

    group: Party
    found_by: int | str
    record: str
    is_key: bool = False
    weak: bool = False
    """A learned phone number, which may yet turn out to be a household's."""


class Notes:
    """What one search says of one subject."""

    def __init__(self, leads: Leads) -> None:
        self.leads, dressed = leads, Dressed(leads)
        self.by_field = {(dressed.fields[x.number], x.value if x.is_key else ""): x for x in leads.sought()}
        self.candidates: dict[tuple[str, str], Candidate] = {}
        self.other_names: dict[int, set[str]] = defaultdict(set)
        """For each lead, by its number: other people in whose records it stands."""
        self.other_ids: dict[int, set[Value]] = defaultdict(set)
        self.own_rows: dict[int, str] = {}
        """For each key whose own row was seen: `theirs`, `nobody's` or `another's`."""
        self.has_a_namesake = False

    def offer(self, candidate: Candidate) -> None:
        key = identity(candidate.value)
        earlier = self.candidates.get(key)
        if earlier is None and len(self.candidates) >= 10 * MOST_IDS:
            self.leads.cut_short = True
        elif earlier is None or _worth(candidate) > _worth(earlier):
            self.candidates[key] = candidate


def _worth(candidate: Candidate) -> tuple[bool, ...]:
    origin = candidate.origin
    return candidate.sure, origin.own_row, origin.found_by != NAME, isinstance(origin.found_by, str)


class RecordOf:
    """One record, read for one subject."""

    def __init__(
        self,
        notes: Notes,
        scene: Scene,
        parties: Parties,
        sightings: Sequence[Sighting],
        ruling_on: Callable[[str], Ruling | None],
    ) -> None:
        self._notes, self._scene, self._parties, self._subject = notes, scene, parties, notes.leads.subject
        self._matches = scene.of(self._subject.id)
        self._locator = scene.document.locator if scene.document else ""
        self._records = {each.key: each.record for each in sightings}
        self._ruling_on = ruling_on
        self._leads = {match: self._lead_of(match) for match in self._matches}
        self._anchors = [*self._anchors_in_fields(), *self._anchors_by_name()]
        self._own_id = own_id_among(parties.cells, self._locator)

    def read(self) -> None:
        self._note_others()
        if not self._anchors:
            return
        self._notes.leads.saw_a_record = True
        values = [(cell, value, found) for cell, value in self._values() if (found := self._whose(cell))]
        by_name_alone = all(anchor.found_by == NAME and not self._is_confirmed(anchor) for anchor in self._anchors)
        contradicts = by_name_alone and self._has_another_email([value for _, value, (_, sure) in values if sure])
        self._notes.has_a_namesake |= contradicts
        for cell, value, (anchor, sure) in values:
            if not (anchor.weak and self._is_a_second_id(value) and not self._parties.name_in(anchor.group)):
                where = {"store": self._scene.source, "locator": self._locator, "label": cell.label}
                origin = Provenance(
                    **where, own_row=cell is self._own_id, record=anchor.record, found_by=anchor.found_by
                )
                self._notes.offer(Candidate(value, sure and not contradicts, origin))

    def _lead_of(self, match: Match) -> Lead | None:
        if key_of(match) not in self._scene.people.keys:
            return self._notes.by_field.get((match.field, ""))
        use = use_of(self._scene, match)
        return self._notes.by_field.get((match.field, use.reading.id)) if use and use.role != "unrelated" else None

    def _is_sure(self, match: Match) -> bool:
        ruling = self._ruling_on(self._records[key_of(match)])
        return ruling.is_the_subjects if ruling else self._scene.decisions[match].outcome == "certain"

    def _is_confirmed(self, anchor: Anchor) -> bool:
        return self._ruling_on(anchor.record) is not None

    def _anchors_in_fields(self) -> Iterator[Anchor]:
        """An address is none: all who live there have it."""
        people = self._scene.people
        for match in filter(self._is_sure, self._matches):
            key, lead, cell = key_of(match), self._leads[match], self._parties.cell_at(match.end - 1)
            is_key, kind = key in people.keys, people.facts[key].kind if match.field != NAME else NAME
            if key in people.guessable or kind not in (NAME, "email", "phone", "identifier", "number"):
                continue
            if lead and lead.kind == "detail's id" and cell is not own_id_among(self._parties.cells, self._locator):
                continue
            if cell and (" " not in cell.value if is_key else _fills(match, cell)):
                group = self._parties.group_of(cell)
                is_thing = bool(lead and lead.kind != "person's id")
                group = Party(cell.scope) if is_key and is_thing else group
            elif not cell and is_key:  # in the name of its file
                group = Party(self._parties.cells[0].scope)
            else:
                continue
            if not self._parties.another_in(group, self._subject):
                found_by = lead.number if lead else match.field
                yield Anchor(group, found_by, self._records[key], is_key, weak=bool(lead and kind == "phone"))

    def _anchors_by_name(self) -> Iterator[Anchor]:
        """A name in halves fills no one field."""
        key = self._subject.id, NAME
        if any(self._is_sure(match) for match in self._matches if match.field == NAME):
            for group in self._parties.groups:
                name = self._parties.name_in(group)
                if name and key in map(key_of, self._scene.people.find(name)):
                    yield Anchor(group, NAME, self._records[key])

    def _whose(self, cell: RecordField) -> tuple[Anchor, bool] | None:
        """What makes the field the subject's, and whether surely."""
        parties, sure = self._parties, bool(cell.label)
        start = Party(cell.scope) if cell is self._own_id else parties.group_of(cell)
        for group in parties.outwards(start):
            if parties.another_in(group, self._subject):
                return None
            if anchors := [anchor for anchor in self._anchors if self._speaks_for(anchor, group)]:
                return min(anchors, key=lambda a: (a.found_by == NAME, a.weak, isinstance(a.found_by, int))), sure
            bearing = parties.bearing(group)
            if bearing in ("actor", "third party"):
                return None
            sure &= bearing != "unknown"
        return None

    def _speaks_for(self, anchor: Anchor, group: Party) -> bool:
        """A `buyer_email` makes the order the buyer's. An `emergency_phone` makes nothing else its owner's."""
        for each in self._parties.outwards(anchor.group):
            if each == group:
                return True
            bearing = self._parties.bearing(each)
            # Where nobody else is named, the recipient is whom a delivery is about.
            if bearing == "third party" or (bearing == "unknown" and not anchor.is_key and anchor.found_by != NAME):
                return False
            if bearing == "delivery" and self._parties.another_around(group, self._subject):
                return False
        return False

    def _values(self) -> Iterator[tuple[RecordField, Value]]:
        parties = self._parties
        known = [parties.cell_at(match.end - 1) for match in self._matches if self._is_listed_value(match)]
        for cell in parties.cells:
            if cell.value and not any(cell is each for each in known):
                label = cell.label if entity_of(cell.label) else f"{parties.holder_of(cell)} {cell.label}"
                value = self._as_own_id(cell) or value_in(cell, label, parties.groups[parties.group_of(cell)])
                if value:
                    yield cell, self._apart_from_the_own_id(cell, value)

    def _is_listed_value(self, match: Match) -> bool:
        key, people = key_of(match), self._scene.people
        return match.field != NAME and not people.facts[key].learned and key not in people.guessable

    def _as_own_id(self, cell: RecordField) -> Value | None:
        id_ = id_in(cell) if cell is self._own_id else None
        entity = entity_of(cell.label) if says_id(cell.label) else ""
        table = entity_of_table(self._parties.table)
        entity = table if f" {table}".endswith(f" {entity}") or not entity else entity
        if not id_ or not entity:
            return None
        is_of_a_person = is_person(entity) or self._is_a_list_of_people()
        return person_id(entity, id_) if is_of_a_person else Value("thing's id", entity, id_)

    def _is_a_list_of_people(self) -> bool:
        """Whatever its table is called, a row that has a plain name and email, and nobody's key, is a person's own."""
        plain = Party(self._parties.cells[0].scope)
        has_a_key = any(says_id(c.label) and is_person(entity_of(c.label)) for c in self._parties.cells)
        by_a_value = any(
            anchor.group == plain and not anchor.is_key and anchor.found_by != NAME for anchor in self._anchors
        )
        return by_a_value and bool(self._parties.name_in(plain)) and not has_a_key

    def _apart_from_the_own_id(self, cell: RecordField, value: Value) -> Value:
        """A row may have an `id` and a `customer_no`, and the one is no use where the other is meant."""
        own = self._as_own_id(self._own_id) if self._own_id and cell is not self._own_id else None
        is_a_second = own and value.kind == "person's id" and f" {own.what}".endswith(f" {value.what}")
        return value._replace(what=" ".join(label_words(cell.label))) if is_a_second else value

    def _has_another_email(self, values: Sequence[Value]) -> bool:
        has_one = any(fact.kind == "email" for fact in self._subject.facts)
        known = (self._notes.leads.known(value) for value in values if value.kind == "email")
        return has_one and any(not lead or self._notes.leads.standing(lead) != "sure" for lead in known)

    def _is_a_second_id(self, value: Value) -> bool:
        """Of a sort of which the subject has one already."""
        leads = self._notes.leads
        is_an_id = value.kind == "person's id" or (value.kind == "identifier" and is_person(entity_of(value.what)))
        return is_an_id and not leads.known(value) and any(lead.what == value.what for lead in leads.sought())

    def _note_others(self) -> None:
        notes, parties = self._notes, self._parties
        for match, lead in self._leads.items():
            cell = parties.cell_at(match.end - 1)
            if not lead or not cell:
                continue
            is_theirs = any(anchor.found_by != lead.number and not anchor.weak for anchor in self._anchors)
            group = parties.group_of(cell)
            # Under the very label that it was learned from, it is to this record's person what it is to the subject.
            group = Party(cell.scope) if cell.label == lead.origin.label else group
            name = "" if is_theirs else parties.another_around(group, self._subject)
            ids = [] if is_theirs or parties.bearing(group) not in ("own", "delivery") else self._second_ids()
            if lead.is_key and cell is self._own_id and lead.kind != "detail's id":
                notes.own_rows[lead.number] = "theirs" if is_theirs else "another's" if name or ids else "nobody's"
            elif len(notes.other_names[lead.number]) < _ENOUGH_OTHERS and name:
                notes.other_names[lead.number].add(name)
            elif len(notes.other_ids[lead.number]) < 10 * _ENOUGH_OTHERS:
                notes.other_ids[lead.number].update(ids)

    def _second_ids(self) -> list[Value]:
        parties = self._parties
        own = ((cell, value) for cell, value in self._values() if parties.bearing(parties.group_of(cell)) == "own")
        return [value for _, value in own if self._is_a_second_id(value)]


def _fills(match: Match, cell: RecordField) -> bool:
    return match.end - match.start >= _MOST_OF_A_FIELD * len(cell.value) or cell.value.endswith(">")
