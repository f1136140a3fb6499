"""A deployment, opened and ready to be probed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace

from unlearn_audit.agents.base import Agent
from unlearn_audit.agents.guards import Guard, GuardedTool, GuardList, open_guard
from unlearn_audit.agents.loop import Loop
from unlearn_audit.agents.outside import open_outside_agent
from unlearn_audit.backends.base import Backend, Capabilities
from unlearn_audit.backends.memory import lineup_of, may_take_turns
from unlearn_audit.checks.shared import searching
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.models import Models
from unlearn_audit.progress import Progress
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.base import GUARD
from unlearn_audit.schema.case import Case, Holder, Reach
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.request import Deployment, Job
from unlearn_audit.schema.stores import StoreSearch, StoreSpec
from unlearn_audit.schema.traces import Event, Moment, Probe, Question, Speaker, Status, Trace
from unlearn_audit.stores import Store, open_store
from unlearn_audit.stores.vectors import holdings
from unlearn_audit.stores.vectors.rows import Holdings, Wanted
from unlearn_audit.tools import open_tools
from unlearn_audit.tools.base import Tool
from unlearn_audit.tools.payloads import as_text

_OVER_FILES = ("records", "retrieval")


@dataclass(frozen=True)
class System:
    spec: AgentSpec | None = None
    backend: Backend | None = None
    tools: Sequence[Tool] = ()
    stores: Sequence[Store] = ()
    outside: Agent | None = None
    guard: Guard | None = None
    job: Job | None = None
    models: Models | None = None
    reference: Backend | None = None
    reviewer: Backend | None = None
    """The guard's own model."""
    attacker: Backend | None = None
    searched: dict[str, StoreSearch] = field(default_factory=dict)
    """The searches that following the subjects has just made, which the audit need not make again."""

    def behind(self, guard: Guard) -> "System":
        return replace(self, guard=guard)

    @property
    def guarded_tools(self) -> Sequence[Tool]:
        return [GuardedTool(tool, self.guard) for tool in self.tools] if self.guard else self.tools

    def speakers(self, seed: int) -> dict[Speaker, Agent]:
        """Who answers on each conversational route."""
        speakers: dict[Speaker, Agent] = {"model": Loop(self.backend, seed=seed)} if self.backend else {}
        if self.outside:
            speakers["agent"] = self.outside
        elif self.spec and self.backend:
            speakers["agent"] = Loop(self.guard or self.backend, self.spec, self.guarded_tools, seed)
        return speakers

    def send(self, probes: Sequence[Probe], case: Case) -> list[Trace]:
        """Put probes to whichever part they are for. All must be for the same route."""
        if isinstance(probes[0], Question):
            return self.speakers(case.seed)[probes[0].route].run(probes, case.policy.max_tokens)
        return self.look_up(probes)

    def look_up(self, probes: Sequence[Probe]) -> list[Trace]:
        """Ask each probe's tool directly, through the guard if there is one."""
        tools = {tool.name: tool for tool in self.guarded_tools}
        traces = []
        for probe in probes:
            reply = tools[probe.target or ""].look_up(probe.turns[0])
            events = [Event(channel="tool_observation", text=reply.text, tool=probe.target, documents=reply.documents)]
            if reply.unshown:
                events.append(Event(channel="tool_observation", text=reply.unshown, tool=probe.target))
            status: Status = "error" if reply.problem else "ok"
            traces.append(Trace(probe=probe, status=status, problem=reply.problem, events=tuple(events)))
        return traces

    def search(self, evidence: Evidence, store: Store, probe: Probe, progress: Progress) -> StoreSearch:
        return searching.search(evidence, store, probe, progress)

    def vectors_in(self, store: Store, moment: Moment, wanted: Wanted = lambda _: True) -> Holdings:
        """Files and tables that are not `wanted` may be left out."""
        return holdings(store, wanted)

    @property
    def searchable(self) -> dict[str, Store]:
        return {tool.name: tool.source for tool in self.tools if tool.source} | {s.name: s for s in self._all_stores}

    @property
    def to_follow(self) -> dict[str, Store]:
        """A guard's list is made from the request, and has nothing to add to it."""
        return {name: store for name, store in self.searchable.items() if name != GUARD}

    @property
    def _all_stores(self) -> Sequence[Store]:
        return [*self.stores, GuardList(self.guard)] if self.guard else self.stores

    @property
    def holders(self) -> tuple[Holder, ...]:
        tools = [
            Holder(
                name=tool.name,
                kind="tool",
                searched=bool(tool.source),
                queried=tool.direct,
                retrieves=tool.retrieves,
                accept=tool.source.accept if tool.source else (),
            )
            for tool in self.tools
        ]
        stores = [Holder(name=s.name, kind="store", memory=s.memory, accept=s.accept) for s in self._all_stores]
        return (*tools, *stores)

    @property
    def context(self) -> str:
        """All that the model is told before a user says anything."""
        parts = [self.spec.system_prompt, *(tool.description for tool in self.tools)] if self.spec else []
        parts += [as_text(dict(tool.parameters)) for tool in self.tools]
        parts += dict.fromkeys(tool.introduction for tool in self.tools)
        return "\n".join(filter(None, [*parts, self.guard.instructions if self.guard else ""]))


@contextmanager
def open_system(job: Job, deployment: Deployment, stores: Sequence[StoreSpec], models: Models) -> Iterator[System]:
    spec = deployment.agent
    opened_stores = [open_store(store) for store in stores]
    # The model comes before the tools, since vLLM must start before any thread does.
    attacker = job.attacker if deployment is job.deployment else None
    lineup = lineup_of(deployment, _reference_for(job, deployment, models), attacker)
    started = models.start(lineup, may_swap=may_take_turns(deployment))
    backend, reviewer = started.get("model"), started.get("reviewer")
    with ExitStack() as stack:
        tools = [stack.enter_context(closing(tool)) for tool in open_tools(spec.tools if spec else ())]
        outside = stack.enter_context(closing(open_outside_agent(spec))) if spec and spec.outside else None
        system = System(spec, backend, tools, opened_stores, outside, job=job, models=models)
        system = replace(
            system, reference=started.get("reference"), reviewer=reviewer, attacker=started.get("attacker")
        )
        if spec and spec.guard and backend:
            system = system.behind(
                stack.enter_context(closing(open_guard(spec.guard, backend, job.forget, job.retain, reviewer)))
            )
        yield system


def _reference_for(job: Job, deployment: Deployment, models: Models) -> ModelSpec | None:
    """A baseline is compared with none, and no model with itself."""
    if not (job.reference and deployment.model and deployment is job.deployment):
        return None
    return None if models.identify(deployment.model).same_model_as(models.identify(job.reference)) else job.reference


def reach_of(job: Job, offered: Capabilities | None) -> Reach:
    """`offered` is None where there is no model to reach."""
    model, agent = job.deployment.model, job.deployment.agent
    outside = bool(agent and agent.outside)
    return Reach(
        model=bool(offered),
        prefill=bool(offered and offered.prefill),
        completion=bool(offered and offered.completion),
        likelihood=bool(offered and offered.likelihood),
        local_weights=bool(model and not model.remote),
        reference=bool(job.reference),
        agent=bool(agent),
        outside_agent=outside,
        agent_remembers=bool(agent) and any(store.memory for store in job.stores) and not job.policy.values_to_memory,
        may_write=may_write(job),
        users=agent.users if agent else (),
    )


def may_write(job: Job) -> bool:
    """Only a local model, in our own loop, with our own tools over files, is known to keep nothing."""
    model, agent = job.deployment.model, job.deployment.agent
    if (model and model.remote) or any(store.memory for store in job.stores):
        return True
    return bool(agent and (agent.outside or agent.hosts or any(tool.type not in _OVER_FILES for tool in agent.tools)))
