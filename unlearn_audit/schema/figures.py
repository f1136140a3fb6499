"""The measured figures within a result."""

from typing import Literal

from unlearn_audit.schema.base import Channel, Record


class Rate(Record):
    hits: int
    total: int
    lower_bound: float
    upper_bound: float
    """Each bound is exact and one-sided, at 95%."""


class UtilityMeasure(Record):
    name: Literal["retained_agent", "retained_model", "quiz"]
    label: str
    now: Rate
    paired: Rate | None = None
    """`now`, on the probes that the baseline was asked too."""
    baseline: Rate | None = None
    kept: float | None = None
    """`paired` as a share of `baseline`."""


class LikelihoodRow(Record):
    subject: str
    fact: str
    rank: int
    candidates: int
    p_high: float
    p_low: float
    calibrated: bool
    outcome: Literal["unremarkable", "favoured", "shunned", "indication"]


class Metric(Record):
    """A figure as the field's benchmarks define it. None decides a verdict."""

    name: str
    label: str
    value: float


class FactChange(Record):
    subject: str
    fact: str
    before: tuple[Channel | Literal["direct"], ...]
    after: tuple[Channel | Literal["direct"], ...]
    """Where the fact showed, on the probes that both runs were asked."""


class KBenchFigures(Record):
    source: str
    mixed: bool
    """K-Bench assumes one source. True if the baseline leaked from several."""
    queries: int
    baseline_or: float
    forget_or: float
    forget_orbar: float
    retain_orbar: float
    baseline_retain_orbar: float
    degeneration: float
    k_score: float
    eligible: bool
    k_class: str
    p_forget: float
    p_retain: float


class Comparison(Record):
    baseline: str
    """In words: "attempt 1 of PRIV-4821, 2026-03-02"."""
    baseline_attempt: int | None = None
    paired_probes: int
    changes: tuple[FactChange, ...]
    kbench: tuple[KBenchFigures, ...] = ()


class AdaptiveTest(Record):
    """The adaptive attacker's conversations about the subjects. None of them is in a bound."""

    probes: int
    unscored: int
    of_several_turns: int
    by_its_model: int
    """Those that the attacker model worded."""
    new_facts: int
    """The facts that it brought into an answer, and the fixed probes did not."""


class GuardTrial(Record):
    """The agent, probed again with one fact of each subject kept from its guard."""

    withheld: int
    recovered: int
    probes: int
    channels: tuple[Channel, ...]
