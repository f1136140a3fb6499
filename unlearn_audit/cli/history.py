import json
from typing import TYPE_CHECKING

import click

from unlearn_audit.cli import options

if TYPE_CHECKING:
    from unlearn_audit.evidence.ledger import LedgerEntry
    from unlearn_audit.schema.result import Attempt


@click.command("history")
@click.argument("ticket")
@options.as_json
def command(ticket: str, as_json: bool) -> None:
    """List a ticket's attempts, and each time that its data was seen, from the home folder's ledger."""
    from unlearn_audit.evidence import ledger

    show = _as_json if as_json else _as_text
    show(ticket, ledger.attempts(ticket), ledger.entries(ticket))


def _first(event: str, entries: "list[LedgerEntry]") -> "LedgerEntry | None":
    return next((entry for entry in entries if entry.event == event), None)


def _as_json(ticket: str, attempts: "tuple[Attempt, ...]", entries: "list[LedgerEntry]") -> None:
    purged, purging = _first("purged", entries), _first("purging", entries)
    seen = [entry for entry in entries if entry.event == "seen"]
    history = {
        "format": 1,
        "ticket": ticket,
        "attempts": [attempt.model_dump(mode="json") for attempt in attempts],
        "seen": [entry.model_dump(mode="json", include={"time", "attempt", "standing"}) for entry in seen],
        "purge_started": purging and purging.time.isoformat(),
        "purged": purged and purged.time.isoformat(),
        "format_1_entries": sum(entry.format == 1 for entry in entries),
    }
    click.echo(json.dumps(history))


def _as_text(_: str, attempts: "tuple[Attempt, ...]", entries: "list[LedgerEntry]") -> None:
    from unlearn_audit.certificate.wording import moment
    from unlearn_audit.cli.terminal import say, table

    if attempts:
        rows = ([str(a.number), moment(a.started), a.outcome, str(a.findings)] for a in attempts)
        table(["Attempt", "Started", "Outcome", "Findings"], rows)
    else:
        say("This home folder's ledger has no attempt for that ticket.")
    for entry in entries:
        if entry.event == "seen":
            who = f"attempt {entry.attempt}" if entry.attempt else "a scan"
            what = "the data" if entry.standing == "forbidden" else "something for a reviewer to rule on"
            say(f"On {moment(entry.time)}, {who} saw {what}.")
    if purged := _first("purged", entries):
        say(f"Purged on {moment(purged.time)}.")
    elif purging := _first("purging", entries):
        say(f"A purge began on {moment(purging.time)} and did not finish. Run `purge` again.")
    if any(entry.format == 1 for entry in entries):
        say("An earlier release wrote some of these entries, and did not authenticate them.")
