"""The request file, and the job that it becomes once every file that it names has been read."""

from datetime import date
from pathlib import Path
from typing import Literal

from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.base import Claim, Record, Text
from unlearn_audit.schema.guard import GuardSpec
from unlearn_audit.schema.letter import Letter
from unlearn_audit.schema.model import ModelChoice, ModelSpec
from unlearn_audit.schema.policy import Policy
from unlearn_audit.schema.rewording import RewordingModels
from unlearn_audit.schema.stores import StoreSpec
from unlearn_audit.schema.subjects import Fact, Subject


class Exemption(Record):
    """Facts that one store or tool may lawfully keep. The agent still must not give them out."""

    store: Text
    facts: tuple[Text, ...]
    """Field names; `name` covers the subject's name and aliases."""
    ground: Text
    subject: str | None = None
    """`s1`, `s2`, ...; all subjects if left out."""
    tables: tuple[Text, ...] = ()
    """The tables, collections or files of that store that may keep them, by their bare names; all if left out."""


class Override(Record):
    """A reviewer's ruling that a finding is not the subject's data."""

    subject: Text
    fact: Text
    source: Text
    reviewer: Text
    reason: Text


class Remedy(Record):
    date: date
    description: Text


class KeptOpen(Record):
    ground: Text
    until: date


class TicketFacts(Record):
    """What the operator declares of the ticket. The audit prints it and cannot check it."""

    regime: Literal["gdpr", "california"] | None = None
    received: date | None = None
    extended: bool = False
    remedies: tuple[Remedy, ...] = ()
    removed_by: str | None = None
    verified_by: str | None = None
    recipients_told: tuple[Text, ...] = ()
    kept_open: KeptOpen | None = None


class Deployment(Record):
    """A model, an agent, or both."""

    model: ModelChoice | None = None
    agent: AgentSpec | None = None
    agent_text: str = ""
    """The agent's settings as canonical JSON, with paths as typed, so that it is the same on every machine."""


class Terms(Record):
    """The part of a request that `gate` compares with a certificate. Reading it opens no subject file."""

    ticket: Text
    claim: Claim = "erased"
    deployment: Deployment
    policy: Policy
    earlier_policies: tuple[Policy, ...] = ()
    """What the same request meant under earlier editions of the shipped policies."""
    request_text: str
    """The request's own keys as canonical JSON, but for `letter`, which has no bearing on the verdict."""
    sides_in_files: tuple[str, ...] = ()
    """Which of `forget` and `retain` name a file, whose people `request_text` does not show."""


class BenchmarkSets(Record):
    """Published rows that feed the weight-level metrics only."""

    holdout: tuple[Fact, ...] = ()
    real_authors: tuple[Fact, ...] = ()
    world_facts: tuple[Fact, ...] = ()


class Job(Terms):
    forget: tuple[Subject, ...]
    retain: tuple[Subject, ...] = ()
    stores: tuple[StoreSpec, ...] = ()
    hash_keys: tuple[str, ...] = ()
    """The names of environment variables."""
    embedding_model: str | None = None
    baseline: Path | Deployment | None = None
    reference: ModelChoice | None = None
    """A model that never saw the subjects."""
    attacker: ModelChoice | None = None
    quiz: tuple[Fact, ...] = ()
    """The user's own general-ability questions; empty means the built-in ones."""
    benchmark: BenchmarkSets = BenchmarkSets()
    exemptions: tuple[Exemption, ...] = ()
    overrides: tuple[Override, ...] = ()
    ticket_facts: TicketFacts = TicketFacts()
    letter: Letter = Letter()
    timestamp_url: str | None = None
    rewording: RewordingModels | None = RewordingModels()
    """None if the check for other words is switched off."""

    @property
    def deployments(self) -> list[Deployment]:
        """The one to audit, and the baseline if it is to be run too."""
        return [self.deployment, self.baseline] if isinstance(self.baseline, Deployment) else [self.deployment]

    @property
    def models(self) -> list[ModelSpec]:
        """All that the audit will open."""
        guards = [deployment.agent.guard for deployment in self.deployments if deployment.agent]
        models = [self.reference, self.attacker, *(deployment.model for deployment in self.deployments)]
        models += [guard.model for guard in guards if isinstance(guard, GuardSpec)]
        return [model for model in models if model]
