import json

import click

from unlearn_audit.cli import options


@click.command("history")
@click.argument("ticket")
@options.as_json
def command(ticket: str, as_json: bool) -> None:
    """List a ticket's attempts, from the home folder's ledger."""
    from unlearn_audit.certificate.wording import moment
    from unlearn_audit.cli.terminal import say, table
    from unlearn_audit.evidence import ledger

    attempts = ledger.attempts(ticket)
    purged = next((entry.time for entry in ledger.entries(ticket) if entry.event == "purged"), None)
    if as_json:
        listed = [attempt.model_dump(mode="json") for attempt in attempts]
        click.echo(
            json.dumps({"format": 1, "ticket": ticket, "attempts": listed, "purged": purged and purged.isoformat()})
        )
        return
    if attempts:
        rows = ([str(a.number), moment(a.started), a.outcome, str(a.findings)] for a in attempts)
        table(["Attempt", "Started", "Outcome", "Findings"], rows)
    else:
        say("This home folder's ledger has no attempt for that ticket.")
    if purged:
        say(f"Purged on {moment(purged)}.")
