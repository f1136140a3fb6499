import sys
from pathlib import Path
from typing import NoReturn

import click

from unlearn_audit.cli import options
from unlearn_audit.cli.exits import BY_VERDICT
from unlearn_audit.errors import InputError

_HEADLINES = {
    "PASS": "Nothing that must go was found in the stores. Only `certify` can sign that off.",
    "FAIL": "The stores still hold the data.",
    "INCONCLUSIVE": "Nothing was found for certain, but the stores cannot be called clean yet.",
}


@click.command("scan")
@click.argument("request", type=options.PATH)
@options.tickets
@click.option("--out", type=options.PATH, help="Where to keep the encrypted traces. By default runs/TICKET-scan.")
@click.option(
    "--locations",
    type=options.FILE,
    help="With --tickets, write the full location of each record to delete to this CSV file. It may be personal data.",
)
@options.as_json
def command(request: Path, tickets: Path | None, out: Path | None, locations: Path | None, as_json: bool) -> None:
    """Search the stores and the tools' sources, with no model.

    With --tickets, REQUEST describes the system, and OUT gets a folder for each ticket and overview.html.
    """
    from unlearn_audit.audit.scan import scan
    from unlearn_audit.certificate.trail import trail_sentences
    from unlearn_audit.certificate.wording import count, listing
    from unlearn_audit.cli import terminal

    if tickets:
        _scan_table(request, tickets, out, locations, as_json)
    if locations:
        raise InputError("--locations needs --tickets.", fix="For one ticket, `show` gives each finding's location.")
    with terminal.watching() as progress:
        found, folder = scan(request, out, progress)
    if as_json:
        click.echo(found.model_dump_json())
    else:
        terminal.say(f"{found.ticket}: ", (_HEADLINES[found.outcome], terminal.VERDICT_STYLES[found.outcome]))
        read = [
            f"{source.name} ({count(source.records, 'record')})"
            for source in found.sources
            if source.records is not None
        ]
        terminal.say(
            f"Searched {listing(read)}.", f" Not searched: {listing(found.not_searched)}." * bool(found.not_searched)
        )
        if found.trail:
            terminal.say(" ".join(trail_sentences(found.trail, found.subjects)))
        if found.plugins:
            terminal.say(f"Plug-ins: {'; '.join(map(str, found.plugins))}.")
        terminal.print_findings(found.findings)
        terminal.print_reasons(found.reasons)
        if found.findings:
            terminal.say(f"To see a finding in clear: unlearn-audit show {folder} f1")
    sys.exit(BY_VERDICT[found.outcome])


def _scan_table(system: Path, table: Path, out: Path | None, locations: Path | None, as_json: bool) -> NoReturn:
    from unlearn_audit.audit.batch.scanning import scan_batch
    from unlearn_audit.audit.folder import RUNS
    from unlearn_audit.certificate.spreadsheets import as_csv
    from unlearn_audit.certificate.wording import listing
    from unlearn_audit.cli import batches, terminal
    from unlearn_audit.evidence.home import write_atomically

    with terminal.watching() as progress:
        scanned, summary = scan_batch(system, table, out or RUNS, progress)
        if closed := listing(name for each in scanned for name in each.scan.not_searched):
            progress.note(f"Not searched: {closed}.")
    if locations:
        rows = [[store, each.scan.ticket, where] for each in scanned for store, where in each.locations]
        locations.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(locations, as_csv(["store", "ticket", "location"], sorted(rows)), private=True)
    for each in scanned if as_json else ():
        click.echo(each.scan.model_dump_json())
    batches.end_on_totals(summary, as_json=as_json)
