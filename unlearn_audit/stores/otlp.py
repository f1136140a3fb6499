"""Reads spans from OTLP JSON, as the OpenTelemetry Collector's file exporter and OTLP/HTTP write it."""

import base64
import gzip
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ijson

from unlearn_audit.errors import InputError
from unlearn_audit.schema.stores import Unreadable
from unlearn_audit.stores.files import walk
from unlearn_audit.stores.places import CannotRead

_DAMAGE = (ijson.JSONError, OSError, EOFError, ValueError, TypeError, LookupError, AttributeError, RecursionError)


@dataclass(frozen=True, repr=False)
class Event:
    name: str
    attributes: Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class Span:
    """Holds personal data: never print or log one. A log record is a span with one event, and `is_log` set."""

    trace_id: str
    """Lower-case hex, like `span_id` and `parent_id`."""
    span_id: str
    name: str
    start: int
    """Nanoseconds since 1970."""
    attributes: Mapping[str, Any]
    """By dotted key, with the resource's beneath the span's own. Values are plain strings, numbers, lists and dicts."""
    events: tuple[Event, ...] = ()
    parent_id: str = ""
    status_message: str = ""
    failed: bool = False
    dropped: bool = False
    """Whether the SDK's limits dropped attributes or events."""
    is_log: bool = False


def _value(tagged: Mapping[str, Any] | None) -> Any:
    if not tagged:
        return None
    kind, value = next(iter(tagged.items()))
    if kind == "arrayValue":
        return [_value(item) for item in value.get("values", ())]
    if kind == "kvlistValue":
        return _attributes(value, "values")
    convert: Any = {"intValue": int, "doubleValue": float, "bytesValue": base64.b64decode}.get(kind)
    return convert(value) if convert else value


def _attributes(holder: Mapping[str, Any], key: str = "attributes") -> dict[str, Any]:
    return {pair["key"]: _value(pair.get("value")) for pair in holder.get(key) or ()}


def _hex(identifier: str) -> str:
    """OTLP asks for hex, and protobuf's own JSON encoder writes base64."""
    return identifier.lower() if re.fullmatch(r"[0-9a-fA-F]*", identifier) else base64.b64decode(identifier).hex()


def _span(raw: Mapping[str, Any], resource: Mapping[str, Any]) -> Span:
    events, status = raw.get("events") or (), raw.get("status") or {}
    counts = [raw.get("droppedEventsCount"), *(part.get("droppedAttributesCount") for part in (raw, *events))]
    return Span(
        trace_id=_hex(raw.get("traceId", "")),
        span_id=_hex(raw.get("spanId", "")),
        name=raw.get("name", ""),
        start=int(raw.get("startTimeUnixNano", 0)),
        attributes={**resource, **_attributes(raw)},
        events=tuple(Event(event.get("name", ""), _attributes(event)) for event in events),
        parent_id=_hex(raw.get("parentSpanId", "")),
        status_message=status.get("message", ""),
        failed=status.get("code") in (2, "STATUS_CODE_ERROR"),
        dropped=any(counts),
    )


def _log(raw: Mapping[str, Any], resource: Mapping[str, Any]) -> Span:
    attributes = _attributes(raw)
    name = raw.get("eventName") or attributes.get("event.name", "")
    return Span(
        trace_id=_hex(raw.get("traceId", "")),
        span_id=_hex(raw.get("spanId", "")),
        name=name,
        start=int(raw.get("timeUnixNano", 0)),
        attributes=resource,
        events=(Event(name, {**attributes, "body": _value(raw.get("body"))}),),
        is_log=True,
    )


def _spans(export: Mapping[str, Any], logs: bool) -> Iterator[Span]:
    if export and not export.keys() & {"resourceSpans", "batches", "resourceLogs", "resourceMetrics"}:
        raise CannotRead("it is JSON, and not OTLP")
    for group in export.get("resourceSpans") or export.get("batches") or ():
        resource = _attributes(group.get("resource") or {})
        for scope in group.get("scopeSpans") or group.get("instrumentationLibrarySpans") or ():
            yield from (_span(raw, resource) for raw in scope.get("spans", ()))
    for group in export.get("resourceLogs", ()) if logs else ():
        resource = _attributes(group.get("resource") or {})
        for scope in group.get("scopeLogs", ()):
            yield from (_log(raw, resource) for raw in scope.get("logRecords", ()))


def spans_in_file(path: Path, *, logs: bool = False) -> Iterator[Span]:
    """One export request is in memory at a time. Raises CannotRead after the spans that come before any damage."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            if not stream.peek(1):
                return
            for export in ijson.items(stream, "", multiple_values=True):
                yield from _spans(export, logs)
    except _DAMAGE as error:
        raise CannotRead(f"it is not OTLP JSON, or is cut short ({type(error).__name__})") from None


def read_spans(path: Path, *, logs: bool = False) -> Iterator[Span]:
    """The spans of a JSON or JSON Lines file, or of all files in a folder. Raises InputError at the first damage."""
    for found, where in walk(path):
        try:
            if isinstance(found, Unreadable):
                raise CannotRead(found.reason)
            if found:
                yield from spans_in_file(found, logs=logs)
        except CannotRead as error:
            fix = "Name a file or folder of OTLP JSON, such as the Collector's `file` exporter writes."
            raise InputError(f"The traces cannot be read: {error}.", fix=fix, file=path, place=where.place) from None
