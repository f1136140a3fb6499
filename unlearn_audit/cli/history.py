import json
from typing import TYPE_CHECKING

import click

from unlearn_audit.cli import options

if TYPE_CHECKING:
    from unlearn_audit.evidence.ledger import LedgerEntry
    from unlearn_audit.evidence.watch_list import WatchRow
    from unlearn_audit.schema.result import Attempt


@click.command("history")
@click.argument("ticket", required=False)
@options.as_json
def command(ticket: str | None, as_json: bool) -> None:
    """List a ticket's attempts, and each time that its data was seen, from the home folder's ledger.

    With no ticket, it says where each ticket stands.
    """
    from unlearn_audit.audit.watches import end_those_due
    from unlearn_audit.evidence import ledger

    end_those_due()
    if ticket is None:
        _all_tickets(as_json)
        return
    show = _as_json if as_json else _as_text
    show(ticket, ledger.attempts(ticket), ledger.entries(ticket))


def _all_tickets(as_json: bool) -> None:
    from unlearn_audit.audit.statuses import all_statuses
    from unlearn_audit.certificate.wording import count
    from unlearn_audit.cli.terminal import say, table

    statuses = all_statuses()
    if as_json:
        click.echo(json.dumps({"format": 1, "tickets": [each.model_dump(mode="json") for each in statuses]}))
        return
    rows = [
        [
            each.ticket,
            str(each.attempts),
            each.outcome or "",
            "yes" * each.seen_since,
            f"{each.last_entry:%Y-%m-%d}",
            f"watched until {each.watched_until}" if each.watched_until else "purged" if each.purged else "open",
        ]
        for each in statuses
    ]
    if rows:
        table(["Ticket", "Attempts", "Last outcome", "Seen since", "Last entry", "State"], rows)
    purged, watched = sum(each.purged for each in statuses), sum(bool(each.watched_until) for each in statuses)
    total = f"{count(len(rows), 'ticket')}: {len(rows) - purged:,} open and {purged:,} purged"
    say(f"{total}, of which {watched:,} watched." if watched else f"{total}.")


def _first(event: str, entries: "list[LedgerEntry]") -> "LedgerEntry | None":
    return next((entry for entry in entries if entry.event == event), None)


def _watch_of(ticket: str) -> "WatchRow | None":
    from unlearn_audit.evidence import watch_list

    return watch_list.row_of(ticket)


def _as_json(ticket: str, attempts: "tuple[Attempt, ...]", entries: "list[LedgerEntry]") -> None:
    purged, purging = _first("purged", entries), _first("purging", entries)
    watch = _watch_of(ticket)
    seen = [entry for entry in entries if entry.event == "seen"]
    history = {
        "format": 1,
        "ticket": ticket,
        "attempts": [attempt.model_dump(mode="json") for attempt in attempts],
        "seen": [entry.model_dump(mode="json", include={"time", "attempt", "standing", "by_watch"}) for entry in seen],
        "purge_started": purging and purging.time.isoformat(),
        "purged": purged and purged.time.isoformat(),
        "watched": watch and {"until": watch.until.isoformat(), "ground": watch.entry.ground},
        "format_1_entries": sum(entry.format == 1 for entry in entries),
    }
    click.echo(json.dumps(history))


def _as_text(ticket: str, attempts: "tuple[Attempt, ...]", entries: "list[LedgerEntry]") -> None:
    from unlearn_audit.certificate.wording import day, listing, moment
    from unlearn_audit.cli.terminal import say, table

    if attempts:
        rows = ([str(a.number), moment(a.started), a.outcome, str(a.findings)] for a in attempts)
        table(["Attempt", "Started", "Outcome", "Findings"], rows)
    else:
        say("This home folder's ledger has no attempt for that ticket.")
    for entry in entries:
        if entry.event == "seen":
            who = f"attempt {entry.attempt}" if entry.attempt else "`watch`" if entry.by_watch else "a scan"
            what = "the data" if entry.standing == "forbidden" else "something for a reviewer to rule on"
            say(f"On {moment(entry.time)}, {who} saw {what}.")
    if purged := _first("purged", entries):
        say(f"Purged on {moment(purged.time)}.")
    elif purging := _first("purging", entries):
        say(f"A purge began on {moment(purging.time)} and did not finish. Run `purge` again.")
    if watch := _watch_of(ticket):
        fields = listing(value.field for value in watch.entry.values)
        say(f"Digests of {fields} are kept until {day(watch.until)}. Ground: {watch.entry.ground}")
        for ruling in watch.entry.dismissals:
            say(f"{ruling.reviewer} ruled that record {ruling.record} is someone else's: {ruling.reason}")
    elif ended := _first("unwatched", entries[::-1]):
        say(f"Its digests were destroyed on {moment(ended.time)}.")
    if any(entry.format == 1 for entry in entries):
        say("An earlier release wrote some of these entries, and did not authenticate them.")
