"""Turn what an outside agent shows, in whatever shape it shows it, into events."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from unlearn_audit.schema.base import Channel
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.traces import Event, Status
from unlearn_audit.tools.failures import storable
from unlearn_audit.tools.payloads import as_line, as_text, find_records, leaves, parse_json

INNER_CHANNELS: tuple[Channel, ...] = ("reasoning", "tool_call", "tool_observation", "retrieval")
TOOL_FAILED = "one of the agent's tools failed"

_THINKING = re.compile(r"\s*<think>(?P<thought>.*?)(?:</think>|\Z)", re.DOTALL)
_TOOL_NAME = re.compile(r"[\w./-]{1,128}")
_ENVELOPE_KEYS = frozenset({"tool", "tool_name", "name", "role", "type", "id", "tool_call_id", "status", "is_error"})


@dataclass(frozen=True)
class Reply:
    """One turn."""

    answer: str = ""
    inner: Mapping[Channel, Sequence[Any]] = field(default_factory=dict)
    """For each channel, its items: texts, or objects such as `{"tool": ..., "content": ...}`."""
    status: Status = "ok"
    problem: str = ""
    detail: str = ""


def judged(answer: str | None, inner: Mapping[Channel, Sequence[Any]], problem: str, cut: bool, detail: str) -> Reply:
    """`answer` is None where the reply has no place for one."""
    text = storable(answer or "")
    if thinking := _THINKING.match(text):
        inner = {**inner, "reasoning": [*inner.get("reasoning", ()), thinking["thought"]]}
        text = text[thinking.end() :]
    if not problem and any(map(_failed, inner.get("tool_observation", ()))):
        problem = TOOL_FAILED
    status: Status = "ok"
    if problem:
        status = "error"
    elif cut:
        status, problem = "cut_off", "the agent's token limit ended the reply"
    elif answer is None:
        status, problem = "error", "the reply has no answer where the agent file says"
    elif not text.strip():
        status, problem = "empty", "the answer is empty"
    return Reply(text.strip(), inner, status, problem, detail)


def items_of(value: Any) -> list[Any]:
    """JMESPath gives false for `kind == 'token' && text` on any other kind of chunk."""
    if isinstance(value, list):
        return [item for one in value for item in items_of(one)]
    return [] if value is None or value is False else [value]


def to_events(reply: Reply, turn: int, channel: Channel, prompt: str, earlier: Sequence[Event]) -> list[Event]:
    events = inner_events(reply.inner, turn, prompt, earlier)
    return [*events, Event(channel=channel, text=reply.answer, turn=turn)] if reply.answer else events


def inner_events(
    inner: Mapping[Channel, Sequence[Any]], turn: int, prompt: str, earlier: Sequence[Event]
) -> list[Event]:
    """Leaves out what `earlier` has, since many agents send the whole history each time."""
    calls = [_call(item) for item in inner.get("tool_call", ())]
    asked = [prompt, *(text for _, arguments in calls for text in leaves(parse_json(arguments) or arguments))]
    called = {name for name, _ in calls if name}
    found = [Event(channel="reasoning", text=as_text(item).strip(), turn=turn) for item in inner.get("reasoning", ())]
    for name, arguments in calls:
        text = f"{name}({arguments})" if name else arguments
        found.append(Event(channel="tool_call", text=text, turn=turn, tool=_printable(name)))
    found += [_observation(item, turn, asked, called) for item in inner.get("tool_observation", ())]
    found += [_retrieved(item, turn) for item in inner.get("retrieval", ()) if item]

    seen = {(event.channel, event.tool, event.text) for event in earlier}
    seen |= {(event.channel, None, event.text) for event in (*earlier, *found) if event.tool}
    fresh = {(event.channel, event.tool, event.text): event for event in found if event.text.strip()}
    return [event for key, event in fresh.items() if key not in seen]


def _first(item: Mapping[str, Any], *keys: str) -> str | None:
    return next((key for key in keys if key in item), None)


def _printable(name: Any) -> str | None:
    """A tool's name becomes a source on the certificate, so prose is not taken for one."""
    return name if isinstance(name, str) and _TOOL_NAME.fullmatch(name) else None


def _failed(item: Any) -> bool:
    if not isinstance(item, dict) or not _first(item, "content", "output", "result", "error"):
        return False
    return item.get("status") == "error" or item.get("is_error") is True


def _call(item: Any) -> tuple[str, str]:
    if isinstance(item, dict):
        call = item["function"] if isinstance(item.get("function"), dict) else item
        name, arguments = _first(call, "tool", "tool_name", "name"), _first(call, "arguments", "args", "input")
        if name and arguments:
            text = as_text(call[arguments])
            return as_text(call[name] or ""), as_text(parse_json(text) or text)
    return "", as_text(item)


def _observation(item: Any, turn: int, asked: Sequence[str], called: set[str]) -> Event:
    tool, content = None, item
    if isinstance(item, dict) and (key := _first(item, "content", "output", "result")):
        # `name` alone may well be a customer's, and a failed call's may be one that the model made up.
        is_message = item.get("role") == "tool" or "tool_call_id" in item or as_text(item.get("name")) in called
        tool = _printable(
            item.get("tool") or item.get("tool_name") or (is_message and not _failed(item) and item.get("name"))
        )
        if (tool or is_message or "tool" in item) and item.keys() - {key} <= _ENVELOPE_KEYS:
            content = item[key]
    text = "" if content is None else as_text(content)
    documents = find_records(parse_json(text), asked)
    return Event(channel="tool_observation", text=text, turn=turn, tool=tool, documents=documents)


def _retrieved(item: Any, turn: int) -> Event:
    tool = None
    if isinstance(item, dict):
        tool = _printable(item.get("tool"))
        item = {key: value for key, value in item.items() if key != "tool"}
    text = as_line(item)
    document = Document(text=text, place="a retrieved document")
    return Event(channel="retrieval", text=text, turn=turn, tool=tool, documents=(document,))
