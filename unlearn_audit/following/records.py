"""What the records of one search say: values to learn, and signs that a learned value is not the subject's alone."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from unlearn_audit.attribution.keys import use_of
from unlearn_audit.attribution.parties import Parties, Party, could_be_named
from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.following.anchors import Anchor, Anchors
from unlearn_audit.following.leads import MOST_IDS, Candidate, Leads, identity
from unlearn_audit.following.subjects import Dressed
from unlearn_audit.following.values import Value, birth_date_in, id_in, names_in, person_id, reference_in, value_in
from unlearn_audit.matching import Match, key_of
from unlearn_audit.matching.entities import entity_of, entity_of_table, is_about, is_person, label_words, says_id
from unlearn_audit.matching.guessing import made_of_name
from unlearn_audit.schema.history import Ruling
from unlearn_audit.schema.subjects import INDEX_ENTRY, NAME
from unlearn_audit.schema.trail import Lead, Provenance
from unlearn_audit.stores.fields import RecordField, entry_id, table_of

_ENOUGH_SIGNS = 30


class Notes:
    """What one search says of one subject."""

    def __init__(self, leads: Leads) -> None:
        self.leads, dressed = leads, Dressed(leads)
        self.by_field = {(dressed.fields[x.number], x.value if x.is_key else ""): x for x in leads.sought()}
        self.candidates: dict[tuple[str, str], Candidate] = {}
        self.other_names: dict[int, set[str]] = defaultdict(set)
        """For each lead, by its number: other people in whose records it stands."""
        self.other_ids: dict[int, set[Value]] = defaultdict(set)
        """Likewise, the ids and emails that those records have in place of the subject's."""
        self.plainly_shared: set[int] = set()
        self.own_rows: dict[int, str] = {}
        """For each key whose own row was seen: `theirs`, `nobody's` or `another's`."""
        self.references: dict[int, str] = {}
        """For each such key of a thing that is theirs: its printed number."""
        self.gifts: set[int] = set()
        self.has_a_namesake = False
        self.born: set[str] = set()
        self.namesakes: dict[str, str] = {}
        """Each unknown email that stands with their name and nothing else of theirs, and the name as it is there."""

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
        self._leads = {match: self._lead_of(match) for match in scene.of(self._subject.id)}
        self._anchors = Anchors(scene, parties, self._subject, self._leads, sightings, ruling_on)

    def read(self) -> None:
        for match, lead in self._leads.items():
            if lead and (field := self._parties.field_at(match.end - 1)):
                self._note_others(lead, field)
        if self._anchors.all:
            self._notes.leads.saw_a_record = True
            self._offer_values()
            self._offer_names()
            self._offer_entry_id()
            self._note_birth_date()
        if all(anchor.found_by == NAME and not anchor.confirmed for anchor in self._anchors.all):
            self._note_namesakes()

    def _note_birth_date(self) -> None:
        for field in self._parties.fields:
            born = birth_date_in(field)
            if born and self._anchors.is_theirs_by_a_value(field):
                self._notes.born.add(born)

    def _note_namesakes(self) -> None:
        parties, own = self._parties, (self._subject.id, NAME)
        for party, fields in parties.by_party.items() if own in map(key_of, self._leads) else ():
            emails = [value for field, value in self._values if value.kind == "email" and field in fields]
            name = parties.name_in(party) if emails else ""
            if name and own in map(key_of, self._scene.people.find(name)):
                self._notes.namesakes |= {each.value: name for each in emails if self._is_in_place_of_theirs(each)}

    def _lead_of(self, match: Match) -> Lead | None:
        if key_of(match) not in self._scene.people.keys:
            return self._notes.by_field.get((match.field, ""))
        use = use_of(self._scene, match)
        return self._notes.by_field.get((match.field, use.reading.id)) if use and use.role != "unrelated" else None

    def _offer_values(self) -> None:
        parties, anchors = self._parties, self._anchors.all
        theirs = [(field, value, *whose) for field, value in self._values if (whose := self._anchors.whose(field))]
        strange = [value for _, value, _, sure in theirs if sure and self._is_in_place_of_theirs(value)]
        by_name_alone = all(each.found_by == NAME and not each.confirmed for each in anchors)
        by_phone_alone = all(each.weak and not parties.name_in(each.party) for each in anchors)
        has_a_namesake = by_name_alone and any(value.kind == "email" for value in strange)
        self._notes.has_a_namesake |= has_a_namesake
        in_doubt = has_a_namesake or (by_phone_alone and any(not self._is_made_of_the_name(each) for each in strange))
        for field, value, anchor, sure in theirs:
            if by_phone_alone and value in strange and value.kind != "email":
                continue
            if value.kind == "address" and parties.is_delivered_to_another(field, self._subject):
                continue
            may_be_a_firms = parties.is_of_a_place(field, is_an_address=value.kind == "address")
            origin = self._origin(field.label, anchor, own_row=field is parties.own_id)
            self._notes.offer(Candidate(value, sure and not in_doubt and not may_be_a_firms, origin))

    def _offer_entry_id(self) -> None:
        """A memory's history keeps its text under this id, with no word of whose it was."""
        parties = self._parties
        id_ = entry_id(parties.locator)
        anchor = self._anchors.of_the_whole(parties.fields[0]) if id_ and not parties.own_id else None
        if anchor:
            self._notes.offer(Candidate(Value("thing's id", INDEX_ENTRY, id_), False, self._origin("id", anchor)))

    def _offer_names(self) -> None:
        """An earlier surname, or the halves of the name in another order."""
        parties, own = self._parties, (self._subject.id, NAME)
        for fields in parties.by_party.values():
            for field, name in names_in(fields):
                anchor, sure = self._anchors.whose(field) or (None, False)
                is_new = could_be_named(self._subject, name) and own not in map(key_of, self._scene.people.find(name))
                if anchor and sure and is_new and anchor.found_by != NAME and not anchor.weak:
                    origin = self._origin(field.label, anchor)
                    self._notes.offer(Candidate(Value("name", "other name", name), True, origin))

    def _origin(self, label: str, anchor: Anchor, *, own_row: bool = False) -> Provenance:
        where = {"store": self._scene.source, "locator": self._parties.locator, "label": label}
        return Provenance(**where, own_row=own_row, record=anchor.record, found_by=anchor.found_by)

    @cached_property
    def _values(self) -> list[tuple[RecordField, Value]]:
        """Whoever's they are, but for those that the request lists and the keys that are known."""
        parties = self._parties
        listed = [parties.field_at(match.end - 1) for match in self._leads if self._is_listed_value(match)]
        own = self._own_id.what if self._own_id else None
        keys = [match for match, lead in self._leads.items() if lead and lead.is_key and lead.what != own]
        listed += [parties.field_at(m.end - 1) for m in keys if self._scene.decisions[m].outcome == "certain"]
        found = ((field, self._value_in(field)) for field in parties.fields if field.value and field not in listed)
        return [(field, value) for field, value in found if value]

    def _is_listed_value(self, match: Match) -> bool:
        key, people = key_of(match), self._scene.people
        return key in people.facts and not people.facts[key].learned and key not in people.guessable

    def _value_in(self, field: RecordField) -> Value | None:
        parties = self._parties
        if field is parties.own_id and self._own_id:
            return self._own_id
        label = field.label if entity_of(field.label) else f"{parties.holder_of(field)} {field.label}"
        value = value_in(field, label, parties.by_party[parties.party_of(field)])
        # A row may have an `id` and a `customer_no`, and the one is no use where the other is meant.
        if value and value.kind == "person's id" and self._own_id and is_about(self._own_id.what, value.what):
            return value._replace(what=" ".join(label_words(field.label)))
        return value

    @cached_property
    def _own_id(self) -> Value | None:
        field = self._parties.own_id
        id_ = id_in(field) if field and "@" not in field.value else None
        if not field or not id_:
            return None
        table, named = entity_of_table(self._parties.table), entity_of(field.label) if says_id(field.label) else ""
        entity = table if not named or is_about(table, named) else named
        if not entity:
            return None
        return person_id(entity, id_) if is_person(entity) or self._is_a_person() else Value("thing's id", entity, id_)

    def _is_a_person(self) -> bool:
        """Whatever its table is called, a row that has a plain name and email, and nobody's key, is a person's own."""
        parties = self._parties
        plain = Party(parties.fields[0].scope)
        has_a_key = any(says_id(field.label) and is_person(entity_of(field.label)) for field in parties.fields)
        by_a_value = any(a.party == plain and not a.is_key and a.found_by != NAME for a in self._anchors.all)
        return by_a_value and bool(parties.name_in(plain)) and not has_a_key

    def _is_in_place_of_theirs(self, value: Value) -> bool:
        """Whether it is an email or a person's id that the subject is not known to have, though they have one."""
        leads = self._notes.leads
        if leads.is_sure_of(value):
            return False
        if value.kind == "email":
            return any(fact.kind == "email" for fact in self._subject.facts)
        return value.names_a_person and any(lead.what == value.what for lead in leads)

    def _is_made_of_the_name(self, value: Value) -> bool:
        return value.kind == "email" and made_of_name(value.value.partition("@")[0].rstrip("0123456789"), self._subject)

    def _note_others(self, lead: Lead, field: RecordField) -> None:
        notes, parties = self._notes, self._parties
        is_own_row = lead.is_key and field is parties.own_id and lead.kind != "detail's id"
        if any(anchor.found_by != lead.number and not anchor.weak for anchor in self._anchors.all):
            if is_own_row:
                notes.own_rows[lead.number] = "theirs"
                self._note_reference(lead, field)
            return
        # Under the very label that it was learned from, it is to this record's person what it is to the subject.
        party = Party(field.scope) if field.label == lead.origin.label else parties.party_of(field)
        name = parties.another_around(party, self._subject)
        may_count = is_own_row or not (lead.checked or lead.origin.own_row)
        ids = self._ids_of_another(party, lead) if may_count and not name else []
        if is_own_row:
            notes.own_rows[lead.number] = "another's" if name or any(v.kind != "email" for v in ids) else "nobody's"
        elif len(notes.other_names[lead.number]) + len(notes.other_ids[lead.number]) < _ENOUGH_SIGNS:
            notes.other_names[lead.number].update(filter(None, [name]))
            notes.other_ids[lead.number].update(ids)
            if name and self._is_like_its_first_record(lead, field):
                notes.plainly_shared.add(lead.number)

    def _note_reference(self, lead: Lead, own_id: RecordField) -> None:
        beside = (field for field in self._parties.fields if field.scope == own_id.scope and field is not own_id)
        if reference := next(filter(None, (reference_in(field, lead.what) for field in beside)), None):
            self._notes.references[lead.number] = reference
            self._notes.gifts |= {lead.number} if self._may_be_a_gift_to_a_namesake() else set()

    def _may_be_a_gift_to_a_namesake(self) -> bool:
        """It goes under their own name to an address that is not known to be theirs, so its number may mean either."""
        parties = self._parties
        named = (party for party in parties.by_party if parties.bearing(party) == "delivery" and parties.name_in(party))
        is_to_their_name = any(not parties.another_in(party, self._subject) for party in named)
        addresses = (value for _, value in self._values if value.kind == "address")
        return is_to_their_name and not all(map(self._notes.leads.is_sure_of, addresses))

    def _is_like_its_first_record(self, lead: Lead, field: RecordField) -> bool:
        """Another person's own record, with the same `client_id`, shows that this is the id of an app."""
        same_place = (self._parties.table, field.label) == (table_of(lead.origin.locator), lead.origin.label)
        return same_place and any(value.kind == "email" for _, value in self._values)

    def _ids_of_another(self, party: Party, lead: Lead) -> list[Value]:
        parties = self._parties
        if parties.bearing(party) not in ("own", "delivery") or parties.name_in(party):
            return []
        own = (value for field, value in self._values if parties.bearing(parties.party_of(field)) == "own")
        strange = (value for value in own if value.value != lead.value and self._is_in_place_of_theirs(value))
        return [value for value in strange if not self._is_made_of_the_name(value)]
