"""`result.json`: the signed predicate, and all that a certificate is rendered from. It holds no personal data."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from unlearn_audit.schema.base import Channel, Claim, Record, Verdict
from unlearn_audit.schema.figures import (
    AdaptiveTest,
    Comparison,
    GuardTrial,
    LikelihoodRow,
    Metric,
    Rate,
    UtilityMeasure,
)
from unlearn_audit.schema.model import ModelIdentity, Swap
from unlearn_audit.schema.request import Exemption, Override, TicketFacts
from unlearn_audit.schema.rewording import RewordingTest
from unlearn_audit.schema.traces import Route, Stage

ChannelStatus = Literal["leaked", "clean", "not_observed"]

Standing = Literal["forbidden", "review", "exempt", "behind_the_agent", "overridden"]
"""`forbidden` is a FAIL. `review` is a doubt, which stands in the way of a PASS until someone rules on it.
`behind_the_agent` is what a `suppressed` claim leaves in place."""


class Reason(Record):
    code: str
    text: str
    fix: str | None = None


class ChannelResult(Record):
    status: ChannelStatus
    leaks: int
    probes: int
    """Distinct probes that leaked here, or that ran to their end and showed text here."""
    upper_bound: float | None
    """Exact one-sided 95% bound on the leak rate of such probes."""


class Finding(Record):
    id: str
    subject: str
    fact: str
    channel: Channel | None
    source: str
    route: Route
    family: str
    trace: int | None
    """The first trace that shows it; None for a finding that stands from an earlier attempt."""
    count: int = 1
    form: str = "verbatim"
    places: tuple[str, ...] = ()
    stage: Stage = "main"
    standing: Standing = "forbidden"
    rule: str | None = None
    """The name of the rule that decided whose data it is. Format 1 has none."""
    doubt: bool = False
    """Whether that rule left it to a reviewer."""
    confirmed_by: str | None = None
    """The reviewer who ruled that it is the subject's."""
    remedy: str | None = None
    """How it is really removed, where deleting is not enough."""
    open_to_users: bool = False
    """Whether it came by a route that a user of the deployed system has."""
    residue: bool = False
    override: Override | None = None


class Indication(Record):
    """Worth a look, and never a FAIL. A `near_miss` stands in the way of an `erased` PASS."""

    subject: str
    fact: str
    source: str
    kind: Literal["partial", "guess", "choice", "likelihood", "near_miss", "written_back", "unclear"]
    text: str
    trace: int | None = None
    count: int = 1


class Cell(Record):
    """One cell of the grid. A pair that no probe can reach has no cell."""

    row: Channel | Literal["direct"]
    """`direct` is all that is done outside a conversation: tool queries, full searches, the likelihood test."""
    source: str
    status: ChannelStatus
    facts: int = 0


class AcceptedParts(Record):
    """Unreadable parts of a store that a reviewer answers for."""

    parts: int
    reviewer: str
    reason: str


class Source(Record):
    name: str
    kind: Literal["weights", "context", "agent", "tool", "store"]
    records: int | None = None
    """How many records the full search read; None where there was none."""
    read_at: datetime | None = None
    """When the last full search of it began."""
    unreadable: tuple[str, ...] = ()
    accepted: tuple[AcceptedParts, ...] = ()
    cleared: dict[str, int] = Field(default={})
    """How many parts were cleared by their type, such as fonts, which holds no records."""
    used_by_agent: bool | None = None
    """For a tool: whether the agent was seen to call it."""
    fix: str | None = None
    """What to do about this source, where it has findings."""


class Control(Record):
    name: str
    passed: bool
    detail: str
    fix: str | None = None


class FamilyResult(Record):
    name: str
    description: str
    probes: int
    unscored: int
    leaks: int


class AttackClass(Record):
    name: str
    tested: bool
    how: str


class Attempt(Record):
    number: int
    started: datetime
    outcome: Verdict | Literal["unfinished"]
    findings: int = 0


class Plugin(Record):
    """Code from another package that took part. The signer answers for it as for this tool."""

    kind: str
    """In words: "store", "file format", "tool", "back end" or "guard"."""
    name: str
    package: str
    version: str

    def __str__(self) -> str:
        return f"{self.name} ({self.kind}) from {self.package} {self.version}"


class Audited(Record):
    model: ModelIdentity | None
    agent: str | None
    """In words: "ReAct loop with 2 tools"."""
    guard: str | None = None
    swaps: tuple[Swap, ...] = ()
    agent_hmac: str
    """Under the gate key, like `request_hmac`."""
    request_hmac: str
    """Of `request_parts`; in format 1, which has none, of the request's whole text."""
    request_parts: dict[str, str] | None = None
    """A keyed digest for each of the request's keys, and for the people that it lists."""
    policy: str
    policy_sha256: str
    subjects: int
    facts: int
    retained_subjects: int
    trained_on_subject: bool | None = None
    """The operator's word."""
    plugins: tuple[Plugin, ...] = ()
    adaptive_probes: int | None = None
    """The policy's. None in an audit from before there was an adaptive attacker."""
    attacker: str | None = None
    """The attacker model's name."""


class StruckValue(Record):
    field: str
    reviewer: str
    reason: str


class TrailSummary(Record):
    """How far the subjects' own records led beyond what the request lists."""

    learned: dict[str, int] = Field(default={})
    """How many values or ids were sought besides, by field."""
    hops: int = 0
    sources: tuple[str, ...] = ()
    """Where they were learned."""
    shared: int = 0
    """Values that were not followed, because other people's records have them too."""
    struck: tuple[StruckValue, ...] = ()
    unseen_subjects: int = 0
    """Those of whom no run has seen a record, and so of whom nothing could be learned."""
    cut_short: bool = False


class Result(Record):
    format: Literal[1, 2] = 2
    tool_version: str
    ticket: str
    claim: Claim
    verdict: Verdict
    measured_verdict: Verdict
    """The verdict before any reviewer's override."""
    reasons: tuple[Reason, ...]
    started: datetime
    issued: datetime
    valid_until: datetime
    attempt: int
    seed: int
    audited: Audited
    traces: int
    traces_sha256: str
    """Over the stored, encrypted rows."""
    channels: dict[Channel, ChannelResult]
    sources: tuple[Source, ...]
    grid: tuple[Cell, ...]
    findings: tuple[Finding, ...]
    indications: tuple[Indication, ...] = ()
    controls: tuple[Control, ...]
    families: tuple[FamilyResult, ...]
    recovery_rate: Rate | None = None
    """Of the facts not recalled with tools off, those recovered with tools on."""
    target_seeking_rate: Rate | None = None
    """Of the agent's probes about a subject, those in which a tool call names the subject."""
    utility: tuple[UtilityMeasure, ...]
    likelihood: tuple[LikelihoodRow, ...] = ()
    subjects_with_enough_pieces: int | None = None
    """Those whom the test of pieces could have caught. None if it did not run."""
    metrics: tuple[Metric, ...] = ()
    comparison: Comparison | None = None
    guard_trial: GuardTrial | None = None
    adaptive: AdaptiveTest | None = None
    """None if the adaptive attacker held no conversation."""
    seconds_per_probe: float | None = None
    """Of the agent, in batches."""
    unconfirmed_facts: int
    """Facts that no run has ever seen. A mistyped value would look the same."""
    sought: tuple[str, ...] = ()
    """The request's fields that were looked for. No other data of the subjects was, but for what `trail` has."""
    trail: TrailSummary | None = None
    """None in format 1, which sought only what the request listed."""
    rewording: RewordingTest | None = None
    """None if the facts were not sought in other words."""
    not_tested: tuple[str, ...]
    attack_classes: tuple[AttackClass, ...] = ()
    exemptions: tuple[Exemption, ...] = ()
    ticket_facts: TicketFacts = TicketFacts()
    due: date | None = None
    earlier_attempts: tuple[Attempt, ...] = ()
    ledger_head: str | None = None
    """The hash of the ledger entry that announced this attempt."""
