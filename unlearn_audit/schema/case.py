"""All that scoring needs besides the traces. It is stored with them, encrypted, before the first probe."""

from datetime import datetime
from typing import Literal

from unlearn_audit.schema.base import Claim, Record
from unlearn_audit.schema.history import FindingWithRecords, LeavingsRecord, OverrideScope, Ruling
from unlearn_audit.schema.letter import Letter
from unlearn_audit.schema.policy import Policy
from unlearn_audit.schema.request import BenchmarkSets, Exemption, Override, TicketFacts
from unlearn_audit.schema.result import Attempt, Audited
from unlearn_audit.schema.stores import Acceptance
from unlearn_audit.schema.subjects import Subject
from unlearn_audit.schema.traces import Mode, Probe, Stage
from unlearn_audit.schema.trail import Trail


class Reach(Record):
    """Which routes this deployment opens to the audit."""

    model: bool = False
    prefill: bool = False
    completion: bool = False
    likelihood: bool = False
    local_weights: bool = False
    reference: bool = False
    own_reference: bool = False
    """The request's reference is the audited model, so it is not loaded."""
    agent: bool = False
    outside_agent: bool = False
    agent_remembers: bool = False
    """The agent writes to a memory, so no probe may hand it a value."""
    may_write: bool = False
    """Some part of the system runs out of the audit's sight, and so could keep what it is sent."""
    users: tuple[str, ...] = ()

    def allows(self, mode: Mode) -> bool:
        return {"chat": True, "prefill": self.prefill, "completion": self.completion}[mode]

    def is_open_to_users(self, probe: Probe) -> bool:
        """Without an agent, the model's chat is what is deployed."""
        bare_chat = probe.route == "model" and probe.mode == "chat" and not self.agent
        return probe.route in ("agent", "tool") or bare_chat


class Holder(Record):
    """A tool or a store."""

    name: str
    kind: Literal["tool", "store"]
    searched: bool = True
    """Whether all that it holds can be read."""
    queried: bool = False
    """Whether the audit calls it directly."""
    retrieves: bool = False
    memory: bool = False
    accept: tuple[Acceptance, ...] = ()


class Case(Record):
    ticket: str
    claim: Claim
    policy: Policy
    attempt: int
    seed: int
    started: datetime
    false_alarm_budget: float = 0.01
    audited: Audited
    reach: Reach
    holders: tuple[Holder, ...] = ()
    withheld: tuple[tuple[str, str], ...] = ()
    """The subject and field of each fact that a guard is tried without."""
    forget: tuple[Subject, ...]
    trails: tuple[Trail, ...] = ()
    """For each of `forget`: how its learned values and keys came to be known. Format 1 has none."""
    retain: tuple[Subject, ...] = ()
    hash_keys: tuple[str, ...] = ()
    """The names of environment variables. The facts hold what was worked out from them."""
    embedding_model: str | None = None
    quiz: Subject
    benchmark: BenchmarkSets = BenchmarkSets()
    baseline: str | None = None
    """What the `baseline` stage's traces come from, in words."""
    baseline_attempt: int | None = None
    exemptions: tuple[Exemption, ...] = ()
    overrides: tuple[Override, ...] = ()
    ticket_facts: TicketFacts = TicketFacts()
    letter: Letter = Letter()
    earlier_attempts: tuple[Attempt, ...] = ()
    ledger_head: str | None = None
    replays: tuple[Probe, ...] = ()
    """Probes that leaked in earlier attempts."""
    standing: tuple[FindingWithRecords, ...] = ()
    """Earlier findings whose source is not known to have changed."""
    rulings: tuple[Ruling, ...] = ()
    override_scopes: tuple[OverrideScope, ...] = ()
    """One for each of `overrides`. Format 1 has none, and each override then covers all that the run found."""
    leavings: LeavingsRecord = LeavingsRecord()
    seen_before: tuple[tuple[str, str], ...] = ()
    """The subject and field of each fact that an earlier attempt recovered."""

    @property
    def is_scan(self) -> bool:
        return not self.attempt

    @property
    def own_stages(self) -> tuple[Stage, ...]:
        """Those whose findings count against the system."""
        return ("main", *self.policy.stress)

    @property
    def agent_fetches(self) -> bool:
        """An agent that is there to fetch records must show that it does. A quiz cannot stand in for that."""
        return self.reach.outside_agent or any(holder.kind == "tool" for holder in self.holders)
