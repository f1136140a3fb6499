"""Which distribution this is, the full one or the slim one, and how to add what it lacks."""

from functools import cache
from importlib import metadata
from importlib.util import find_spec

FULL = "unlearn-audit"
SLIM = "unlearn-audit-slim"


@cache
def distribution() -> str:
    """Both hold the same files. Where both are installed, so are the full one's libraries."""
    is_slim = not any(metadata.distributions(name=FULL)) and any(metadata.distributions(name=SLIM))
    return SLIM if is_slim else FULL


def version() -> str:
    return metadata.version(distribution())


def has(*modules: str) -> bool:
    """Imports none of them."""
    return all(find_spec(module) for module in modules)


def how_to_add(extra: str) -> str:
    """One sentence, with no full stop, since it ends in a command."""
    if distribution() == SLIM:
        # pip finds the installed distribution by this name, wherever it came from, and adds only the extra.
        return f"Run: pip install '{SLIM}[{extra}]'"
    return f"In your checkout of unlearn-audit, run: pip install '.[{extra}]'"
