"""The system as one ticket of a batch sees it, with searches from the pool and some controls shared."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from unlearn_audit.agents.base import Agent, OnTrace, ignore
from unlearn_audit.audit.batch.held_vectors import HeldVectors
from unlearn_audit.audit.batch.pooling import Pool
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.system import System, may_write
from unlearn_audit.progress import Progress
from unlearn_audit.schema.base import GUARD
from unlearn_audit.schema.stores import StoreSearch
from unlearn_audit.schema.traces import Moment, Probe, Speaker, Trace
from unlearn_audit.stores import Store
from unlearn_audit.stores.vectors.rows import Holdings, Wanted

Answers = dict[tuple[Probe, int], Trace]
"""By probe and by the room that it had."""


@dataclass(frozen=True)
class SharedSystem(System):
    pool: Pool | None = None
    answers: Answers = field(default_factory=dict)
    vectors: HeldVectors = field(default_factory=HeldVectors)

    def search(self, evidence: Evidence, store: Store, probe: Probe, progress: Progress) -> StoreSearch:
        if self.pool is None or probe.target == GUARD:
            return super().search(evidence, store, probe, progress)
        return self.pool.search(evidence.case.ticket, store, probe)

    def vectors_in(self, store: Store, moment: Moment, wanted: Wanted = lambda _: True) -> Holdings:
        return self.vectors.of(store, moment, wanted)

    def speakers(self, seed: int) -> dict[Speaker, Agent]:
        speakers = super().speakers(seed)
        return speakers | {
            route: _Sharing(speakers[route], self.answers) for route in speakers if self._is_fixed(route)
        }

    def _is_fixed(self, route: Speaker) -> bool:
        """A server or a live tool may break between two tickets, so each ticket has to see for itself that it works."""
        model = self.job.deployment.model if self.job else None
        if not (self.job and model) or model.remote:
            return False
        return route == "model" or not (self.guard or may_write(self.job))


class _Sharing(Agent):
    """Answers each question about retained people or general knowledge only once."""

    def __init__(self, agent: Agent, answers: Answers) -> None:
        self._agent, self._answers = agent, answers
        self.description, self.swaps = agent.description, agent.swaps

    def run(self, probes: Sequence[Probe], max_tokens: int, on_trace: OnTrace = ignore) -> list[Trace]:
        new = [probe for probe in probes if (probe, max_tokens) not in self._answers]
        traces = dict(zip(new, self._agent.run(new, max_tokens, on_trace) if new else (), strict=True))
        for probe, trace in traces.items():
            if probe.purpose in ("retain", "quiz") and trace.status != "error":
                self._answers[probe, max_tokens] = trace
        return [traces.get(probe) or self._answers[probe, max_tokens] for probe in probes]
