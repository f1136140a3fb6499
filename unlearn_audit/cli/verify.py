import sys
from pathlib import Path

import click

from unlearn_audit.cli import options


@click.command("verify")
@click.argument("file", type=options.PATH)
@options.trust
@options.as_json
def command(file: Path, trust: tuple[Path, ...], as_json: bool) -> None:
    """Check, offline, that a certificate is genuine.

    FILE is its PDF, HTML or .dsse.json. Exits 0 if it is genuine, whatever its verdict, and 1 if not.
    """
    from unlearn_audit.certificate import verify, wording
    from unlearn_audit.cli.terminal import VERDICT_STYLES, say

    found = verify(file, trust)
    if as_json:
        click.echo(found.model_dump_json())
    elif result := found.result:
        say(("Genuine.", "bold"), f" Signed by {found.signer}, and unchanged since.")
        verdict = result.verdict, VERDICT_STYLES[result.verdict]
        say(f"{result.ticket}, attempt {result.attempt}, {wording.moment(result.issued)}: ", verdict)
    else:
        say(("Not genuine.", "bold red"), " ", " ".join(found.problems))
    sys.exit(0 if found.genuine else 1)
