import sys
from pathlib import Path

import click

from unlearn_audit.cli import options
from unlearn_audit.cli.exits import BY_VERDICT

_HEADLINES = {
    "PASS": "Nothing that must go was found in the stores. Only `certify` can sign that off.",
    "FAIL": "The stores still hold the data.",
    "INCONCLUSIVE": "Nothing was found for certain, but the stores cannot be called clean yet.",
}


@click.command("scan")
@click.argument("request", type=options.PATH)
@click.option("--out", type=options.PATH, help="Where to keep the encrypted traces. By default runs/TICKET-scan.")
@options.as_json
def command(request: Path, out: Path | None, as_json: bool) -> None:
    """Search the stores and the tools' sources, with no model."""
    from unlearn_audit.audit.scan import scan
    from unlearn_audit.certificate.trail import trail_sentences
    from unlearn_audit.certificate.wording import count, listing
    from unlearn_audit.cli import terminal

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
