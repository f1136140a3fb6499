"""The part of a Python agent that runs in the worker process, beside the user's code."""

import contextlib
import inspect
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any

from unlearn_audit.tools.failures import CallError
from unlearn_audit.tools.worker import settled


class CallableHost:
    """Calls `agent(prompt)`, adding whichever of the turn's other values it has a parameter for."""

    def __init__(self, agent: Callable[..., Any]) -> None:
        self._agent = agent
        self._parameters = list(inspect.signature(agent).parameters.values())

    def reply(self, turn: dict[str, Any]) -> Any:
        first, *others = self._parameters
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in others)
        wanted = turn.keys() - {"prompt", first.name} if takes_all else turn.keys() & {other.name for other in others}
        if turn["user"] and "user" not in wanted:
            raise CallError("the agent has no `user` parameter to take an identity")
        with traced(turn["traceparent"]):
            message = turn["messages" if first.name == "messages" else "prompt"]
            result = settled(self._agent(message, **{name: turn[name] for name in wanted}))
            if isinstance(result, Iterator | AsyncIterator):
                return settled(_streamed(result))
        # Only our own hosts may word a problem, which is printed.
        return {**result, "problem": None} if isinstance(result, Mapping) and "problem" in result else result

    def end_session(self) -> None:
        """A callable keeps its own sessions."""


async def _streamed(pieces: Iterator[str] | AsyncIterator[str]) -> dict[str, Any]:
    seen: list[str] = []
    try:
        if isinstance(pieces, Iterator):
            seen.extend(pieces)
        else:
            async for piece in pieces:
                seen.append(piece)
    except Exception as error:
        return {"answer": "".join(seen), **failure(error)}
    return {"answer": "".join(seen)}


def failure(error: Exception) -> dict[str, str]:
    """To go beside what the agent showed before it broke, which can leak too."""
    failed = CallError.of(error)
    return {"error": failed.detail or failed.problem, "problem": failed.problem}


@contextlib.contextmanager
def traced(traceparent: str) -> Iterator[None]:
    """If the user's code records spans, make them children of the probe's, and export them before returning."""
    try:
        from opentelemetry import context, trace
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
    except ImportError:
        yield
        return
    token = context.attach(TraceContextTextMapPropagator().extract({"traceparent": traceparent}))
    try:
        yield
    finally:
        context.detach(token)
        if flush := getattr(trace.get_tracer_provider(), "force_flush", None):
            flush()
