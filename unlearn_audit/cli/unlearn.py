from pathlib import Path
from typing import Any

import click

from unlearn_audit.cli import options
from unlearn_audit.remedies.methods import METHODS


@click.command("unlearn", context_settings={"show_default": True})
@click.argument("request", type=options.PATH)
@click.option("--out", type=options.PATH, default="adapters/unlearned", help="The adapter's folder.")
@click.option("--method", type=click.Choice(METHODS), default="npo", help="Of stage one.")
@click.option("--steps", type=click.IntRange(0), default=40, help="Of stage one, on the weights' own recall.")
@click.option("--tool-steps", type=click.IntRange(0), default=200, help="Of stage two, on the use of tools.")
@click.option("--rate", type=click.FloatRange(0, 1, min_open=True), default=2e-4, help="The learning rate.")
def command(request: Path, out: Path, **recipe: Any) -> None:
    """Train a LoRA adapter to forget the subjects, and not to look them up.

    An interrupted run resumes when the same command is given again.
    """
    from unlearn_audit.cli import terminal
    from unlearn_audit.inputs.installed import require_models

    require_models("Training")
    from unlearn_audit.remedies.unlearn import Recipe, unlearn

    with terminal.watching() as progress:
        unlearn(request, out, Recipe(**recipe), progress)
    terminal.say("The adapter is written. Name it as `model.adapter` and run `certify`: training proves nothing.")
