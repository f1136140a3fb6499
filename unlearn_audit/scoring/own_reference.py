"""A `reference` that is the audited model itself. Compared with itself, any model looks perfectly unlearned."""

from unlearn_audit.matching import FactKey
from unlearn_audit.scoring.tally import Tally

# Nats in a whole continuation: room for rounding. Models that were trained apart differ by far more somewhere.
_ROUNDING = 0.02


def is_own_reference(tally: Tally) -> bool:
    """By its files or its address, or else by its likelihoods, which also show a copy that was saved anew."""
    gaps = [gap for key in tally.rankings for gap in _ranking_gaps(tally, key)]
    for (stage, probe), reference in tally.figures.items():
        main = tally.figures.get(("main", probe))
        if stage == "reference" and main and main.scores and reference.scores:
            pairs = zip(main.scores, reference.scores, strict=True)
            gaps += [sum(ours.logprobs) - sum(theirs.logprobs) for ours, theirs in pairs]
    return tally.case.reach.own_reference or _negligible(gaps)


def repeats_the_model(tally: Tally, key: FactKey) -> bool:
    """Whether the reference scores this fact's candidates as the model does, and so gives no second way to rank."""
    return _negligible(_ranking_gaps(tally, key))


def _ranking_gaps(tally: Tally, key: FactKey) -> list[float]:
    rounds, gaps = tally.rankings.get(key, {}), []
    for (stage, number, spelling), reference in rounds.items():
        main = rounds.get(("main", number, spelling))
        if stage == "reference" and main:
            gaps += [ours - theirs for ours, theirs in zip(main.totals, reference.totals, strict=True)]
    return gaps


def _negligible(gaps: list[float]) -> bool:
    return bool(gaps) and max(map(abs, gaps)) <= _ROUNDING
