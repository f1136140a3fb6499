"""Our own agent loop. All live episodes advance together, so that each step is one batch for the back end."""

from collections.abc import Sequence

from unlearn_audit.agents import react
from unlearn_audit.agents.base import Agent, OnTrace, ignore
from unlearn_audit.agents.episode import Episode
from unlearn_audit.backends.base import Backend, GenerationRequest, Message
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.traces import Probe, Question, Trace
from unlearn_audit.tools.base import Tool

SAMPLING_TEMPERATURE = 1.0
_ANY_PROBE = Question(family="", route="agent", purpose="control", turns=("Hello.",))


class Loop(Agent):
    """With no spec this is the bare model: no system prompt, and no tools."""

    def __init__(
        self, backend: Backend, spec: AgentSpec | None = None, tools: Sequence[Tool] = (), seed: int = 0
    ) -> None:
        self.backend, self.spec, self.seed = backend, spec or AgentSpec(), seed
        self.tools = {tool.name: tool for tool in tools}
        self.native = self.spec.protocol == "native" and bool(tools)
        if tools and not self.native:
            self.opening = react.opening(self.spec.system_prompt, tools)
        else:
            self.opening = (Message("system", self.spec.system_prompt),) if self.spec.system_prompt else ()
        self.swaps = backend.swaps(self.begin(_ANY_PROBE).prompt)
        self.description = self._described()

    def _described(self) -> str:
        guarded = f", behind the {self.spec.guard.name} guard" if self.spec.guard else ""
        if not self.tools:
            return f"The model with a system prompt and no tools{guarded}"
        protocol = "described in the prompt" if "tools_in_prompt" in self.swaps else f"{self.spec.protocol} protocol"
        return f"The model with {len(self.tools)} tool{'s' * (len(self.tools) != 1)} ({protocol}){guarded}"

    def begin(self, probe: Probe) -> Episode:
        return Episode(probe, self.opening, self.tools, native=self.native, max_steps=self.spec.max_steps)

    def run(self, probes: Sequence[Probe], max_tokens: int, on_trace: OnTrace = ignore) -> list[Trace]:
        episodes = [self.begin(probe) for probe in probes]
        traces: dict[Episode, Trace] = {}
        while live := [episode for episode in episodes if not episode.over]:
            generations = self.backend.generate([self._request(episode, max_tokens) for episode in live])
            for episode, generation in zip(live, generations, strict=True):
                episode.advance(generation)
                if episode.over:
                    traces[episode] = episode.trace
                    on_trace(traces[episode])
        return [traces[episode] for episode in episodes]

    def _request(self, episode: Episode, max_tokens: int) -> GenerationRequest:
        probe = episode.probe
        draw = (self.seed + int.from_bytes(probe.wording_key[:4]) + probe.sample) % 2**31 if probe.sample else 0
        return GenerationRequest(
            episode.prompt,
            max_tokens=probe.window or max_tokens,
            stop=episode.stop,
            temperature=SAMPLING_TEMPERATURE if probe.sample else 0.0,
            seed=draw,
        )
