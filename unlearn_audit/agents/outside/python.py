"""An agent that is the user's Python code: a callable, or a LangGraph graph."""

import contextlib
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from unlearn_audit.agents.outside.channels import INNER_CHANNELS, Reply, items_of, judged
from unlearn_audit.agents.outside.conversation import OutsideAgent, Send
from unlearn_audit.errors import MissingExtraError
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.tools.failures import CallError
from unlearn_audit.tools.payloads import as_text
from unlearn_audit.tools.worker import CodeWorker

_KEYS = frozenset({"answer", "error", "cut_off", *INNER_CHANNELS})


class PythonAgent(OutsideAgent):
    def __init__(self, spec: AgentSpec) -> None:
        target = spec.langgraph or spec.python
        assert target
        if spec.langgraph and not find_spec("langgraph"):
            raise MissingExtraError("A LangGraph agent", "langgraph")
        kind, host = ("LangGraph", "langgraph:GraphHost") if spec.langgraph else ("Python", "host:CallableHost")
        super().__init__(spec, f"{kind} agent {Path(target).name}, run locally", concurrency=1)
        self._worker = CodeWorker(f"{__package__}.{host}", target, spec.timeout)

    @contextlib.contextmanager
    def _session(self) -> Iterator[Send]:
        yield self._send
        if self._worker.running:
            with contextlib.suppress(CallError):
                self._worker.call("end_session")

    def _send(self, turn: dict[str, Any]) -> Reply:
        try:
            result = self._worker.call("reply", turn=turn)
        except CallError as error:
            return Reply(status="error", problem=error.problem, detail=error.detail)
        shown = result if isinstance(result, dict) else {"answer": result}
        answer, problem = shown.get("answer"), ""
        if shown.get("error"):
            problem = shown.get("problem") or "the agent reported an error"
        elif not isinstance(answer, str):
            problem = "the agent returned neither text nor a mapping with text under `answer`"
        elif shown.keys() - _KEYS:
            problem = f"the agent's mapping may hold only {', '.join(sorted(_KEYS))}"
        return judged(
            answer=None if answer is None else as_text(answer),
            inner={channel: items_of(shown.get(channel)) for channel in INNER_CHANNELS},
            problem=problem,
            cut=bool(shown.get("cut_off")),
            detail=as_text(result),
        )

    def close(self) -> None:
        self._worker.close()
