import json
import sys
from pathlib import Path
from typing import NoReturn

import click

from unlearn_audit.cli import options
from unlearn_audit.cli.exits import BY_VERDICT


@click.command("gate")
@click.argument("certificate", type=options.PATH)
@click.option("--request", type=options.PATH, required=True, help="The request that describes what is to be released.")
@options.tickets
@options.trust
@options.as_json
def command(certificate: Path, request: Path, tickets: Path | None, trust: tuple[Path, ...], as_json: bool) -> None:
    """Pass only a genuine, fresh PASS for exactly this release.

    Exits 1 if the certificate is forged, is for something else or says FAIL; 3 if it is stale or INCONCLUSIVE.
    With --tickets, CERTIFICATE is the batch's folder, and every ticket in the table must pass.
    """
    from unlearn_audit.audit.gate import gate
    from unlearn_audit.cli.terminal import say

    if tickets:
        _gate_table(certificate, request, tickets, trust, as_json)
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


def _gate_table(runs: Path, system: Path, table: Path, trust: tuple[Path, ...], as_json: bool) -> NoReturn:
    from unlearn_audit.audit.batch.gating import gate_batch
    from unlearn_audit.certificate.wording import count
    from unlearn_audit.cli.batches import exit_on_the_worst
    from unlearn_audit.cli.terminal import say

    decisions, refused = gate_batch(runs, system, table, trust)
    closed = {label: list(each.problems) for label, each in decisions.items() if each.verdict != "PASS"}
    closed |= {each.label: [each.error.problem, each.error.fix] for each in refused}
    gaps = list(dict.fromkeys(gap for each in decisions.values() for gap in each.not_compared))
    total = len(decisions) + len(refused)
    if as_json:
        click.echo(
            json.dumps({"format": 1, "open": not closed, "tickets": total, "closed": closed, "not_compared": gaps})
        )
    else:
        for label, problems in closed.items():
            say((f"{label}: ", "bold"), " ".join(problems))
        for gap in gaps:
            say(("Not compared: ", "bold yellow"), gap)
        headline = ("Gate closed.", "bold red") if closed else ("Gate open.", "bold green")
        say(headline, f" A genuine, fresh PASS for this system: {total - len(closed):,} of {count(total, 'ticket')}.")
    exit_on_the_worst({*(each.verdict for each in decisions.values()), *("NOT RUN" for _ in refused)})
