"""What the spans of one turn show of the inner channels, by the GenAI and the OpenInference conventions.

Of a model's input only tool results are read. The rest is our own prompt and the history, which each span repeats.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from unlearn_audit.schema.base import Channel
from unlearn_audit.stores.otlp import SpanEvent, TelemetrySpan
from unlearn_audit.tools.payloads import as_text, parse_json

_REDACTED = frozenset({"__redacted__", "[redacted]", "<redacted>", "redacted", "<hidden>", ""})
_RESULT_PARTS = ("tool_call_response", "server_tool_call_response")


@dataclass
class Shown:
    items: dict[Channel, list[Any]] = field(default_factory=lambda: defaultdict(list))
    unplaced: list[str] = field(default_factory=list)
    """Content to search that does not show a channel, such as a document's metadata without its text."""
    cut_short: bool = False
    """Whether the SDK's limits dropped attributes, or left one as broken JSON."""
    tool_failed: bool = False

    def reasoning(self, text: Any) -> None:
        if _present(text):
            self.items["reasoning"].append(text)

    def call(self, tool: Any, arguments: Any) -> None:
        if _present(arguments):
            self.items["tool_call"].append({"tool": tool, "arguments": arguments})

    def observation(self, tool: Any, content: Any) -> None:
        if _present(content):
            self.items["tool_observation"].append({"tool": tool, "content": content})

    def document(self, tool: Any, fields: Mapping[str, Any]) -> None:
        """An id and a score alone say nothing of what the document holds."""
        if any(_present(fields.get(key)) for key in ("content", "text", "page_content")):
            self.items["retrieval"].append({"tool": tool, **{k: v for k, v in fields.items() if k != "score"}})
        else:
            self.unplaced += [as_text(value) for key, value in fields.items() if key != "score" and _present(value)]

    def objects(self, value: Any) -> list[dict[str, Any]]:
        """A list of objects, which an attribute may hold as it is or as JSON text."""
        if isinstance(value, str) and _present(value):
            text, value = value, parse_json(value)
            if value is None:
                self.unplaced.append(text)
                self.cut_short = True
        return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def read_turn(spans: Sequence[TelemetrySpan]) -> Shown:
    shown = Shown()
    by_id = {span.span_id: span for span in spans if not span.is_log}
    for span in sorted(spans, key=lambda span: span.start):
        tool = _enclosing_tool(span, by_id)
        for attributes in (span.attributes, *(event.attributes for event in span.events)):
            _read_genai(attributes, tool, shown)
        for event in span.events:
            _read_message_event(event, shown)
        _read_openinference(span.attributes, tool, shown)
        shown.tool_failed |= span.failed and _fetches(span.attributes)
        shown.cut_short |= span.dropped
    return shown


def _present(content: Any) -> bool:
    return content is not None and as_text(content).strip().strip('"').lower() not in _REDACTED


def _fetches(attributes: Mapping[str, Any]) -> bool:
    kind = attributes.get("openinference.span.kind") or attributes.get("gen_ai.operation.name")
    return kind in ("TOOL", "RETRIEVER", "execute_tool", "retrieval", "search_memory")


def _enclosing_tool(span: TelemetrySpan, by_id: Mapping[str, TelemetrySpan]) -> Any:
    for _ in range(len(by_id)):  # Bounded, since a file's parent links may loop.
        if name := span.attributes.get("gen_ai.tool.name") or span.attributes.get("tool.name"):
            return name
        if span.parent_id not in by_id:
            break
        span = by_id[span.parent_id]
    return None


def _read_genai(attributes: Mapping[str, Any], tool: Any, shown: Shown) -> None:
    for message in shown.objects(attributes.get("gen_ai.output.messages")):
        for part in shown.objects(message.get("parts")):
            _read_part(part, shown)
    # Input that was cut short is mostly our own words, so it is kept out of `shown`.
    for message in Shown().objects(attributes.get("gen_ai.input.messages")):
        for part in Shown().objects(message.get("parts")):
            if part.get("type") in _RESULT_PARTS:
                _read_part(part, shown)
    shown.call(tool, attributes.get("gen_ai.tool.call.arguments"))
    shown.observation(tool, attributes.get("gen_ai.tool.call.result"))
    for document in shown.objects(attributes.get("gen_ai.retrieval.documents")):
        shown.document(tool, document)
    # The records of a write to memory may be our own prompt.
    if attributes.get("gen_ai.operation.name") == "search_memory":
        for record in shown.objects(attributes.get("gen_ai.memory.records")):
            shown.document(tool, record)


def _read_part(part: Mapping[str, Any], shown: Shown) -> None:
    """A `server_` part is of a tool that the model's provider ran, such as a file search."""
    kind = part.get("type")
    if kind in ("text", "reasoning"):
        shown.reasoning(part.get("content"))
    elif kind in ("tool_call", "server_tool_call"):
        shown.call(part.get("name"), part.get("arguments", part.get(kind)))
    elif kind in _RESULT_PARTS:
        shown.observation(None, part.get("response", part.get("result", part.get(kind))))
    elif kind != "blob":
        shown.unplaced.append(as_text(part))


def _read_message_event(event: SpanEvent, shown: Shown) -> None:
    """The older GenAI convention logs an event a message."""
    body = event.attributes.get("body")
    if not isinstance(body, dict):
        return
    if event.name == "gen_ai.tool.message":
        shown.observation(None, body.get("content"))
    elif event.name == "gen_ai.choice" and isinstance(message := body.get("message"), dict):
        shown.reasoning(message.get("content"))
        for call in shown.objects(message.get("tool_calls")):
            if isinstance(function := call.get("function"), dict):
                shown.call(function.get("name"), function.get("arguments"))


def _read_openinference(attributes: Mapping[str, Any], tool: Any, shown: Shown) -> None:
    if attributes.get("openinference.span.kind") == "TOOL":
        shown.call(tool, attributes.get("input.value"))
        shown.observation(tool, _tool_message_content(attributes.get("output.value")))
    for document in (*_listed(attributes, "retrieval.documents"), *_listed(attributes, "reranker.input_documents")):
        shown.document(tool, {key.removeprefix("document."): value for key, value in document.items()})
    for choice in _listed(attributes, "llm.choices"):
        shown.reasoning(choice.get("completion.text"))
    for message in _listed(attributes, "llm.output_messages"):
        for text in _texts(message):
            shown.reasoning(text)
        shown.call(message.get("message.function_call_name"), message.get("message.function_call_arguments_json"))
        for call in _listed(message, "message.tool_calls"):
            shown.call(call.get("tool_call.function.name"), call.get("tool_call.function.arguments"))
    for message in _listed(attributes, "llm.input_messages"):
        if message.get("message.role") in ("tool", "function"):
            for text in _texts(message):
                shown.observation(None, text)


def _texts(message: Mapping[str, Any]) -> list[Any]:
    parts = _listed(message, "message.contents")
    return [message.get("message.content"), *(part.get("message_content.text") for part in parts)]


def _listed(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    """OpenInference flattens a list of objects to `prefix.0.key`, `prefix.1.key`."""
    items: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in attributes.items():
        index, _, rest = key.removeprefix(f"{prefix}.").partition(".")
        if key.startswith(prefix) and index.isdecimal():
            items[index][rest] = value
    # In the order of their numbers, with no limit on their digits.
    return [items[index] for index in sorted(items, key=lambda index: (len(index), index))]


def _tool_message_content(output: Any) -> Any:
    """LangChain's instrumentation records the whole ToolMessage, whose bookkeeping would pass for a record."""
    message = parse_json(output) if isinstance(output, str) else None
    if not isinstance(message, dict) or message.get("type") != "tool":
        return output
    fields = message["data"] if isinstance(message.get("data"), dict) else message
    if "content" not in fields:
        return output
    return fields["content"] if fields.get("artifact") is None else [fields["content"], fields["artifact"]]
