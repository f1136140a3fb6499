"""A system file and a table of tickets, as one request a ticket.

A system file is a request with no `ticket` and no `forget`.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path

from unlearn_audit.errors import InputError
from unlearn_audit.inputs import checks
from unlearn_audit.inputs.documents import Node, read_document
from unlearn_audit.inputs.forms import RequestFile
from unlearn_audit.inputs.job import read_job
from unlearn_audit.inputs.labels import KnownNames
from unlearn_audit.inputs.request import read_terms, resolved
from unlearn_audit.inputs.subjects import Group, named_files, read_subjects, with_ids
from unlearn_audit.inputs.ticket_table import ListedTicket, Refusal, read_ticket_table
from unlearn_audit.inputs.validation import validate
from unlearn_audit.schema.request import Job, Terms, TicketFacts
from unlearn_audit.schema.subjects import NAME, Fact, Subject

_FROM_THE_TABLE = "the table of tickets"
"""Stands under `forget`, so that a certificate is bound to its own people, and not to the table's other rows."""
_NOBODY = {"name": "Qorvath Xylquenne", "facts": {"email": "qorvath@example.org"}}


@dataclass(repr=False)
class TicketBatch:
    system: Job
    """For a made-up person."""
    jobs: list[Job]
    refused: list[Refusal]
    people: dict[str, tuple[Subject, ...]]
    """By ticket: everyone who could be read, also of a ticket that was then refused."""
    left_out: list[str]
    """The table's filled columns that are not read."""


def load_batch(system_file: Path, table_file: Path, *, need_model: bool = True) -> TicketBatch:
    """A mistake in the system file is raised. One in a row is among the `refused`."""
    system = read_system(system_file)
    table = read_ticket_table(table_file)
    people = {listed.ticket: subjects_of(listed) for listed in table.tickets}
    everyone = [subject for subjects in people.values() for subject in subjects]
    batch = TicketBatch(system_job(system, need_model, everyone or None), [], table.refused, people, table.left_out)
    others = KnownNames((), everyone)
    for listed in table.tickets:
        try:
            job = _job(system, listed, need_model, everyone)
            checks.refuse_part_of_a_name(others, [("The ticket id", listed.ticket, listed.where)])
            batch.jobs.append(job)
        except InputError as error:
            label = str(listed.where.place) if error.problem.startswith("The ticket id") else listed.label
            at_the_row = error if error.file == listed.where.file else listed.where.error(error.problem, error.fix)
            batch.refused.append(Refusal(label, at_the_row, listed.declared))
    return batch


def facts_with(facts: TicketFacts, declared: Mapping[str, object]) -> TicketFacts:
    """What a row declares takes the place of what the system file does."""
    return facts.model_copy(update={key: value for key, value in declared.items() if key in TicketFacts.model_fields})


def read_system(path: Path) -> Node:
    system = read_document(path)
    if not isinstance(system.value, dict):
        raise system.error("This is no system file.", "Give it a request's keys, less `ticket` and `forget`.")
    for key in (key for key in ("ticket", "forget") if key in system.value):
        raise system[key].error(f"A system file has no `{key}`: it describes the system for all tickets.", "Remove it.")
    if system["overrides"].value:
        fix = "Rule on each ticket's records with `review`, or certify that ticket from a request of its own."
        raise system["overrides"].error("An override is about one ticket's finding, and here it would cover all.", fix)
    return system


def system_job(system: Node, need_model: bool, everyone: Sequence[Subject] | None) -> Job:
    """The request for a made-up person, in which only the system's own mistakes can show.

    With no `everyone` to hold them against, the fields of exemptions are taken as typed.
    """
    if everyone is None:
        typed = validate(RequestFile, _with(system, ticket="0", forget=_NOBODY)).exemptions
        fields = {field for exemption in typed for field in exemption.facts} - {NAME}
        everyone = [Subject(id="s1", name="", facts=tuple(Fact(field=each, kind="text", value="") for each in fields))]
    return read_job(_with(system, ticket="0", forget=_NOBODY), need_model, everyone=everyone)


def ticket_terms(system: Node, ticket: str) -> Terms:
    request = _with(system, ticket=ticket, forget=_FROM_THE_TABLE)
    return read_terms(request, validate(RequestFile, request), resolved(request["agent"]), need_model=True)


def retained_people(system: Node) -> tuple[Subject, ...] | None:
    """None if a file that lists them is not on this machine."""
    if not all(file.names_a_path() for file in named_files(system["retain"])):
        return None
    return tuple(entry.subject for entry in with_ids(read_subjects(system["retain"]).entries, "r"))


def subjects_of(listed: ListedTicket) -> tuple[Subject, ...]:
    return tuple(entry.subject for entry in with_ids(listed.people, "s"))


def _with(system: Node, **keys: object) -> Node:
    value = copy(system.value)  # which keeps the line numbers
    value.update(keys)
    return Node(value, system.file, system.place)


def _job(system: Node, listed: ListedTicket, need_model: bool, everyone: Sequence[Subject]) -> Job:
    request = _with(system, ticket=listed.ticket, forget=_FROM_THE_TABLE)
    job = read_job(request, need_model, Group(listed.people), everyone)
    changes: dict[str, object] = {"ticket_facts": facts_with(job.ticket_facts, listed.declared)}
    if language := listed.declared.get("language"):
        changes["letter"] = job.letter.model_copy(update={"language": language})
    return job.model_copy(update=changes)
