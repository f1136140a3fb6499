"""How the likelihood test's share of the false-alarm budget is split among its parts."""

from typing import NamedTuple

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.probes.pieces import PIECES
from unlearn_audit.statistics import LIKELIHOOD_SHARE

_POOL_SHARE = 0.1


class Budget(NamedTuple):
    """Each is for the whole request."""

    ranks: float
    pieces: float
    pool: float


def budget_of(evidence: Evidence) -> Budget:
    """It follows from which probes were put, and never from their scores."""
    whole = evidence.case.false_alarm_budget * LIKELIHOOD_SHARE
    if not any(each.probe.family == PIECES for each in evidence.of("likelihood", "forget")):
        return Budget(whole, 0, 0)
    pool = whole * _POOL_SHARE if len(evidence.case.forget) > 1 else 0
    return Budget(whole / 2, whole / 2 - pool, pool)


def models_looked_at(evidence: Evidence) -> int:
    """The model and its stressed copies, made or still to be made: a finding is kept from the moment that it shows."""
    case = evidence.case
    return len(case.own_stages) if case.reach.local_weights else 1
