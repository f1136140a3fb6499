import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unlearn_audit.cli import options
from unlearn_audit.cli.exits import BY_VERDICT
from unlearn_audit.errors import InputError

if TYPE_CHECKING:
    from unlearn_audit.audit.watch import WatchReport

_STANDINGS = {"forbidden": "back", "review": "doubt", "exempt": "exempt", "overridden": "ruled out"}
_MOST_ROWS = 40


@click.command("watch")
@click.argument("system", type=options.PATH)
@click.option(
    "--locations",
    type=options.FILE,
    help="Write each record's full location to this CSV file. It may be personal data.",
)
@click.option(
    "--dismiss", multiple=True, metavar="RECORD", help="Rule that this record is someone else's; may be repeated."
)
@click.option("--reviewer", help="Who rules, for --dismiss.")
@click.option("--reason", help="Why, for --dismiss.")
@options.as_json
def command(
    system: Path,
    locations: Path | None,
    dismiss: tuple[str, ...],
    reviewer: str | None,
    reason: str | None,
    as_json: bool,
) -> None:
    """Look for every watched ticket in a system's stores.

    SYSTEM is a request with no `ticket` or `forget`. A ticket is watched if it was purged with --watch-until. Exits 1
    if one is found, which closes its gate; 3 for a doubt, or a store that could not be read in full.
    """
    from unlearn_audit.audit.watch import Dismissing, watch
    from unlearn_audit.audit.watches import one_line
    from unlearn_audit.certificate.spreadsheets import as_csv
    from unlearn_audit.cli import terminal
    from unlearn_audit.evidence.home import write_atomically

    if not bool(dismiss) == bool(reviewer) == bool(reason):
        raise InputError("--dismiss, --reviewer and --reason go together.", fix="Give all three, or none.")
    ruling = None
    if reviewer and reason:
        ruling = Dismissing(dismiss, one_line("The reviewer's name", reviewer), one_line("The reason", reason))
    with terminal.watching() as progress:
        report, records = watch(system, progress, ruling)
    if locations:
        headings = ["ticket", "store", "standing", "fields", "record", "location"]
        rows = ([f.ticket, f.source, _STANDINGS[f.standing], ", ".join(r.fields), r.id, r.locator] for f, r in records)
        locations.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(locations, as_csv(headings, rows), private=True)
    if as_json:
        click.echo(report.model_dump_json())
    else:
        _print(report)
    if unknown := set(dismiss) - {record.id for _, record in records}:
        click.echo(f"{len(unknown)} of the ids to dismiss are of no record that was found. Has it changed?", err=True)
    sys.exit(BY_VERDICT[report.outcome])


def _print(report: "WatchReport") -> None:
    from unlearn_audit.certificate.wording import count, listing
    from unlearn_audit.cli import terminal

    watched = count(report.tickets, "watched ticket")
    back = len({finding.ticket for finding in report.findings if finding.standing == "forbidden"})
    gates = "Its gate is" if back == 1 else "Their gates are"
    headline = {
        "PASS": f"No value of the {watched} was found where it must not be.",
        "FAIL": f"The data of {back:,} of the {watched} is back. {gates} closed.",
        "INCONCLUSIVE": f"Nothing of the {watched} was found for certain, but the stores cannot be called clean.",
    }[report.outcome]
    terminal.say((headline, terminal.VERDICT_STYLES[report.outcome]))
    read = listing(f"{name} ({count(records, 'record')})" for name, records in report.searched.items())
    terminal.say(f"Searched {read}.", f" Not searched: {listing(report.not_searched)}." * bool(report.not_searched))
    rows = [
        [f.ticket, _STANDINGS[f.standing], f.source, ", ".join(f.facts), f"{f.count:,}", *next(iter(f.records.items()))]
        for f in report.findings[:_MOST_ROWS]
    ]
    if rows:
        terminal.table(["Ticket", "Standing", "Store", "Fields", "Records", "First record", "Its place"], rows)
    if len(report.findings) > len(rows):
        terminal.say(f"And {len(report.findings) - len(rows):,} more; --json gives them all.")
    if any(finding.standing in ("forbidden", "review") for finding in report.findings):
        terminal.say("--locations FILE gives each record in full. Delete it, or if it is someone else's, --dismiss it.")
    if any(finding.standing == "review" for finding in report.findings):
        terminal.say("A doubt is a bare number, with nothing beside it to say whose it is.")
    terminal.print_reasons(report.reasons)
    if report.by_chance:
        terminal.say(f"Passed over: {count(report.by_chance, 'bare number')}, too short to be told from chance.")
    if report.ended:
        terminal.say(f"The digests of {count(report.ended, 'ticket')} had reached their date, and are destroyed.")
    terminal.say(("Names are not watched, and no model or agent was asked anything.", "dim"))
