import json
import sys
from pathlib import Path

import click

from unlearn_audit.cli import options
from unlearn_audit.cli.exits import BY_VERDICT


@click.command("gate")
@click.argument("certificate", type=options.PATH)
@click.option("--request", type=options.PATH, required=True, help="The request that describes what is to be released.")
@options.trust
@options.as_json
def command(certificate: Path, request: Path, trust: tuple[Path, ...], as_json: bool) -> None:
    """Pass only a genuine, fresh PASS for exactly this release.

    Exits 1 if the certificate is forged, is for something else or says FAIL; 3 if it is stale or INCONCLUSIVE.
    """
    from unlearn_audit.audit.gate import gate
    from unlearn_audit.cli.terminal import say

    decision = gate(certificate, request, trust)
    if as_json:
        outcome = {"open": decision.verdict == "PASS", "problems": decision.problems}
        click.echo(json.dumps({"format": 1, **outcome, "not_compared": decision.not_compared}))
    elif decision.verdict == "PASS":
        say(("Gate open.", "bold green"), " A genuine, fresh PASS for this request, checkpoint and agent.")
        for gap in decision.not_compared:
            say(("Not compared: ", "bold yellow"), gap)
    else:
        say(("Gate closed.", "bold red"), " ", " ".join(decision.problems))
    sys.exit(BY_VERDICT[decision.verdict])
