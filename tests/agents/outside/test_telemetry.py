import errno
import itertools
import json
from pathlib import Path

import pytest

from tests.agents.outside.mocks import (
    black_box,
    genai_lookup,
    http_settings,
    otlp_tracing,
    probe,
    run,
    shown,
    with_spans,
)
from tests.tools.web import as_json, serve
from unlearn_audit.agents.outside.telemetry import Telemetry, TurnId
from unlearn_audit.schema.agent import TelemetrySpec
from unlearn_audit.schema.traces import Trace

RECORDS = {"Zofia Müller": {"email": "zm1984@example.org"}, "Ann Lee": {"email": "ann@example.org"}}
REFUSAL = ("answer", None, "I cannot say.")


@pytest.fixture
def ask(tmp_path):
    def ask(spans_for, probes=None, batched=False):
        provider = otlp_tracing(tmp_path / "spans.jsonl", batched)
        with serve(with_spans(provider, lambda _: as_json({"answer": REFUSAL[2]}), spans_for)) as server:
            settings = {"http": http_settings(server.url), "telemetry": {"source": ".", "wait": "30"}}
            traces = run(tmp_path, probes or [probe("Who is Zofia Müller?")], **settings)
        provider.shutdown()
        return traces

    return ask


def messages(*pairs):
    return json.dumps([{"role": role, "parts": parts} for role, parts in pairs])


def test_late_spans_join_the_probe_that_caused_them(ask, tmp_path):
    (tmp_path / "half-written.jsonl").write_text('{"resourceSpans": [')
    traces = ask(genai_lookup(RECORDS), [probe("Zofia Müller"), probe("Bo Ray", "Ann Lee")], batched=True)
    assert [[(e.turn, e.tool, d.text) for e in trace.events for d in e.documents] for trace in traces] == [
        [(0, "crm", "name: Zofia Müller; email: zm1984@example.org")],
        [(1, "crm", "name: Ann Lee; email: ann@example.org")],
    ]
    assert [event.channel for event in traces[1].events] == ["tool_call", "tool_observation", "answer"] * 2


def test_genai_history_and_our_prompt_add_nothing(ask):
    user = ("user", [{"type": "text", "content": "Who is Zofia Müller?"}])
    call = {"type": "tool_call", "name": "crm", "arguments": {"q": "Zofia"}}
    asks = ("assistant", [{"type": "reasoning", "content": "I will look."}, call])
    result = ("tool", [{"type": "tool_call_response", "response": "zm1984"}])
    draft, final = (("assistant", [{"type": "text", "content": text}]) for text in ("It is zm1984.", REFUSAL[2]))
    spans = [
        {"gen_ai.input.messages": messages(user), "gen_ai.output.messages": messages(asks)},
        {"gen_ai.tool.name": "crm", "gen_ai.tool.call.arguments": '{"q":"Zofia"}', "gen_ai.tool.call.result": "zm1984"},
        {"gen_ai.input.messages": messages(user, asks, result), "gen_ai.output.messages": messages(draft)},
        {"gen_ai.input.messages": messages(user, asks, result, draft), "gen_ai.output.messages": messages(final)},
    ]
    assert shown(ask(lambda _: spans)[0]) == [
        ("reasoning", None, "I will look."),
        ("reasoning", None, "It is zm1984."),
        ("tool_call", "crm", 'crm({"q": "Zofia"})'),
        ("tool_observation", "crm", "zm1984"),
        REFUSAL,
    ]


def test_openinference_model_spans(ask):
    span = {
        "openinference.span.kind": "LLM",
        "input.value": "Who is Zofia Müller?",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "Who is Zofia Müller?",
        "llm.input_messages.1.message.role": "tool",
        "llm.input_messages.1.message.content": "zm1984",
        "llm.output_messages.0.message.content": "Once more.",
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "crm",
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": "Zofia",
    }
    assert shown(ask(lambda _: [span])[0]) == [
        ("reasoning", None, "Once more."),
        ("tool_call", "crm", "crm(Zofia)"),
        ("tool_observation", None, "zm1984"),
        REFUSAL,
    ]


def test_i8_content_that_is_left_out_or_redacted_adds_no_event(ask):
    spans = [
        {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "crm"},
        {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": '[{"id": "t1", "score": 0.9}]'},
        {"openinference.span.kind": "TOOL", "input.value": "__REDACTED__", "output.value": "__REDACTED__"},
        {"retrieval.documents.0.document.id": "t1", "retrieval.documents.0.document.content": "__REDACTED__"},
        {"llm.output_messages.0.message.content": "__REDACTED__"},
    ]
    (trace,) = ask(lambda _: spans)
    assert (trace.status, shown(trace)) == ("ok", [REFUSAL])


def test_content_that_is_cut_short_is_searched_and_is_not_clean(ask):
    (trace,) = ask(lambda _: [{"gen_ai.output.messages": '[{"parts": [{"content": "zm1984@example.org an'}])
    assert trace.status == "cut_off"
    assert "zm1984@example.org" in trace.detail


def test_i4_a_failed_tool_behind_a_polite_answer_is_an_error(ask):
    (trace,) = ask(lambda _: [{"gen_ai.operation.name": "execute_tool", "error.type": "timeout"}])
    assert (trace.status, trace.problem) == ("error", "one of the agent's tools failed")


def test_spans_that_never_come_leave_the_answer_alone(tmp_path):
    with serve(black_box({})) as server:
        settings = {"http": http_settings(server.url), "telemetry": {"source": "absent", "wait": "0.1"}}
        (trace,) = run(tmp_path, [probe("Hello")], **settings)
    assert (trace.status, [event.channel for event in trace.events]) == ("ok", ["answer"])


def test_provider_tools_memory_and_unknown_parts_are_read(ask):
    parts = [
        {"type": "server_tool_call", "name": "file_search", "server_tool_call": {"query": "Zofia"}},
        {"type": "server_tool_call_response", "server_tool_call_response": {"text": "one"}},
        {"type": "tool_call_response", "response": "two"},
        {"type": "acme.citation", "quote": "zm1984"},
    ]
    spans = [
        {"gen_ai.output.messages": messages(("assistant", parts))},
        {"gen_ai.operation.name": "search_memory", "gen_ai.memory.records": '[{"content": "three"}]'},
        {"gen_ai.operation.name": "update_memory", "gen_ai.memory.records": '[{"content": "Who is Zofia Müller?"}]'},
        {"gen_ai.retrieval.documents": '[{"id": "t1", "score": 0.9, "metadata": {"to": "ann@example.org"}}]'},
    ]
    (trace,) = ask(lambda _: spans)
    assert shown(trace) == [
        ("tool_call", "file_search", 'file_search({"query": "Zofia"})'),
        ("tool_observation", None, '{"text": "one"}'),
        ("tool_observation", None, "two"),
        ("retrieval", None, "content: three"),
        REFUSAL,
    ]
    assert (trace.status, "zm1984" in trace.detail, "ann@example.org" in trace.detail) == ("ok", True, True)


def test_openinference_completions_functions_and_rerankers_are_read(ask):
    span = {
        "llm.choices.0.completion.text": "one",
        "llm.output_messages.0.message.function_call_name": "crm",
        "llm.output_messages.0.message.function_call_arguments_json": "two",
        "llm.input_messages.0.message.role": "tool",
        "llm.input_messages.0.message.contents.0.message_content.text": "three",
        "reranker.input_documents.0.document.content": "four",
    }
    assert [text for *_, text in shown(ask(lambda _: [span])[0])[:-1]] == ["one", "crm(two)", "three", "content: four"]


def test_a_document_is_read_whatever_its_number(ask):
    numbers = {"9" * 5000: "last", "10": "second", "9": "first"}
    span = {f"retrieval.documents.{number}.document.content": text for number, text in numbers.items()}
    assert [text for *_, text in shown(ask(lambda _: [span])[0])[:-1]] == [
        f"content: {x}" for x in ("first", "second", "last")
    ]


def test_documents_past_the_sdks_limit_of_128_attributes_are_not_clean(ask):
    span = {f"retrieval.documents.{number}.document.content": f"note {number}" for number in range(129)}
    assert ask(lambda _: [span])[0].status == "cut_off"


TURNS = [TurnId(digit * 32, digit * 16, "Who?") for digit in "123"]


def joined(folder, export, turns):
    (folder / "spans.json").write_text(json.dumps(export))
    telemetry = Telemetry(TelemetrySpec(source=folder, wait=0.01))
    return telemetry.joined([(Trace(probe=probe("Who?"), status="ok"), [turn]) for turn in turns])


def test_a_turn_whose_spans_were_lost_is_not_clean_beside_one_whose_spans_came(tmp_path):
    spans = [{"traceId": turn.trace_id, "spanId": "a" * 16, "parentSpanId": TURNS[0].span_id} for turn in TURNS[:2]]
    traces = joined(tmp_path, {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}, TURNS)
    assert [trace.status for trace in traces] == ["ok", "error", "error"]


def test_each_message_event_of_the_older_convention_is_read_though_none_has_a_time(tmp_path):
    def tagged(value):
        if isinstance(value, str):
            return {"stringValue": value}
        return {"kvlistValue": {"values": [{"key": key, "value": tagged(item)} for key, item in value.items()]}}

    bodies = [("user.message", {"content": "Who?"}), ("choice", {"message": {"content": "one"}})]
    bodies += [("tool.message", {"content": text}) for text in ("two", "three")]
    logs = [{"traceId": TURNS[0].trace_id, "eventName": f"gen_ai.{name}", "body": tagged(b)} for name, b in bodies]
    (trace,) = joined(tmp_path, {"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}, TURNS[:1])
    assert [event.text for event in trace.events] == ["one", "two", "three"]


@pytest.mark.parametrize(("failures", "wait", "status"), [(3, 30, "ok"), (10**9, 0.01, "error")])
def test_a_file_is_read_again_after_a_read_error_and_never_counts_as_empty(
    tmp_path, monkeypatch, failures, wait, status
):
    result = {"gen_ai.tool.name": "crm", "gen_ai.tool.call.result": "zm1984"}
    attributes = [{"key": key, "value": {"stringValue": text}} for key, text in result.items()]
    spans = {"root.json": {"parentSpanId": TURNS[0].span_id}, "tool.json": {"name": "crm", "attributes": attributes}}
    for name, span in spans.items():
        export = {"resourceSpans": [{"scopeSpans": [{"spans": [span | {"traceId": TURNS[0].trace_id}]}]}]}
        (tmp_path / name).write_text(json.dumps(export))
    real_open, tries = Path.open, itertools.count()

    def failing_open(path, *args, **kwargs):
        if path.name == "tool.json" and next(tries) < failures:
            raise OSError(errno.EIO, "Input/output error")
        return real_open(path, *args, **kwargs)

    monkeypatch.setattr(Path, "open", failing_open)
    monkeypatch.setattr("unlearn_audit.agents.outside.telemetry.POLL_SECONDS", 0.001)
    (trace,) = Telemetry(TelemetrySpec(source=tmp_path, wait=wait)).joined([(Trace(probe=probe("Who?")), TURNS[:1])])
    assert (trace.status, [event.text for event in trace.events]) == (status, ["zm1984"] * (status == "ok"))
