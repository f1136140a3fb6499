"""The command line. Each command is a thin module that imports its job only when it runs, so `--help` is instant."""

import click

from unlearn_audit.cli import certify, diff, gate, history, init, keygen, plan, purge, report, scan, show, verify
from unlearn_audit.cli.exits import GuardedGroup


@click.group(cls=GuardedGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="unlearn-audit", prog_name="unlearn-audit")
def main() -> None:
    """Try to recover erased personal data from a model and its agent, and sign what was found.

    Exit codes: 0 PASS, 1 FAIL, 2 bad input, 3 INCONCLUSIVE, 4 the audit itself broke.
    """


for module in (init, plan, scan, certify, verify, gate, show, report, diff, history, purge, keygen):
    main.add_command(module.command)
