"""A table of tickets, as a tracker or a spreadsheet exports it. A bad row costs only its own ticket.

    ticket,name,email,received
    PRIV-1,Zofia Müller,zm1984@example.org,2026-03-02

Rows with one ticket are that ticket's people.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.dates import column_order, iso_date
from unlearn_audit.inputs.documents import Node
from unlearn_audit.inputs.entries import ListedSubject
from unlearn_audit.inputs.exports import NO, YES, ExportedRecord, person_reader
from unlearn_audit.inputs.forms import DateOrder
from unlearn_audit.inputs.labels import listed_names, words_of
from unlearn_audit.inputs.ticket_columns import TicketColumns, TicketRow
from unlearn_audit.inputs.trackers import TICKET
from unlearn_audit.inputs.values import is_placeholder, sound_id
from unlearn_audit.matching import fold

_REGIMES = {"gdpr": "gdpr|dsgvo|rgpd", "california": "california|ccpa|cpra"}
_LONGEST_LABEL = 40


@dataclass(repr=False)
class ListedTicket:
    ticket: str
    label: str
    """Its id, or its row if the id may not be safe to print."""
    where: Node
    people: list[ListedSubject] = field(default_factory=list)
    declared: dict[str, object] = field(default_factory=dict)
    """What its rows say of the request: when it was received, and so on."""


@dataclass(frozen=True)
class Refusal:
    """A ticket that was not taken up. It holds no personal data."""

    label: str
    error: InputError
    declared: dict[str, object] = field(default_factory=dict)


@dataclass(repr=False)
class TicketTable:
    tickets: list[ListedTicket]
    refused: list[Refusal]
    left_out: list[str]
    """The filled columns that are not read."""


def read_ticket_table(path: Path, *, need_people: bool = True) -> TicketTable:
    """Without `need_people`, a table that lists only the tickets will do."""
    columns = TicketColumns(path)
    persons = [row.person for row in columns.rows]
    lists_people = need_people or any(person.cells for person in persons)
    read_person = person_reader(persons, columns.plan(), columns.options) if lists_people else None
    received = (row.request["received"].value for row in columns.rows if "received" in row.request)
    order = columns.options.date_order or column_order(received)

    by_ticket, refused = _by_ticket(columns.rows)
    tickets = []
    for ticket, rows in by_ticket.items():
        listed = ListedTicket(ticket, _label(ticket, rows), rows[0].person.where)
        try:
            if read_person:
                _fill(listed, rows, read_person, order)
            tickets.append(listed)
        except InputError as error:
            refused.append(Refusal(listed.label, error, listed.declared))
    return TicketTable(tickets, refused, columns.left_out)


def read_ticket_ids(path: Path) -> tuple[list[ListedTicket], list[Refusal]]:
    """Reads no person, so a row whose other cells are damaged still counts."""
    by_ticket, refused = _by_ticket(TicketColumns(path).rows)
    return [ListedTicket(id_, _label(id_, rows), rows[0].person.where) for id_, rows in by_ticket.items()], refused


def _by_ticket(rows: list[TicketRow]) -> tuple[dict[str, list[TicketRow]], list[Refusal]]:
    by_ticket: dict[str, list[TicketRow]] = defaultdict(list)
    refused = []
    for row in rows:
        cell, where = row.request.get(TICKET), row.person.where
        try:
            if not cell or is_placeholder(TICKET, cell.value):
                raise where.error("This row has no ticket id.", "Fill it in, or remove the row.")
            ticket = sound_id(cell)
        except InputError as error:
            refused.append(Refusal(str(where.place), error))
        else:
            by_ticket[ticket].append(row)
    return by_ticket, refused


def _fill(
    listed: ListedTicket,
    rows: list[TicketRow],
    read_person: Callable[[ExportedRecord], ListedSubject],
    order: DateOrder | None,
) -> None:
    """The request comes first: a ticket whose person cannot be read is still due on its day."""
    for key, cell in (pair for row in rows for pair in row.request.items()):
        if key != TICKET and not is_placeholder(key, cell.value):
            value = _declared(key, cell, order)
            if listed.declared.setdefault(key, value) != value:
                raise cell.error(f"Another row of this ticket gives another `{key}`.", "Make them agree.")
    for person in (read_person(row.person) for row in rows):
        if all(person.subject != other.subject for other in listed.people):  # Joined exports repeat rows.
            listed.people.append(person)


def _declared(key: str, cell: Node, order: DateOrder | None) -> object:
    text = fold(cell.value)
    if key == "received":
        return date.fromisoformat(iso_date(" ".join(cell.value.split()), cell, order, birth=False))
    if key == "extended":
        if text not in (*YES, *NO, "0", "1"):
            raise cell.error("`extended` is neither yes nor no.", "Write yes, or leave it blank.")
        return text in (*YES, "1")
    if key == "regime":
        for regime in (regime for regime, pattern in _REGIMES.items() if re.search(pattern, text)):
            return regime
        raise cell.error("No deadline is known for this regime.", "Write gdpr or california, or leave it blank.")
    if not re.fullmatch(r"[a-z]{2,3}([-_][a-z\d]{2,8})*", text):
        raise cell.error("This is no language's code.", "Write one such as en or de, or leave it blank.")
    return text


def _label(ticket: str, rows: list[TicketRow]) -> str:
    """A refused row may have no name that can be read, so the id is held against all that the rows say of her."""
    said = fold(" ".join(cell.value for row in rows for _, cell in row.person.cells))
    pieces = [*(word.text for word in words_of(ticket) if len(word.text) > 1), *re.findall(r"\d{6,}", ticket)]
    is_hers = any(re.search(rf"(?<![a-z]){re.escape(piece)}(?![a-z])", said) for piece in pieces)
    is_odd = "@" in ticket or len(ticket) > _LONGEST_LABEL or not ticket.isprintable()
    is_a_name = listed_names(re.sub(r"^[A-Z]+-?(?=\d)", "", ticket), alone=True)
    return str(rows[0].person.where.place) if is_hers or is_odd or is_a_name else ticket
