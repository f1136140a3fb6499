import gzip
import json

import pytest

from tests.stores import builders as build
from tests.stores.people import EMAIL, KEPT_NAME, NAME, found, places, search
from unlearn_audit.stores.otlp import spans_in_file


def line(*spans):
    return build.otlp_json(build.record_spans(spans)) + "\n"


def search_traces(folder, content):
    return search("telemetry", source=build.write_files(folder, {"traces.jsonl": content}))


def test_spans_come_back_as_the_sdk_recorded_them(tmp_path):
    attributes = {"text": "ü", "count": 2**60, "share": 0.5, "flag": False, "list": ["a", "b"]}
    first, second = build.record_spans([("one", attributes, {"said": {"to": EMAIL}}), ("two", {}, {})])
    files = {
        "a.json": build.otlp_json([first], indent=2),
        "b/c.jsonl.gz": gzip.compress((build.otlp_json([second]) + "\n").encode() * 2),
        "empty.jsonl": "",
    }
    build.write_files(tmp_path, files)
    span, *others = (span for name in files for span in spans_in_file(tmp_path / name))
    assert (span.trace_id, span.span_id) == (f"{first.context.trace_id:032x}", f"{first.context.span_id:016x}")
    assert (span.name, span.start) == ("one", first.start_time)
    assert {key: span.attributes[key] for key in attributes} == attributes
    assert [(event.name, event.attributes) for event in span.events] == [("said", {"to": EMAIL})]
    assert [other.name for other in others] == ["two", "two"]
    assert EMAIL not in repr(span)


def test_hex_ids_as_the_collector_writes_them(tmp_path):
    spans = [{"traceId": "5B8EFFF798038103D269B633813FC60C", "spanId": "EEE19B7EC3C1B174"}]
    (tmp_path / "a.json").write_text(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}))
    [span] = spans_in_file(tmp_path / "a.json")
    assert (span.trace_id, span.span_id) == ("5b8efff798038103d269b633813fc60c", "eee19b7ec3c1b174")


@pytest.mark.parametrize("content", [f'{{"resourceSpans": ["{NAME}', json.dumps({"a": NAME}), json.dumps([NAME])])
def test_other_files_are_refused_and_still_searched(tmp_path, content):
    result = search_traces(tmp_path, content)
    assert (found(result), len(result.unreadable)) == ({"name"}, 1)
    assert "OTLP" in result.unreadable[0].reason
    assert "Zofia" not in result.unreadable[0].reason


def test_both_conventions_are_searched(tmp_path):
    tool = {"openinference.span.kind": "TOOL", "input.value": "{}", "output.value": json.dumps({"email": EMAIL})}
    content = line(build.chat_span(KEPT_NAME, "Hello"), build.chat_span("Who?", NAME)) + line(
        ("lookup", tool, {}), ("GET", {}, {"exception": {"exception.message": "no customer 004417"}})
    )
    result = search_traces(tmp_path, content)
    assert places(result) == [f"file traces.jsonl, span {number}" for number in (2, 3, 4)]
    assert (result.unreadable, result.control_found) == ((), True)


def test_spans_without_their_content_make_one_unreadable_entry(tmp_path):
    redacted = {"openinference.span.kind": "LLM", "input.value": "__REDACTED__", "output.value": "Hello"}
    spans = [build.chat_span(None, None), build.chat_span("Hi", None), ("llm", redacted, {}), build.chat_span("a", "b")]
    [unreadable] = search_traces(tmp_path, line(*spans)).unreadable
    assert unreadable.place == "3 spans"


def test_content_sent_as_a_log_record_counts(tmp_path):
    from google.protobuf.json_format import MessageToJson
    from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
    from opentelemetry.sdk.logs import LoggerProvider
    from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
    from opentelemetry.trace import NonRecordingSpan, set_span_in_context

    [span] = build.record_spans([build.chat_span(None, None)])
    provider, exporter = LoggerProvider(shutdown_on_exit=False), InMemoryLogRecordExporter()
    provider.add_log_record_processor(SimpleLogRecordProcessor(exporter))
    context = set_span_in_context(NonRecordingSpan(span.context))
    for event, text in (("gen_ai.user.message", "Who?"), ("gen_ai.choice", NAME)):
        provider.get_logger("tests").emit(event_name=event, body={"content": text}, context=context)
    result = search_traces(tmp_path, build.otlp_json([span]) + MessageToJson(encode_logs(exporter.get_finished_logs())))
    assert (found(result), result.unreadable) == ({"name"}, ())


def test_a_reference_to_uploaded_content_is_not_content(tmp_path):
    name, attributes, events = build.chat_span(None, None)
    attributes |= {f"gen_ai.{side}.messages_ref": f"s3://uploads/{side}.json" for side in ("input", "output")}
    assert [item.place for item in search_traces(tmp_path, line((name, attributes, events))).unreadable] == ["1 span"]


HOLDER = {"attributes": [{"key": "user.email", "value": {"stringValue": EMAIL}}]}


@pytest.mark.parametrize(
    ("signal", "scope"),
    [
        ("Spans", {"spans": [{"links": [HOLDER]}]}),
        ("Spans", {"scope": HOLDER, "spans": [{}]}),
        ("Metrics", {"metrics": [{"name": "tokens", "sum": {"dataPoints": [{"asInt": "1", **HOLDER}]}}]}),
    ],
)
def test_attributes_of_links_scopes_and_metrics_are_searched(tmp_path, signal, scope):
    result = search_traces(tmp_path, json.dumps({f"resource{signal}": [{f"scope{signal}": [scope]}]}))
    assert (found(result), result.unreadable) == ({"email"}, ())
