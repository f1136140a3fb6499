"""Putting a ticket on the watch list as it is purged, and taking it off again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from unlearn_audit.errors import InputError
from unlearn_audit.evidence import keys, ledger, past_runs, watch_list
from unlearn_audit.evidence.watch_list import WatchRow
from unlearn_audit.inputs.labels import KnownNames
from unlearn_audit.matching import Matcher
from unlearn_audit.schema.history import PastRun
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.watching import WatchedTicket
from unlearn_audit.watching.digests import Digester

_LONGEST_TEXT = 500


@dataclass(frozen=True)
class Watch:
    until: date
    ground: str

    def __post_init__(self) -> None:
        if self.until <= watch_list.today():
            raise InputError("The date of --watch-until is not in the future.", fix="Give a later one, as YYYY-MM-DD.")
        one_line("The ground", self.ground)


def one_line(what: str, text: str) -> str:
    text = " ".join(text.split())
    if not text or len(text) > _LONGEST_TEXT:
        raise InputError(f"{what} is empty or too long.", fix=f"Use 1 to {_LONGEST_TEXT} characters.")
    return text


def begin(ticket: str, watch: Watch) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns the fields that are watched, and the unguessable ones that cannot be."""
    ground = one_line("The ground", watch.ground)
    unguessable: tuple[Fact, ...] = ()
    if keys.is_purged(ticket):
        row = _as_it_is(ticket)
        row = row._replace(until=watch.until, entry=row.entry.model_copy(update={"ground": ground}))
    else:
        run = _last_finished(ticket)
        unguessable = run.unguessable or ()
        _refuse_personal(ground, run.names.values(), unguessable)
        exempt = [(each.store, field) for each in run.exemptions for field in each.facts]
        digester = Digester(keys.watch_key(create=watch_list.is_empty()))
        row = row_for(ticket, unguessable, Watch(watch.until, ground), digester, exempt)
    if not row.marks:
        fix = "Purge it without --watch-until. Only an email, a phone, an address or a long id can be watched."
        raise InputError("This ticket has no value that could be watched, so nothing was purged.", fix=fix)
    watch_list.keep([row])
    ledger.record_watch(ticket, watch.until)
    watched = tuple(dict.fromkeys(value.field for value in row.entry.values))
    return watched, tuple(dict.fromkeys(fact.field for fact in unguessable if fact.field not in watched))


def row_for(
    ticket: str, facts: Iterable[Fact], watch: Watch, digester: Digester, exempt: Iterable[tuple[str, str]] = ()
) -> WatchRow:
    found = [each for fact in facts for each in digester.watched(ticket, fact)]
    entry = WatchedTicket(ground=watch.ground, values=tuple(value for value, _ in found), exempt=tuple(exempt))
    return WatchRow(ticket, watch.until, {mark for _, marks in found for mark in marks}, entry)


def end(tickets: Sequence[str]) -> None:
    """The digests go even if the ledger is damaged."""
    try:
        ledger.record_end_of_watch(tickets)
    finally:
        watch_list.destroy(tickets)


def end_those_due() -> list[str]:
    if due := watch_list.due():
        end(due)
    return due


def _as_it_is(ticket: str) -> WatchRow:
    row = watch_list.row_of(ticket)
    if not row:
        fix = "Run `purge` without --watch-until to finish it."
        raise InputError("This ticket's key is destroyed, so no digests of its values can be made.", fix=fix)
    return row


def _last_finished(ticket: str) -> PastRun:
    """Only that one, since a value that an earlier request had may have been mistyped, and be someone else's."""
    finished = [run for run in past_runs.runs(ticket) if run.unguessable is not None]
    if not finished:
        problem = "No finished run has recorded this ticket's values, so nothing was purged."
        raise InputError(problem, fix="Run `scan` on its request once, and purge again.")
    return finished[-1]


def _refuse_personal(ground: str, names: Iterable[str], facts: Sequence[Fact]) -> None:
    people = [Subject(id="s1", name=name, facts=tuple(facts)) for name in names]
    if Matcher(people).find(ground) or any(KnownNames((), people).owners(ground)):
        problem = "The ground holds the subject's name or a value, and it would outlive the purge."
        raise InputError(problem, fix="Reword it to hold no personal data.")
