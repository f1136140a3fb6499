"""How a command ends. No error exits 0 or 1, and none prints a traceback or a library's own words."""

import errno
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

import click

from unlearn_audit.errors import AuditError, InputError

BY_VERDICT = {"PASS": 0, "FAIL": 1, "INCONCLUSIVE": 3}
BAD_INPUT = 2
BROKE = 4


class GuardedGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of a ticket's life."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except InputError as error:
            _stop(f"Error: {error}", BAD_INPUT)
        except AuditError as error:
            _stop(f"The audit broke: {error}", BROKE)
        except (KeyboardInterrupt, click.Abort):
            _stop("Interrupted. Give the same command again: an audit or a training run resumes.", BROKE)
        except Exception as error:
            _stop(f"The audit broke: {_without_its_words(error)}", BROKE)


def _without_its_words(error: Exception) -> str:
    """An exception's message may quote the data that it choked on."""
    if isinstance(error, OSError) and error.errno in errno.errorcode:
        return f"{error.strerror}. Mend that and run the same command again."
    package = Path(__file__).parents[1]
    ours = [
        frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).is_relative_to(package)
    ]
    path = " > ".join(f"{Path(frame.filename).relative_to(package)}:{frame.lineno}" for frame in ours[-4:])
    return f"{type(error).__name__} at {path}. This is a bug; that line holds no personal data, so please report it."


def _stop(message: str, code: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(code)
