from pathlib import Path

import click

from unlearn_audit.cli import options


@click.command("init")
@click.argument("folder", type=options.PATH, default=".")
def command(folder: Path) -> None:
    """Write a commented request, about made-up people, that runs as it is."""
    from unlearn_audit.cli.terminal import say
    from unlearn_audit.inputs import write_starter

    for path in write_starter(folder):
        say(f"Wrote {path}")
    say(f"Next: unlearn-audit plan {folder / 'request.yaml'}")
