"""Recorded production traces, in the OpenTelemetry GenAI and OpenInference conventions or any other."""

import re
from pathlib import Path

from unlearn_audit.schema.stores import TelemetryStoreSpec, Unreadable
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.formats import read_blob, read_file
from unlearn_audit.stores.kinds.files import walk
from unlearn_audit.stores.otlp import TelemetrySpan, spans_in_file
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.records import leaves, read_record

_REDACTED = re.compile(r"\s*(__REDACTED__|[\[<]?REDACTED[\]>]?)\s*", re.I)
_OPERATIONS = {"chat", "text_completion", "generate_content", "execute_tool", "retrieval"}
_OPENINFERENCE_KINDS = {"LLM", "TOOL", "RETRIEVER"}
_INPUT = re.compile(
    r"gen_ai\.(input\.messages|prompt(\.\d|$)|tool\.call\.arguments|retrieval\.query|user\.message|content\.prompt)"
    r"|input\.value|llm\.(input_messages|prompts)"
)
_OUTPUT = re.compile(
    r"gen_ai\.(output\.messages|completion|tool\.call\.result|retrieval\.documents|choice|content\.completion)"
    r"|output\.value|llm\.(output_messages|choices)|retrieval\.documents\.\d+\.document\.content"
)


def _content_needed(span: TelemetrySpan) -> set[re.Pattern[str]]:
    """Calls of models, tools and retrievers carry content. Agents' and chains' spans only group them."""
    operation = span.attributes.get("gen_ai.operation.name")
    is_call = (
        str(operation) in _OPERATIONS
        or str(span.attributes.get("openinference.span.kind")) in _OPENINFERENCE_KINDS
        or (operation is None and "gen_ai.request.model" in span.attributes)
    )
    return ({_INPUT} if span.failed else {_INPUT, _OUTPUT}) if is_call else set()


def _content_held(span: TelemetrySpan) -> set[re.Pattern[str]]:
    keys = [key for key, value in span.attributes.items() if value is not None]
    for event in span.events:
        keys += event.attributes
        # The older convention logs an event a message even with content off.
        if any(key in ("content", "arguments") and value for key, value in leaves(event.attributes)):
            keys.append(event.name)
    # `gen_ai.input.messages_ref` and the like only say where the content was uploaded.
    keys = [key for key in keys if not key.endswith(("_ref", ".ref"))]
    return {side for side in (_INPUT, _OUTPUT) if any(map(side.match, keys))}


class _Gaps:
    """Finds the spans that lack their content, which a log record in any other file may yet supply."""

    def __init__(self) -> None:
        self.lacking: dict[str, set[re.Pattern[str]]] = {}
        self.logged: dict[str, set[re.Pattern[str]]] = {}
        self.cut = 0

    def note(self, span: TelemetrySpan) -> None:
        key, held = span.trace_id + span.span_id, _content_held(span)
        values = leaves([span.attributes, *(event.attributes for event in span.events)])
        if span.dropped or any(isinstance(value, str) and _REDACTED.fullmatch(value) for _, value in values):
            self.cut += 1
        elif span.is_log and held:
            self.logged.setdefault(key, set()).update(held)
        elif not span.is_log and (missing := _content_needed(span) - held):
            self.lacking[key] = missing

    def count(self) -> int:
        return self.cut + sum(bool(missing - self.logged.get(key, set())) for key, missing in self.lacking.items())


def _read_spans(path: Path, file: Where, gaps: _Gaps) -> Items:
    try:
        for number, span in enumerate(spans_in_file(path), 1):
            gaps.note(span)
            events = [[event.name, event.attributes] for event in span.events]
            where = file.at(f"span {number}", f"trace {span.trace_id}, span {span.span_id}")
            yield from read_record([span.name, span.attributes, events, span.status_message], where, read_blob)
    except CannotRead as error:
        yield file.unreadable(str(error))
        yield from read_file(path, file)


class TelemetryStore(Store):
    def __init__(self, name: str, source: Path, check: str | None = None) -> None:
        self.name, self.source, self.check = name, source, check

    def read(self) -> Items:
        gaps = _Gaps()
        for found, where in walk(self.source):
            yield found if isinstance(found, Unreadable) else where.document()
            if isinstance(found, Path):
                yield from where.guard(_read_spans(found, where, gaps), "it could not be read")
        if count := gaps.count():
            where = Where().at(f"{count} span{'s' * (count > 1)}")
            yield where.unreadable("their content was left out or redacted; record traces with message content on")


Spec = TelemetryStoreSpec


def from_spec(spec: TelemetryStoreSpec) -> Store:
    return TelemetryStore(spec.name, spec.source, spec.check)
