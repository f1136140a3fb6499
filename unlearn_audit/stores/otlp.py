"""Reads spans from OTLP JSON, as the OpenTelemetry Collector's file exporter and OTLP/HTTP write it."""

import base64
import gzip
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ijson

from unlearn_audit.stores.places import CannotRead
from unlearn_audit.stores.transfer_encodings import from_padded_base64

_DEEPEST = 1000
_DAMAGE = (ijson.JSONError, OSError, EOFError, ValueError, TypeError, LookupError, AttributeError, RecursionError)


@dataclass(frozen=True, repr=False)
class SpanEvent:
    name: str
    attributes: Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class TelemetrySpan:
    """Holds personal data: never print or log one. A log record or a metric is a span with `is_log` set."""

    trace_id: str
    """Lower-case hex, like `span_id` and `parent_id`."""
    span_id: str
    name: str
    start: int
    """Nanoseconds since 1970."""
    attributes: Mapping[str, Any]
    """By dotted key, with the resource's beneath the span's own. Values are plain strings, numbers, lists and dicts."""
    events: tuple[SpanEvent, ...] = ()
    """With one for each other holder of attributes: a link, the scope, a metric's data point."""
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
    convert: Any = {"intValue": int, "doubleValue": float, "bytesValue": from_padded_base64}.get(kind)
    return convert(value) if convert else value


def _attributes(holder: Mapping[str, Any], key: str = "attributes") -> dict[str, Any]:
    return {str(pair["key"]): _value(pair.get("value")) for pair in holder.get(key) or ()}


def _hex(identifier: str) -> str:
    """OTLP asks for hex, and protobuf's own JSON encoder writes base64."""
    return identifier.lower() if re.fullmatch(r"[0-9a-fA-F]*", identifier) else base64.b64decode(identifier).hex()


def _held(name: str, raw: Any) -> Iterator[SpanEvent]:
    """An event for each list of attributes, at any depth."""
    if isinstance(raw, list):
        for item in raw:
            yield from _held(name, item)
    elif isinstance(raw, dict):
        for key, value in raw.items():
            if key not in ("attributes", "filteredAttributes", "metadata"):
                yield from _held(name, value)
            elif value:
                yield SpanEvent(name, _attributes(raw, key))


def _span(raw: Mapping[str, Any], resource: Mapping[str, Any]) -> TelemetrySpan:
    events, status = raw.get("events") or (), raw.get("status") or {}
    counts = [raw.get("droppedEventsCount"), *(part.get("droppedAttributesCount") for part in (raw, *events))]
    return TelemetrySpan(
        trace_id=_hex(raw.get("traceId", "")),
        span_id=_hex(raw.get("spanId", "")),
        name=raw.get("name", ""),
        start=int(raw.get("startTimeUnixNano", 0)),
        attributes={**resource, **_attributes(raw)},
        events=(
            *(SpanEvent(one.get("name", ""), _attributes(one)) for one in events),
            *_held("link", raw.get("links")),
        ),
        parent_id=_hex(raw.get("parentSpanId", "")),
        status_message=status.get("message", ""),
        failed=status.get("code") in (2, "STATUS_CODE_ERROR"),
        dropped=any(counts),
    )


def _log(raw: Mapping[str, Any], resource: Mapping[str, Any]) -> TelemetrySpan:
    attributes = _attributes(raw)
    name = raw.get("eventName") or attributes.get("event.name", "")
    return TelemetrySpan(
        trace_id=_hex(raw.get("traceId", "")),
        span_id=_hex(raw.get("spanId", "")),
        name=name,
        start=int(raw.get("timeUnixNano", 0)) or int(raw.get("observedTimeUnixNano", 0)),
        attributes=resource,
        events=(SpanEvent(name, {**attributes, "body": _value(raw.get("body"))}),),
        dropped=bool(raw.get("droppedAttributesCount")),
        is_log=True,
    )


def _metric(raw: Mapping[str, Any], resource: Mapping[str, Any]) -> TelemetrySpan:
    return TelemetrySpan("", "", raw.get("name", ""), 0, resource, tuple(_held("data point", raw)), is_log=True)


def _spans(export: Mapping[str, Any]) -> Iterator[TelemetrySpan]:
    if export and not export.keys() & {"resourceSpans", "batches", "resourceLogs", "resourceMetrics"}:
        raise CannotRead("it is JSON, and not OTLP")
    signals = [("Spans", "spans", _span), ("Logs", "logRecords", _log), ("Metrics", "metrics", _metric)]
    # Grafana Tempo says `batches`, and OTLP said `instrumentationLibrary` before it said `scope`.
    export = {"resourceSpans": export.get("batches"), **export}
    for signal, key, read in signals:
        for group in export.get(f"resource{signal}") or ():
            resource = _attributes(group.get("resource") or {})
            for scope in group.get(f"scope{signal}") or group.get(f"instrumentationLibrary{signal}") or ():
                shared = tuple(_held("scope", scope.get("scope")))
                for raw in scope.get(key, ()):
                    span = read(raw, resource)
                    yield replace(span, events=span.events + shared) if shared else span


def _exports(stream: Any) -> Iterator[Any]:
    """`ijson.items` takes memory by the square of the depth. Without `use_float`, a very long number crashes it."""
    builder, depth = ijson.ObjectBuilder(), 0
    for event, value in ijson.basic_parse(stream, multiple_values=True, use_float=True):
        depth += event.startswith("start_") - event.startswith("end_")
        if depth > _DEEPEST:
            raise RecursionError
        builder.event(event, value)
        if not depth:
            yield builder.value
            builder = ijson.ObjectBuilder()


def spans_in_file(path: Path) -> Iterator[TelemetrySpan]:
    """One export request is in memory at a time. Raises CannotRead after the spans that come before any damage."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            if not stream.peek(1):
                return
            for export in _exports(stream):
                yield from _spans(export)
    except _DAMAGE as error:
        raise CannotRead(f"it is not OTLP JSON, or is cut short ({type(error).__name__})") from None
