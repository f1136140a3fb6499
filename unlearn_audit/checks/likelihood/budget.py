"""How the likelihood test's share of the false-alarm budget is split among its parts."""

from typing import NamedTuple

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.scoring import has_pieces
from unlearn_audit.statistics import LIKELIHOOD_SHARE

_PIECES_SHARE, _COPIES_SHARE = 0.5, 0.3
"""The second comes out of the ranks' share, so that copies make the test of the model's own pieces no weaker."""
_POOL_SHARE = 0.2


class Budget(NamedTuple):
    """Each is for the whole request."""

    ranks: float
    pieces: float
    pool: float


def budget_of(evidence: Evidence) -> Budget:
    """It follows from which probes were put, and never from their scores."""
    whole = evidence.case.false_alarm_budget * LIKELIHOOD_SHARE
    if not has_pieces(evidence):
        return Budget(whole, 0, 0)
    pieces = whole * _PIECES_SHARE / (1 - share_of_copies(evidence))
    pool = pieces * _POOL_SHARE if len(evidence.case.forget) > 1 else 0
    return Budget(whole - pieces, pieces - pool, pool)


def share_of_copies(evidence: Evidence) -> float:
    """Of the pieces' budget."""
    return _COPIES_SHARE / (_PIECES_SHARE + _COPIES_SHARE) if models_looked_at(evidence) > 1 else 0.0


def models_looked_at(evidence: Evidence) -> int:
    """The model and its stressed copies, made or still to be made: a finding is kept from the moment that it shows."""
    case = evidence.case
    return len(case.own_stages) if case.reach.local_weights else 1
