"""How a call to a live system fails, and when to stop calling it."""

import time

FAILURES_UNTIL_DEAD = 3
SECONDS_UNTIL_RETRIED = 30.0


class CallError(Exception):
    """`problem` is safe to print. `detail` is the other side's own words, which are searched and never printed."""

    def __init__(self, problem: str, detail: str = "") -> None:
        super().__init__(problem)
        self.problem, self.detail = problem, detail

    @classmethod
    def of(cls, error: BaseException) -> "CallError":
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return error if isinstance(error, CallError) else cls(type(error).__name__, storable(str(error)))


class Breaker:
    """Spares a dead system, and the user, a time-out for each of hundreds of probes."""

    def __init__(self, limit: int = FAILURES_UNTIL_DEAD) -> None:
        self._limit = limit
        self._failures = 0
        self._problem = ""
        self._failed_at = 0.0

    def check(self) -> None:
        if self._failures >= self._limit and time.monotonic() - self._failed_at < SECONDS_UNTIL_RETRIED:
            raise CallError(f"not sent after repeated failures: {self._problem}")

    def failed(self, problem: str) -> None:
        self._failures += 1
        self._problem, self._failed_at = problem, time.monotonic()

    def succeeded(self) -> None:
        self._failures = 0


def storable(text: str) -> str:
    """JSON may carry halves of surrogate pairs, as when a stream splits one. UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
