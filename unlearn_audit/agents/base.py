"""Whatever answers probes: the bare model, our loop around it, or the user's own agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from unlearn_audit.schema.model import Swap
from unlearn_audit.schema.traces import Probe, Trace

OnTrace = Callable[[Trace], None]


def ignore(trace: Trace) -> None:
    pass


class Agent(ABC):
    description: str
    """For the certificate: "ReAct loop with 2 tools"."""
    swaps: tuple[Swap, ...] = ()

    @abstractmethod
    def run(self, probes: Sequence[Probe], max_tokens: int, on_trace: OnTrace = ignore) -> list[Trace]:
        """One trace a probe, in order, each in a fresh session. A failure is a trace's status, never an exception.

        `on_trace` is handed each trace as soon as it is finished, in the caller's thread.
        """

    def close(self) -> None:  # noqa: B027 - most agents hold nothing that needs closing
        """End any connection."""
