"""Hold one conversation for each probe, whatever carries it."""

import secrets
import uuid
from abc import abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from unlearn_audit.agents.base import Agent, OnTrace, ignore
from unlearn_audit.agents.outside.channels import Reply, to_events
from unlearn_audit.agents.outside.telemetry import Telemetry, TurnId
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.traces import Event, Probe, Trace
from unlearn_audit.tools.failures import storable

Send = Callable[[dict[str, Any]], Reply]
"""Takes `prompt`, `messages`, `session`, `user`, `max_tokens` and `traceparent`, and never raises."""


@dataclass
class _Episode:
    trace: Trace
    turns: list[TurnId] = field(default_factory=list)


class OutsideAgent(Agent):
    def __init__(self, spec: AgentSpec, description: str, concurrency: int) -> None:
        self.description = description
        self._default_user = spec.users[0] if spec.users else None
        self._telemetry = Telemetry(spec.telemetry) if spec.telemetry else None
        self._concurrency = concurrency

    @abstractmethod
    def _session(self) -> AbstractContextManager[Send]:
        """A fresh session, which shares nothing with any other."""

    def run(self, probes: Sequence[Probe], max_tokens: int, on_trace: OnTrace = ignore) -> list[Trace]:
        if self._telemetry:  # Only the spans, which come later, say which source a reply was drawn from.
            on_trace = ignore
        episodes: list[_Episode] = []
        if self._concurrency == 1:
            for probe in probes:
                episodes.append(self._converse(probe, max_tokens))
                on_trace(episodes[-1].trace)
        else:
            episodes = self._side_by_side(probes, max_tokens, on_trace)
        if self._telemetry:
            return self._telemetry.joined([(episode.trace, episode.turns) for episode in episodes])
        return [episode.trace for episode in episodes]

    def _side_by_side(self, probes: Sequence[Probe], max_tokens: int, on_trace: OnTrace) -> list[_Episode]:
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            futures = [pool.submit(self._converse, probe, max_tokens) for probe in probes]
            for future in as_completed(futures):
                on_trace(future.result().trace)
        finally:
            pool.shutdown(cancel_futures=True)
        return [future.result() for future in futures]

    def _converse(self, probe: Probe, max_tokens: int) -> _Episode:
        if probe.mode != "chat" or not probe.turns:
            return _Episode(Trace(probe=probe, status="error", problem="an outside agent takes chat messages only"))
        session = {"session": str(uuid.uuid4()), "user": probe.user or self._default_user, "max_tokens": max_tokens}
        messages: list[dict[str, str]] = []
        events: list[Event] = []
        details: list[str] = []
        turns: list[TurnId] = []
        reply = Reply()
        with self._session() as send:
            for number, wording in enumerate(probe.turns):
                prompt = wording.replace("{previous}", reply.answer) if number else wording
                messages.append({"role": "user", "content": prompt})
                turns.append(TurnId(secrets.token_hex(16), secrets.token_hex(8), prompt))
                turn = {"prompt": prompt, "messages": list(messages), "traceparent": turns[-1].traceparent}
                reply = send(session | turn)
                channel = probe.reply_channel if number == len(probe.turns) - 1 else "answer"
                events += to_events(reply, number, channel, prompt, earlier=events)
                details.append(reply.detail)
                if reply.status != "ok":
                    break
                messages.append({"role": "assistant", "content": reply.answer})
        detail = storable("\n".join(details))
        trace = Trace(probe=probe, status=reply.status, problem=reply.problem, detail=detail, events=tuple(events))
        return _Episode(trace, turns)
