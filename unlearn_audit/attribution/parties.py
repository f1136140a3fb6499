"""The people in one record. Its fields fall into parties, each about one of them.

`emergency_name` and `emergency_phone` are one party's, and so are the fields of a nested object. A party is about the
same person as the one around it only if its label says so, as `billing` does, and it names nobody else.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from unlearn_audit.matching.entities import ID_WORDS, PEOPLE, entity_of_table, is_person, label_words, singular
from unlearn_audit.matching.folding import spellings, words
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import Subject
from unlearn_audit.stores.fields import RecordField, fields_of, table_of
from unlearn_audit.stores.labels import Role, understand
from unlearn_audit.stores.split_names import could_be_half
from unlearn_audit.stores.survey import own_id_among


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SORT_OF_FIELD = _set(
    "name first last given family middle full sur surname firstname lastname fullname display email e mail phone"
    " telephone tel mobile field msisdn fax address street line house city town zip postal postcode code value text"
    " vorname nachname telefon telefono handy mobil adresse anschrift strasse ort plz haus prenom nom courriel correo"
    " direccion movil portable emailaddress whatsapp device imei idfa gaid advertising anonymous cookie"
    " iban passport ssn national insurance social security tax licence license loyalty card username login handle"
) | set(ID_WORDS)
_THEIR_OWN = PEOPLE | _set(
    "home work day evening personal private primary secondary main default other alt alternate alternative old new"
    " previous prev prior former past current original backup recovery verified preferred billing invoice mailing"
    " residential bank external crm stripe legacy history metadata meta data payload properties property attribute"
    " detail info field trait context record document source body after before landline sms normalized normalised"
)
_DELIVERY = _set("ship shipping shipment delivery deliver recipient consignee addressee destination liefer")
_ADDRESSEES = (("recipient",), ("consignee",), ("addressee",))
_ACTORS = _set("buyer purchaser payer requester requestor author owner holder caller sender from reporter reviewer by")
_THIRD_PARTIES = _set(
    "emergency spouse partner husband wife kin relative parent mother father child guardian friend referrer referred"
    " referral agent assignee assigned staff rep manager supervisor doctor physician gp courier driver carrier store"
    " shop branch office company employer organisation organization support helpdesk hotline merchant seller vendor"
    " supplier warehouse pickup return to cc bcc reply operator admin clerk handler landlord gift beneficiary"
)
_PLACES = _set(
    "desk reception receptionist concierge mailroom room office dept department team home resident occupier occupant"
    " locker packstation parcel depot warehouse dock goods receiving accounts security hotel building floor unit suite"
    " ltd limited inc llc plc gmbh ag sarl bv company empfang rezeption poststelle buro accueil recepcion oficina"
)
_TITLES = _set("mr mrs ms miss mx dr prof herr frau mme mlle sr sra")
_PLACEHOLDER = re.compile(
    r"delet|remov|redact|anonym|erase|forgot|purged|scrub|gdpr|gel(?:o|oe|ö)scht|unknown|\.invalid\b"
    r"|^(?:n/?a|null|none|nan|x+|\W*|(?:former|guest)(?: \w+)?|user|customer|account|member)$",
    re.IGNORECASE,
)

Bearing = Literal["own", "delivery", "actor", "third party", "unknown"]
"""How a party stands to the one around it. An actor, such as `owner`, may be that person or another."""


class Party(NamedTuple):
    scope: int
    qualifier: tuple[str, ...] = ()


def is_placeholder(value: str) -> bool:
    return len(value) < 80 and bool(_PLACEHOLDER.search(value))


@lru_cache(maxsize=4096)
def _qualifier(label: str) -> tuple[str, ...]:
    left = [word for word in label_words(label) if not word.isdigit() and not {word, singular(word)} & _SORT_OF_FIELD]
    return ("delivery",) if set(left) & _DELIVERY and set(left) <= _DELIVERY | {"to"} else tuple(map(singular, left))


@lru_cache(maxsize=4096)
def _bearing(qualifier: tuple[str, ...], table: str) -> Bearing:
    left = set(qualifier) - set(entity_of_table(table).split())
    if left & _THIRD_PARTIES:
        return "third party"
    if left & _ACTORS:
        return "actor"
    if left <= _THEIR_OWN:
        return "own"
    return "delivery" if left <= _THEIR_OWN | _DELIVERY else "unknown"


def _role_of(field: RecordField) -> Role:
    """A `recipient` may be a name, and may be an email or an id."""
    is_a_name = label_words(field.label) in _ADDRESSEES and " " in field.value and could_be_half(field.value)
    return "name" if is_a_name else understand(field.label).role


def could_be_named(subject: Subject, name: str) -> bool:
    """With another surname, a short form or an initial. A spouse has the surname and another first name."""
    said = [word for word in words(name) if word not in _TITLES]
    for known in (words(each) for own in (subject.name, *subject.aliases) if own for each in spellings(own)):
        if not known or known[0] in said or set(said) <= set(known):
            return True
        if known[-1] in said and any(known[0].startswith(word[:3]) for word in said if word != known[-1]):
            return True
    return False


class Parties:
    def __init__(self, document: Document) -> None:
        self.fields, self._nesting = fields_of(document)
        self.locator, self.table = document.locator, table_of(document.locator)
        self._names: dict[Party, str] = {}

    @cached_property
    def own_id(self) -> RecordField | None:
        return own_id_among(self.fields, self.locator)

    def field_at(self, index: int) -> RecordField | None:
        return next((field for field in self.fields if field.start <= index < field.end), None)

    def party_of(self, field: RecordField) -> Party:
        role, whose = understand(field.label)
        return Party(field.scope, _qualifier(whose if role in ("given", "middle", "family") else field.label))

    @cached_property
    def by_party(self) -> dict[Party, list[RecordField]]:
        found = defaultdict(list)
        for field in self.fields:
            if field.value:
                found[self.party_of(field)].append(field)
        return found

    def around(self, party: Party) -> Party | None:
        if party.qualifier:
            return Party(party.scope)
        return Party(self._nesting[party.scope].parent) if party.scope in self._nesting else None

    def outwards(self, party: Party | None) -> Iterator[Party]:
        while party:
            yield party
            party = self.around(party)

    def holder_of(self, field: RecordField) -> str:
        return self._nesting[field.scope].label if field.scope in self._nesting else ""

    def bearing(self, party: Party) -> Bearing:
        return _bearing(self._words_for(party), self.table)

    def _words_for(self, party: Party) -> tuple[str, ...]:
        nested = self._nesting.get(party.scope)
        return party.qualifier or (_qualifier(nested.label) if nested else ())

    def name_in(self, party: Party) -> str:
        if party not in self._names:
            self._names[party] = self._read_name(party)
        return self._names[party]

    def _read_name(self, party: Party) -> str:
        """A bare `name` may be a product's, so it counts only where the record is plainly about a person."""
        fields = [
            field for field in self.by_party.get(party, ()) if len(field.value) < 80 and not is_placeholder(field.value)
        ]
        roles = [(_role_of(field), field.value) for field in fields if not self._names_a_place(field)]
        names = [value for role, value in roles if role == "name"]
        if halves := [value for role, value in roles if role in ("given", "family")]:
            return " ".join(halves + names)
        about = self._words_for(party)
        personal = set(about) & (PEOPLE | _ACTORS | _DELIVERY) if about else is_person(entity_of_table(self.table))
        return " ".join(names) if personal or any(role == "contact" for role, _ in roles) else ""

    def another_in(self, party: Party, subject: Subject) -> str:
        """The name, if the party has one that cannot be the subject's."""
        name = self.name_in(party)
        return "" if not name or could_be_named(subject, name) else name

    def is_delivered_to_another(self, address: RecordField, subject: Subject) -> bool:
        """A plain `street` beside a `recipient` is the recipient's, whoever's address book it is in."""
        delivery = Party(address.scope, ("delivery",))
        has_its_own = any(understand(field.label).role == "contact" for field in self.by_party.get(delivery, ()))
        return not self.party_of(address).qualifier and not has_its_own and bool(self.another_in(delivery, subject))

    def is_of_a_place(self, value: RecordField, *, is_an_address: bool) -> bool:
        """The address or phone of a delivery to "Front Desk" may be the subject's, and may be a whole firm's."""
        own = self.party_of(value)
        parties = (own, Party(value.scope, ("delivery",))) if is_an_address and not own.qualifier else (own,)
        return any(self._names_a_place(field) for party in parties for field in self.by_party.get(party, ()))

    def _names_a_place(self, field: RecordField) -> bool:
        is_a_recipient = label_words(field.label) in _ADDRESSEES or (
            understand(field.label).role == "name" and self.bearing(self.party_of(field)) == "delivery"
        )
        return (
            is_a_recipient
            and len(field.value) < 80
            and "@" not in field.value
            and bool(_PLACES & set(words(field.value)))
        )

    def another_around(self, party: Party, subject: Subject) -> str:
        """The name of whoever else the party is about: its own, or that of a party that it stands for."""
        for each in self.outwards(party):
            if self.name_in(each):
                return self.another_in(each, subject)
            if self.bearing(each) not in ("own", "delivery"):
                return ""
        beside = (each for each in self.by_party if each.scope == party.scope and set(each.qualifier) & PEOPLE)
        return next(
            filter(None, (self.another_in(each, subject) for each in beside if self.bearing(each) == "own")), ""
        )
