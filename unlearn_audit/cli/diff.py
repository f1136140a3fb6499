from pathlib import Path

import click

from unlearn_audit.cli import options


@click.command("diff")
@click.argument("before", type=options.PATH)
@click.argument("after", type=options.PATH)
@options.as_json
def command(before: Path, after: Path, as_json: bool) -> None:
    """Compare two runs of a ticket: what is gone, new or still there."""
    from unlearn_audit.audit.runs import difference, read_result
    from unlearn_audit.certificate.wording import listing, percent
    from unlearn_audit.cli.terminal import print_findings, say

    found = difference(read_result(before), read_result(after))
    if as_json:
        click.echo(found.model_dump_json())
        return
    say(
        (" -> ".join(found.verdicts), "bold"),
        f". Changed: {listing(found.changed) or 'neither model, agent nor policy'}.",
    )
    for label, findings in (("No longer found", found.gone), ("New", found.new), ("Still found", found.still)):
        say(f"{label}: {len(findings)}")
        print_findings(findings)
    for label, shares in found.utility.items():
        say(f"{label}: {' -> '.join(map(percent, shares))}")
