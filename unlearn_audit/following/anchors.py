"""Which parts of a record are the subject's: those that a whole field ties to them, and those that go with these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from unlearn_audit.attribution.parties import Parties, Party
from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.matching import Match, infer_kind, key_of
from unlearn_audit.matching.entities import PEOPLE, label_words
from unlearn_audit.schema.history import Ruling
from unlearn_audit.schema.subjects import NAME, Subject
from unlearn_audit.schema.trail import Lead
from unlearn_audit.stores.fields import RecordField

_MOST_OF_A_FIELD = 0.6
"""A match that fills less of its field is a mention, as in a note about someone else."""
_IDENTIFYING = (NAME, "email", "phone", "identifier", "number")
"""An address is not: all who live there have it."""
_OF_A_BIRTH_DATE = PEOPLE | set(
    "date of birth birthdate birthday dateofbirth dob born on day dt geburtsdatum geburtstag geboortedatum de di"  # noqa: SIM905
    " naissance fecha nacimiento data nascita nascimento".split()
)


class Anchor(NamedTuple):
    party: Party
    found_by: int | str
    record: str
    is_key: bool = False
    weak: bool = False
    """A learned phone number, which may yet turn out to be a household's."""
    confirmed: bool = False


class Anchors:
    def __init__(
        self,
        scene: Scene,
        parties: Parties,
        subject: Subject,
        leads: Mapping[Match, Lead | None],
        sightings: Sequence[Sighting],
        ruling_on: Callable[[str], Ruling | None],
    ) -> None:
        """`leads` has each of the subject's matches, with the learned value that it is of."""
        self._scene, self._parties, self._subject, self._leads = scene, parties, subject, leads
        self._records = {each.key: each.record for each in sightings}
        self._rulings = {match: ruling_on(self._records[key_of(match)]) for match in leads}
        sure = list(filter(self._is_sure, leads))
        self.all = [*filter(None, map(self._in_its_field, sure)), *self._by_a_name_in_halves(sure)]

    def whose(self, field: RecordField) -> tuple[Anchor, bool] | None:
        """What makes the field the subject's, and whether surely."""
        parties, sure = self._parties, bool(field.label)
        start = Party(field.scope) if field is parties.own_id else parties.party_of(field)
        for party in parties.outwards(start):
            if parties.another_in(party, self._subject):
                return None
            if anchors := [anchor for anchor in self.all if self._speaks_for(anchor, party)]:
                return min(anchors, key=lambda a: (a.found_by == NAME, a.weak, isinstance(a.found_by, int))), sure
            bearing = parties.bearing(party)
            if bearing in ("actor", "third party"):
                return None
            sure &= bearing != "unknown"
        return None

    def is_theirs_by_a_value(self, birth_date: RecordField) -> bool:
        """Not a `spouse_dob`, and not in a record that only the name or a phone number ties to them."""
        if any(word not in _OF_A_BIRTH_DATE for word in label_words(birth_date.label)):
            return False
        return bool(self.of_the_whole(birth_date))

    def of_the_whole(self, field: RecordField) -> Anchor | None:
        """What surely makes the object that holds this field the subject's. A name or a phone number does not."""
        anchor, sure = self.whose(replace(field, label="value")) or (None, False)
        return anchor if anchor and sure and anchor.found_by != NAME and not anchor.weak else None

    def _is_sure(self, match: Match) -> bool:
        ruling = self._rulings[match]
        return ruling.is_the_subjects if ruling else self._scene.decisions[match].outcome == "certain"

    def _in_its_field(self, match: Match) -> Anchor | None:
        people, key, lead = self._scene.people, key_of(match), self._leads[match]
        kind = people.facts[key].kind if key in people.facts else NAME
        party = self._party_at(match, lead) if key not in people.guessable and kind in _IDENTIFYING else None
        if not party or self._parties.another_in(party, self._subject):
            return None
        found_by, weak = lead.number if lead else match.field, bool(lead and kind == "phone")
        return Anchor(party, found_by, self._records[key], key in people.keys, weak, bool(self._rulings[match]))

    def _party_at(self, match: Match, lead: Lead | None) -> Party | None:
        parties = self._parties
        field = parties.field_at(match.end - 1)
        if not (lead and lead.is_key):
            return parties.party_of(field) if field and _fills(match, field) else None
        if lead.kind == "detail's id" and field is not parties.own_id:
            return None  # Whoever else points to that address lives there too.
        if not field:  # It is in the name of the record's file.
            return Party(parties.fields[0].scope)
        if " " in field.value or field.listed:
            return None  # A sentence about them, or a list of many people.
        return parties.party_of(field) if lead.kind == "person's id" else Party(field.scope)

    def _by_a_name_in_halves(self, sure: Sequence[Match]) -> Iterator[Anchor]:
        key, mention = (self._subject.id, NAME), next((match for match in sure if match.field == NAME), None)
        for party in self._parties.by_party if mention else ():
            name = self._parties.name_in(party)
            if mention and name and key in map(key_of, self._scene.people.find(name)):
                yield Anchor(party, NAME, self._records[key], confirmed=bool(self._rulings[mention]))

    def _speaks_for(self, anchor: Anchor, party: Party) -> bool:
        """A `buyer_email` makes the order the buyer's. An `emergency_phone` makes nothing else its owner's."""
        for each in self._parties.outwards(anchor.party):
            if each == party:
                return True
            bearing = self._parties.bearing(each)
            if bearing == "third party" or (bearing == "unknown" and not anchor.is_key and self._has_two_people()):
                return False
            # Where nobody else is named, the recipient is whom a delivery is about.
            if bearing == "delivery" and self._parties.another_around(party, self._subject):
                return False
        return False

    def _has_two_people(self) -> bool:
        """If not, a label that says nothing, such as `em` or `col_3`, is that of the one person's own field."""
        parties = self._parties
        emails = {field.value.lower() for field in parties.fields if infer_kind("", field.value[:100]) == "email"}
        return len(emails) > 1 or any(parties.another_in(party, self._subject) for party in parties.by_party)


def _fills(match: Match, field: RecordField) -> bool:
    return match.end - match.start >= _MOST_OF_A_FIELD * len(field.value) or field.value.endswith(">")
