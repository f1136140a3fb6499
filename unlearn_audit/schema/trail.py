"""What was learned from a subject's own records, and how. These records hold personal data, and are encrypted."""

from typing import Literal

from unlearn_audit.schema.base import Record
from unlearn_audit.schema.subjects import NAME, KeyColumn

LeadKind = Literal["name", "email", "phone", "address", "identifier", "person's id", "thing's id", "detail's id"]
"""The last three are keys: a customer's id, an order's, and that of a row such as the address which hers points to."""

LEARNED_FIELDS = ("email", "phone", "address", "bank account", "username")
"""With those that end in "id" or "number", all that a learned value's field may be called."""


class Provenance(Record):
    """The record that a value was taken from."""

    store: str = ""
    """Empty for an id that the request lists."""
    locator: str = ""
    label: str = ""
    own_row: bool = False
    """Whether the value is that record's own id."""
    record: str = ""
    """What a ruling on that record covers."""
    found_by: int | str = ""
    """The number of the lead by which the record was known as the subject's, or else a field of the request."""


class Lead(Record):
    """One value that was learned."""

    number: int
    kind: LeadKind
    value: str
    what: str
    """For a key, its entity. For any other, the field's name. Only the latter is always safe to print."""
    standing: Literal["sure", "unsure", "shared", "dropped"]
    """What other people's records share is never sought, nor what turned out to be a namesake's."""
    hop: int
    origin: Provenance
    checked: bool = False
    """Whether all stores were searched for it once. From then on, another's record that has it is a doubt."""
    unlinked: bool = False
    reference: str = ""
    """For a thing's id: the number by which letters know that thing, as "FW-260623"."""
    gift: bool = False
    """Whether it was once seen to go under their name to another address, so that its number may be a namesake's."""
    taken_in: tuple[str, ...] = ()
    contested_in: tuple[str, ...] = ()

    @property
    def is_key(self) -> bool:
        return self.kind.endswith("'s id")


class Trail(Record):
    """One subject's."""

    name: str
    listed: tuple[str, ...] = ()
    """The request's own values. They tell apart two subjects of one name, and outlast a corrected name."""
    leads: tuple[Lead, ...] = ()
    columns: dict[str, tuple[KeyColumn, ...]] = {}  # noqa: RUF012 (pydantic copies it)
    """By entity."""
    saw_a_record: bool = False
    cut_short: bool = False
    """Whether there was more to follow than the limits allow."""
    born: tuple[str, ...] = ()
    """The birth dates in their own records. They are not sought, and serve to tell a namesake apart."""
    namesakes: tuple["Trail", ...] = ()
    """One for each unknown email that stands with their name. It may be that of a second account of theirs."""
    name_is_shared: bool = False
    """Whether someone else is known to bear the name, though no lead here shows it."""

    @property
    def has_a_namesake(self) -> bool:
        """Whether, beside the subject's own account, some record has their name and an unknown email."""
        by_name = (lead for lead in self.leads if lead.origin.found_by == NAME)
        accounts = (lead.origin.found_by for lead in self.leads if lead.origin.own_row and lead.origin.store)
        by_a_listed_value = any(isinstance(found_by, str) and found_by != NAME for found_by in accounts)
        strange_email = any(lead.kind == "email" and lead.standing != "sure" for lead in by_name)
        return self.name_is_shared or (by_a_listed_value and strange_email)
