"""The people in one record. Its fields fall into groups, each about one of them.

`emergency_name` and `emergency_phone` are one group, and so are the fields of a nested object. A group is about the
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
from unlearn_audit.stores.fields import RecordField, cells_of, table_of
from unlearn_audit.stores.labels import understand


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SORT_OF_FIELD = _set(
    "name first last given family middle full sur surname firstname lastname fullname display email e mail phone"
    " telephone tel mobile cell msisdn fax address street line house city town zip postal postcode code value text"
    " vorname nachname telefon telefono handy mobil adresse anschrift strasse ort plz haus prenom nom courriel correo"
    " direccion movil portable emailaddress whatsapp device imei idfa gaid advertising cookie iban passport ssn"
    " national insurance social security tax licence license loyalty card username login handle"
) | set(ID_WORDS)
_THEIR_OWN = PEOPLE | _set(
    "home work day evening personal private primary secondary main default other alt alternate alternative old new"
    " previous prev prior former past current original backup recovery verified preferred billing invoice mailing"
    " residential bank external crm stripe legacy history metadata meta data payload properties property attribute"
    " detail info field trait context record document source body after before landline sms normalized normalised"
)
_DELIVERY = _set("ship shipping shipment delivery deliver recipient consignee destination liefer")
_ACTORS = _set("buyer purchaser payer requester requestor author owner holder caller sender from reporter reviewer by")
_THIRD_PARTIES = _set(
    "emergency spouse partner husband wife kin relative parent mother father child guardian friend referrer referred"
    " referral agent assignee assigned staff rep manager supervisor doctor physician gp courier driver carrier store"
    " shop branch office company employer organisation organization support helpdesk hotline merchant seller vendor"
    " supplier warehouse pickup return to cc bcc reply operator admin clerk handler landlord gift beneficiary"
)
_TITLES = _set("mr mrs ms miss mx dr prof herr frau mme mlle sr sra")
_PLACEHOLDER = re.compile(
    r"delet|remov|redact|anonym|erase|forgot|purged|scrub|gdpr|gel(?:o|oe|ö)scht|unknown|\.invalid\b"
    r"|^(?:n/?a|null|none|nan|x+|\W*|(?:former|guest)(?: \w+)?)$",
    re.IGNORECASE,
)

Bearing = Literal["own", "delivery", "actor", "third party", "unknown"]
"""How a group stands to the one around it. An actor, such as `owner`, may be that person or another."""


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
        self.cells, self._nesting = cells_of(document)
        self.table = table_of(document.locator)

    def cell_at(self, index: int) -> RecordField | None:
        return next((cell for cell in self.cells if cell.start <= index < cell.end), None)

    def group_of(self, cell: RecordField) -> Party:
        role, whose = understand(cell.label)
        return Party(cell.scope, _qualifier(whose if role in ("given", "middle", "family") else cell.label))

    @cached_property
    def groups(self) -> dict[Party, list[RecordField]]:
        found = defaultdict(list)
        for cell in self.cells:
            if cell.value:
                found[self.group_of(cell)].append(cell)
        return found

    def around(self, group: Party) -> Party | None:
        if group.qualifier:
            return Party(group.scope)
        return Party(self._nesting[group.scope].parent) if group.scope in self._nesting else None

    def outwards(self, group: Party | None) -> Iterator[Party]:
        while group:
            yield group
            group = self.around(group)

    def holder_of(self, cell: RecordField) -> str:
        return self._nesting[cell.scope].label if cell.scope in self._nesting else ""

    def bearing(self, group: Party) -> Bearing:
        return _bearing(self._words_for(group), self.table)

    def _words_for(self, group: Party) -> tuple[str, ...]:
        nested = self._nesting.get(group.scope)
        return group.qualifier or (_qualifier(nested.label) if nested else ())

    def name_in(self, group: Party) -> str:
        """A bare `name` may be a product's, so it counts only where the record is plainly about a person."""
        cells = [cell for cell in self.groups.get(group, ()) if len(cell.value) < 80 and not is_placeholder(cell.value)]
        roles = [(understand(cell.label).role, cell.value) for cell in cells]
        names = [value for role, value in roles if role == "name"]
        if halves := [value for role, value in roles if role in ("given", "family")]:
            return " ".join(halves + names)
        about = self._words_for(group)
        personal = set(about) & (PEOPLE | _ACTORS | _DELIVERY) if about else is_person(entity_of_table(self.table))
        return " ".join(names) if personal or any(role == "contact" for role, _ in roles) else ""

    def another_in(self, group: Party, subject: Subject) -> str:
        """The name, if the group has one that cannot be the subject's."""
        name = self.name_in(group)
        return "" if not name or could_be_named(subject, name) else name

    def another_around(self, group: Party, subject: Subject) -> str:
        """The name of whoever else the group is about: its own, or that of a group that it stands for."""
        for each in self.outwards(group):
            if self.name_in(each):
                return self.another_in(each, subject)
            if self.bearing(each) not in ("own", "delivery"):
                return ""
        beside = (each for each in self.groups if each.scope == group.scope and set(each.qualifier) & PEOPLE)
        return next(
            filter(None, (self.another_in(each, subject) for each in beside if self.bearing(each) == "own")), ""
        )
