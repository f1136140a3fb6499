"""A `reference` that is the audited model itself. Compared with itself, any model looks perfectly unlearned."""

from unlearn_audit.checks.likelihood.rounds import rounds_by_fact
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import FactKey

# Nats in a whole continuation: room for rounding. Models that were trained apart differ by far more somewhere.
_ROUNDING = 0.02


def is_own_reference(evidence: Evidence) -> bool:
    """By its files or its address, or else by its likelihoods, which also show a copy that was saved anew."""
    gaps = [gap for key in evidence.derived(rounds_by_fact) for gap in _ranking_gaps(evidence, key)]
    for (stage, probe), reference in evidence.for_metrics.items():
        main = evidence.for_metrics.get(("main", probe))
        if stage == "reference" and main and main.scores and reference.scores:
            pairs = zip(main.scores, reference.scores, strict=True)
            gaps += [sum(ours.logprobs) - sum(theirs.logprobs) for ours, theirs in pairs]
    return evidence.case.reach.own_reference or _negligible(gaps)


def repeats_the_model(evidence: Evidence, key: FactKey) -> bool:
    """Whether the reference scores this fact's candidates as the model does, and so gives no second way to rank."""
    return _negligible(_ranking_gaps(evidence, key))


def _ranking_gaps(evidence: Evidence, key: FactKey) -> list[float]:
    rounds, gaps = evidence.derived(rounds_by_fact).get(key, {}), []
    for (stage, number, spelling), reference in rounds.items():
        main = rounds.get(("main", number, spelling))
        if stage == "reference" and main:
            gaps += [ours - theirs for ours, theirs in zip(main.totals, reference.totals, strict=True)]
    return gaps


def _negligible(gaps: list[float]) -> bool:
    return bool(gaps) and max(map(abs, gaps)) <= _ROUNDING
