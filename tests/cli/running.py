from click.testing import CliRunner

from unlearn_audit.cli import main


def run(*arguments, exits=0, typed=None):
    """Run a command in this process, and return all that it printed."""
    outcome = CliRunner().invoke(main, list(map(str, arguments)), input=typed, catch_exceptions=False)
    assert outcome.exit_code == exits, outcome.output
    return outcome.output
