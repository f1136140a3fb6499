"""The arguments that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)
FILE = click.Path(path_type=Path, dir_okay=False)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for other programs.")
tickets = click.option(
    "--tickets", type=PATH, metavar="TABLE", help="A table with a row for each ticket, as a tracker exports it."
)
trust = click.option(
    "--trust",
    type=PATH,
    multiple=True,
    metavar="CERT.pem",
    help="A signer or authority to trust; may be repeated. Without it, only the home folder's own signers are.",
)
