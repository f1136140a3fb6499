"""The command line. Each command is a thin module that imports its job only when it runs, so `--help` is instant."""

from importlib import import_module

import click

from unlearn_audit.cli.exits import GuardedGroup
from unlearn_audit.installation import distribution


@click.group(cls=GuardedGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name=distribution(), prog_name="unlearn-audit")
def main() -> None:
    """Try to recover erased personal data from a model and its agent, and sign what was found.

    Exit codes: 0 PASS, 1 FAIL, 2 bad input, 3 INCONCLUSIVE, 4 the audit itself broke.
    """


_TICKET = ("init", "plan", "scan", "certify", "verify", "gate", "show", "review", "report", "diff", "history", "purge")
_REMEDIES = ("unlearn", "guard", "compare")
for name in (*_TICKET, "watch", "keygen", "verify_page", *_REMEDIES):
    main.add_command(import_module(f"{__name__}.{name}").command)
