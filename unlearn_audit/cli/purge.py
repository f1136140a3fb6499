import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unlearn_audit.cli import options
from unlearn_audit.cli.exits import BAD_INPUT
from unlearn_audit.errors import InputError

if TYPE_CHECKING:
    from unlearn_audit.audit.purge import Purged
    from unlearn_audit.audit.watches import Watch

_WHAT_IS_LEFT = """\
What is left:
- The certificates and result.json, which hold no personal data. They still verify and gate.
- Each traces.duckdb, whose text nobody can read any more, and the ledger's list of attempts.
- Your own files, which this tool did not touch: the `forget` file, and any store or export. Delete those yourself.
- Any backup of the home folder, which still holds the key."""


@click.command("purge")
@click.argument("ticket", required=False)
@options.tickets
@click.option(
    "--watch-until",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Keep keyed digests of the unguessable values until then, for `watch`. They are still pseudonymous data.",
)
@click.option("--ground", help="Why you may keep those digests.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def command(
    ticket: str | None, tickets: Path | None, watch_until: datetime | None, ground: str | None, yes: bool
) -> None:
    """Destroy a ticket's key, so that its traces can never be read.

    The ticket can then no longer be tested against new releases. If it is cut short, run it again. With --tickets,
    it purges each ticket in the table whose PASS stands. On a purged ticket that is still watched, it ends the watch.
    """
    from unlearn_audit.audit.purge import purge, purge_passed
    from unlearn_audit.audit.watches import Watch, end_those_due
    from unlearn_audit.evidence.keys import holds_key

    if bool(ticket) == bool(tickets):
        raise InputError("It is not clear what to purge.", fix="Name one ticket, or a table with --tickets.")
    if (watch_until is None) != (ground is None):
        raise InputError("--watch-until and --ground go together.", fix="Give both, or neither.")
    watch = Watch(watch_until.date(), ground or "") if watch_until else None
    end_those_due()
    whose = ticket or "each ticket in the table that has passed"
    if not yes and not click.confirm(f"Destroy the key of {whose}? This cannot be undone"):
        raise InputError("Nothing was purged.", fix="Answer yes, or add --yes.")
    if tickets:
        _print_many(list(purge_passed(tickets, watch)), watch)
    elif ticket:
        first = "is destroyed." if holds_key(ticket) else "is destroyed already."
        purged = purge(ticket, watch)
        click.echo(f"The ticket's key {first} {_WHAT_IS_LEFT}")
        _print_watch([purged], watch)


def _print_many(outcomes: "list[Purged]", watch: "Watch | None") -> None:
    from unlearn_audit.certificate.wording import count
    from unlearn_audit.cli.terminal import say

    left = [each for each in outcomes if each.problem]
    if len(left) < len(outcomes):
        click.echo(_WHAT_IS_LEFT.replace("the `forget` file", "the table of tickets"))
        _print_watch(outcomes, watch)
    for each in left:
        say((f"{each.label} is not purged. ", "bold yellow"), str(each.problem))
    say((f"{len(outcomes) - len(left):,} of {count(len(outcomes), 'ticket')} purged.", "bold"))
    sys.exit(BAD_INPUT if left else 0)


def _print_watch(outcomes: "list[Purged]", watch: "Watch | None") -> None:
    from unlearn_audit.certificate.wording import day, listing
    from unlearn_audit.cli.terminal import say

    if watch and (fields := listing(field for each in outcomes for field in each.watched)):
        say(
            f"- Keyed digests of {fields}, for `watch`. They are pseudonymous data: whoever has the home folder can "
            f"test a guess against them. From {day(watch.until)}, the next `watch`, `purge` or `history` destroys them."
        )
    if fields := listing(field for each in outcomes for field in each.not_watched):
        say(f"Not watched, since it is too long, too short or has no digit: {fields}.")
