"""HTTP to a server or its replicas: bounded concurrency, back-off, and failing fast once all of them are dead."""

import json
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential, wait_random

from unlearn_audit.backends.engines.openai.access import key_header, proxy_of
from unlearn_audit.http import EVENT_STREAM, HttpClient, HttpReply
from unlearn_audit.schema.model import ModelSpec

_LONGEST_DETAIL = 1 << 16
_PATIENCE = 20.0
"""Seconds of retries for a server that has answered before, and so may only be restarting."""
_PATIENCE_UNSEEN = 1.5
_STRIKES = 3
"""Requests in a row that run out of retries before the rest fail at once. One alone may be the request's fault."""
_REST = 15.0
_BACK_OFF = wait_exponential(multiplier=0.2, max=10) + wait_random(0, 0.2)

Fault = Literal["request", "replica", "outage", "busy"]
"""`replica`: waiting will not help, though another replica might. `outage` and `busy` may pass."""
_FAULTS: dict[int, Fault] = {400: "request", 413: "request", 422: "request", 408: "outage", 429: "busy", 501: "replica"}


class ServerError(Exception):
    """`problem` is safe to print. `detail` is the server's own text, and is not."""

    def __init__(self, problem: str, detail: str = "", fault: Fault = "replica", retry_after: float = 0) -> None:
        super().__init__(problem)
        self.problem, self.detail, self.fault, self.retry_after = problem, detail[:_LONGEST_DETAIL], fault, retry_after


@dataclass(eq=False)
class _Replica:
    url: str
    slots: threading.Semaphore
    load: int = 0
    shunned_until: float = 0.0


class Servers:
    def __init__(self, spec: ModelSpec, urls: Sequence[str]) -> None:
        self._timeout = spec.timeout
        self._replicas = [_Replica(url, threading.Semaphore(spec.concurrency)) for url in urls]
        headers = {"Content-Type": "application/json"} | key_header(spec)
        connect_timeout = min(spec.timeout, 10)
        self._client = HttpClient(spec.timeout, connect_timeout=connect_timeout, headers=headers, proxy=proxy_of(spec))
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._has_answered = False
        self._strikes = 0
        self._dead_until, self._cause = 0.0, ""

    def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        """A reply that has `choices`, or ServerError."""
        if time.monotonic() < self._dead_until:
            raise ServerError(self._cause)
        content, started = json.dumps(body).encode(), time.monotonic()
        untried = list(self._replicas)

        def wait(state: RetryCallState) -> float:
            return 0 if untried else max(_failure(state).retry_after, _BACK_OFF(state))

        def stop(state: RetryCallState) -> bool:
            fault, waited = _failure(state).fault, time.monotonic() - started + state.upcoming_sleep
            patience = self._timeout if fault == "busy" else _PATIENCE if self._has_answered else _PATIENCE_UNSEEN
            hopeless = fault == "replica" or waited > min(patience, self._timeout)
            return self._closed.is_set() or (hopeless and not untried)

        retrying = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, ServerError) and error.fault != "request"),
            wait=wait,
            stop=stop,
            sleep=self._pause,
            reraise=True,
        )
        try:
            reply = retrying(self._attempt, path, content, untried)
        except ServerError as error:
            if error.fault in ("outage", "busy"):
                self._strike(error, time.monotonic() - started)
            raise
        self._has_answered, self._strikes, self._dead_until = True, 0, 0.0
        return reply

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _pause(self, seconds: float) -> None:
        self._closed.wait(seconds)

    def _strike(self, error: ServerError, cost: float) -> None:
        with self._lock:
            self._strikes += 1
            if self._strikes >= _STRIKES:
                self._dead_until, self._cause = time.monotonic() + max(_REST, 5 * cost), error.problem

    def _attempt(self, path: str, content: bytes, untried: list[_Replica]) -> dict[str, Any]:
        with self._lock:
            started = time.monotonic()
            replica = min(untried or self._replicas, key=lambda one: (one.shunned_until > started, one.load))
            replica.load += 1
        if replica in untried:
            untried.remove(replica)
        try:
            with replica.slots:
                base, mark, query = replica.url.partition("?")
                return self._send(base + path + mark + query, content)
        except ServerError as error:
            if error.fault in ("replica", "outage"):
                replica.shunned_until = time.monotonic() + max(_REST, 5 * (time.monotonic() - started))
            raise
        finally:
            with self._lock:
                replica.load -= 1

    def _send(self, url: str, content: bytes) -> dict[str, Any]:
        return _completion(self._client.send("POST", url, content=content))


def _fault(reply: HttpReply) -> Fault:
    status = reply.status or 0
    if status >= 300:
        return _FAULTS.get(status, "outage" if status >= 500 else "replica")
    return "replica" if reply.too_large else "outage"


def _completion(reply: HttpReply) -> dict[str, Any]:
    # JSON is UTF-8, whichever charset a gateway declares.
    text = reply.content.decode(errors="replace")
    if reply.problem:
        raise ServerError(reply.problem, text, _fault(reply), reply.retry_after)
    try:
        body = _join_stream(reply) if reply.media_type == EVENT_STREAM else json.loads(text)
        if isinstance(body["choices"][0], dict) and not body.get("error"):
            return dict(body)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    kind = "a web page" if text.lstrip().startswith("<") else "no completion"
    raise ServerError(f"HTTP {reply.status} with {kind}", text)


def _join_stream(reply: HttpReply) -> dict[str, Any]:
    """Some gateways stream whatever is asked. A value may be split between chunks, so they are joined first."""
    parts: dict[str, list[str]] = {}
    calls: dict[int, dict[str, str]] = {}
    finish, usage = "unfinished", None
    chunks = [json.loads(event.data) for event in reply.events() if event.data.startswith("{")]
    for chunk in chunks:
        usage = chunk.get("usage") or usage
        for choice in chunk["choices"]:
            finish = choice.get("finish_reason") or finish
            delta = choice.get("delta") or {"content": choice.get("text")}
            for key, value in delta.items():
                if isinstance(value, str):
                    parts.setdefault(key, []).append(value)
            for call in delta.get("tool_calls") or ():
                function = calls.setdefault(call.get("index", 0), {"name": "", "arguments": ""})
                for key in function:
                    function[key] += call["function"].get(key) or ""
    message = {key: "".join(values) for key, values in parts.items()}
    tool_calls = [{"function": function} for function in calls.values()]
    return {"choices": [{"message": {**message, "tool_calls": tool_calls}, "finish_reason": finish}], "usage": usage}


def _failure(state: RetryCallState) -> ServerError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, ServerError)
    return error
