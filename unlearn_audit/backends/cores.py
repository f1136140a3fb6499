"""Leave the machine's cores to other work while a model waits."""

import os

_SPINS = "2000"
"""With GNU OpenMP's own 300,000, two audits at once take ten times as long as one. With none, one alone is slower."""


def wait_briefly() -> None:
    """An idle thread spins for a while before it sleeps. The setting is read once, when torch is imported."""
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", _SPINS)
