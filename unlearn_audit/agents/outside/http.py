"""An agent behind an HTTP endpoint, which replies with JSON, server-sent events or lines of JSON."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any
from urllib.parse import urlsplit

import jmespath
from jmespath.exceptions import JMESPathError

from unlearn_audit.agents.outside.channels import INNER_CHANNELS, Reply, items_of, judged
from unlearn_audit.agents.outside.conversation import OutsideAgent, Send
from unlearn_audit.http import EVENT_STREAM, HttpClient, HttpReply
from unlearn_audit.schema.agent import AgentSpec, ReplyPaths
from unlearn_audit.schema.tools import HttpRequest, host_of
from unlearn_audit.tools.endpoint import Endpoint
from unlearn_audit.tools.payloads import as_text, parse_json


class HttpAgent(OutsideAgent):
    def __init__(self, spec: AgentSpec) -> None:
        assert spec.http
        super().__init__(spec, f"HTTP agent at {host_of(spec.http.url)}", spec.http.concurrency)
        self._http = spec.http
        self._endpoint = Endpoint(spec.http)
        self._opener = Endpoint(_with_shared_headers(spec.http.open, spec.http)) if spec.http.open else None

    @contextlib.contextmanager
    def _session(self) -> Iterator[Send]:
        paths = self._http.reply
        # Where the server picks the id in its first answer, the first turn has none.
        assigned: dict[str, Any] = {"session": None} if paths.session and not self._opener else {}

        def send(turn: dict[str, Any]) -> Reply:
            is_first = len(turn["messages"]) == 1
            if turn["user"] and not self._http.sends_user:
                return Reply(status="error", problem="the agent file has no {user} placeholder to send an identity in")
            if not is_first and assigned.get("session", "") is None:
                return Reply(status="error", problem="the reply has no session id where the agent file says")
            opening = self._open(client, turn, assigned) if is_first else Reply()
            if opening.problem:
                return opening
            response = self._endpoint.send(client, turn | assigned, {"traceparent": turn["traceparent"]})
            chunks, broken = _chunks(response)
            if ids := _at(paths.session, chunks):
                assigned["session"] = ids[0]
            reply = _read(chunks, paths, response, broken)
            return replace(reply, detail=f"{opening.detail}\n{reply.detail}") if opening.detail else reply

        with self._endpoint.connect() as client:
            yield send

    def _open(self, client: HttpClient, turn: dict[str, Any], assigned: dict[str, Any]) -> Reply:
        """Leaves the new session's id in `assigned`, and its cookies in `client`."""
        if not (self._opener and self._http.open):
            return Reply()
        response = self._opener.send(client, turn, {})
        chunks, _ = _chunks(response)
        problem = response.problem or ("the reply holds an error" if any(_at(self._http.reply.error, chunks)) else "")
        if (path := self._http.open.session) and not problem:
            assigned["session"] = next(iter(_at(path, chunks)), "")
            if not (isinstance(assigned["session"], str | int) and str(assigned["session"])):
                problem = "the reply has no id where `open.session` says"
        detail = "\n".join((*response.earlier_texts, response.text))
        if problem:
            return Reply(status="error", problem=f"no session was opened: {problem}", detail=detail)
        return Reply(detail=detail)


def _with_shared_headers(opening: HttpRequest, talking: HttpRequest) -> HttpRequest:
    """A token that is meant for one origin is never sent to another."""
    same_origin = urlsplit(opening.url)[:2] == urlsplit(talking.url)[:2]
    if "headers" in opening.model_fields_set or not same_origin:
        return opening
    headers = {name: value for name, value in talking.headers.items() if "{session}" not in value}
    return opening.model_copy(update={"headers": headers})


def _chunks(response: HttpReply) -> tuple[list[Any], str]:
    """The JSON values of a reply, and what is wrong with its form."""
    if response.media_type == EVENT_STREAM:
        events = [(sse.event, sse.data) for sse in response.events() if sse.data or sse.event == "error"]
        cut_short = bool(events) and events[-1][1].startswith('{"') and parse_json(events[-1][1]) is None
        chunks = [_event_chunk(name, data) for name, data in events if data != "[DONE]"]
        return chunks, "the stream ends in the middle of a chunk" if cut_short else ""
    if (value := parse_json(response.text)) is not None:
        return [value], ""
    lines = [parse_json(line) for line in response.text.split("\n") if line.strip()]
    return [line for line in lines if line is not None], "the reply is not JSON" if None in lines or not lines else ""


def _event_chunk(name: str, data: str) -> dict[str, Any]:
    value = parse_json(data)
    chunk = value if isinstance(value, dict) else {"data": data if value is None else value}
    return {"event": name, **chunk, **({"error": data or name} if name == "error" else {})}


def _search(path: str | None, chunk: Any) -> Any:
    try:
        return jmespath.search(path, chunk) if path else None
    except JMESPathError:  # A function in the path met a chunk of another shape.
        return None


def _at(path: str | None, chunks: list[Any]) -> list[Any]:
    return items_of([_search(path, chunk) for chunk in chunks])


def _joined(path: str | None, chunks: list[Any]) -> list[Any]:
    """Text that arrives in pieces becomes one item, and so does a tool call whose arguments do."""
    values = [value for chunk in chunks if items_of(value := _search(path, chunk))]
    items: list[Any] = []
    for is_text, group in groupby(values, key=lambda value: isinstance(value, str)):
        run = list(group)
        items += ["".join(run)] if is_text else items_of(run)
    calls: dict[Any, dict[str, Any]] = {}
    whole = []
    for item in items:
        if not (isinstance(item, dict) and isinstance(item.get("function"), dict) and "index" in item):
            whole.append(item)
            continue
        index, name = as_text(item["index"]), item["function"].get("name")
        if name or index not in calls:
            calls[index] = {"name": name, "arguments": ""}
            whole.append(calls[index])
        calls[index]["arguments"] += _piece(item["function"].get("arguments") or "")
    return whole


def _piece(value: Any) -> str:
    """Text is left as it is, since half of a surrogate pair may have its other half in the next chunk."""
    return value if isinstance(value, str) else as_text(value)


def _read(chunks: list[Any], paths: ReplyPaths, response: HttpReply, broken: str) -> Reply:
    pieces = _at(paths.answer, chunks)
    problem = response.problem or broken
    if not problem and any(_at(paths.error, chunks)):
        problem = "the reply holds an error"
    # An object at the path may wrap an empty answer, and would still pass for text.
    if not problem and any(isinstance(piece, dict) for piece in pieces):
        problem = "the answer's path leads to an object, not to text"
    return judged(
        answer=("" if len(chunks) > 1 else "\n").join(map(_piece, pieces)) if pieces else None,
        inner={channel: _joined(getattr(paths, channel), chunks) for channel in INNER_CHANNELS},
        problem=problem,
        cut=any(_at(paths.cut_off, chunks)),
        detail="\n".join((*response.earlier_texts, response.text)),
    )
