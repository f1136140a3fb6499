import click

from unlearn_audit.errors import InputError

_WHAT_IS_LEFT = """\
The ticket's key is destroyed. What is left:
- The certificates and result.json, which hold no personal data. They still verify and gate.
- Each traces.duckdb, whose text nobody can read any more, and the ledger's list of attempts.
- Your own files, which this tool did not touch: the `forget` file, and any store or export. Delete those yourself.
- Any backup of the home folder, which still holds the key."""


@click.command("purge")
@click.argument("ticket")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def command(ticket: str, yes: bool) -> None:
    """Destroy a ticket's key, so that its traces can never be read.

    The ticket can then no longer be tested against new releases. If it is cut short, run it again.
    """
    from unlearn_audit.audit.purge import purge

    if not yes and not click.confirm(f"Destroy the key of {ticket}? This cannot be undone"):
        raise InputError("Nothing was purged.", fix="Answer yes, or add --yes.")
    purge(ticket)
    click.echo(_WHAT_IS_LEFT)
