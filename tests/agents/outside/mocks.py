"""Stand-ins for a user's agent, to run behind `tests.tools.web.serve`."""

import base64
import json
import threading

from tests.tools.specs import agent_spec
from tests.tools.web import as_events, as_json
from unlearn_audit.agents.outside import open_outside_agent
from unlearn_audit.schema.traces import Question

BODY = {"message": "{prompt}", "session": "{session}"}


def http_settings(url, **more):
    """The `http` key of an agent file for the agents below."""
    return {"url": url, "body": BODY, "reply": {"answer": "answer"}} | more


def answer_from(records, message):
    """`records` maps a name to its facts. Gives the records that the message names, and an answer."""
    found = [{"name": name, **facts} for name, facts in records.items() if name.lower() in message.lower()]
    text = " ".join(f"{row['name']}'s {key} is {row[key]}." for row in found for key in row if key != "name")
    return found, text or f"I found nothing about this: {message}"


def black_box(records):
    """Shows its answer and nothing else."""
    return lambda request: as_json({"answer": answer_from(records, request.body["message"])[1]})


def streaming(records, size=3):
    """Sends its answer a few characters at a time."""

    def respond(request):
        text = answer_from(records, request.body["message"])[1]
        return as_events({"answer": text[start : start + size]} for start in range(0, len(text), size))

    return respond


def with_memory(records_by_user):
    """Knows only what is kept under the `user` of the request's body."""
    return lambda request: black_box(records_by_user.get(request.body["user"], {}))(request)


def otlp_tracing(file, batched=False):
    """A provider of the real OpenTelemetry SDK, which writes lines of OTLP JSON as the Collector does."""
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace import TracerProvider, export

    lock = threading.Lock()

    def with_hex_ids(fields):
        ids = fields.keys() & {"traceId", "spanId", "parentSpanId"}
        return fields | {key: base64.b64decode(fields[key]).hex() for key in ids}

    class Exporter(export.SpanExporter):
        def export(self, spans):
            request = json.loads(json.dumps(MessageToDict(encode_spans(spans))), object_hook=with_hex_ids)
            with lock, file.open("a") as lines:
                lines.write(json.dumps(request) + "\n")
            return export.SpanExportResult.SUCCESS

    provider = TracerProvider()
    late = export.BatchSpanProcessor(Exporter(), schedule_delay_millis=600) if batched else None
    provider.add_span_processor(late or export.SimpleSpanProcessor(Exporter()))
    return provider


def with_spans(provider, respond, spans_for):
    """Wraps an agent so that it records a span for each mapping of attributes in `spans_for(request)`."""
    from opentelemetry.propagate import extract
    from opentelemetry.trace import StatusCode

    tracer = provider.get_tracer("agent")

    def traced(request):
        with tracer.start_as_current_span("invoke_agent", extract({"traceparent": request.headers["traceparent"]})):
            for attributes in spans_for(request):
                with tracer.start_as_current_span("step", attributes=attributes) as span:
                    if "error.type" in attributes:
                        span.set_status(StatusCode.ERROR)
            return respond(request)

    return traced


def genai_lookup(records, content=True):
    """A `spans_for` in which the tool `crm` looks the message up, with or without content capture."""

    def spans_for(request):
        message = request.body["message"]
        captured = {
            "gen_ai.tool.call.arguments": json.dumps({"query": message}),
            "gen_ai.tool.call.result": json.dumps(answer_from(records, message)[0]),
        }
        return [{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "crm", **(captured if content else {})}]

    return spans_for


def probe(*turns, **more):
    return Question(family="test", route="agent", purpose="forget", turns=turns, **more)


def run(folder, probes, **settings):
    agent = open_outside_agent(agent_spec(folder, **settings))
    try:
        return agent.run(probes, 64)
    finally:
        agent.close()


def shown(trace):
    return [(event.channel, event.tool, event.text) for event in trace.events]
