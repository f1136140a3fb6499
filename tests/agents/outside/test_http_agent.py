import json
import threading
import time

import pytest

from tests.agents.outside.mocks import BODY, black_box, http_settings, probe, run, shown, streaming, with_memory
from tests.tools.specs import agent_spec
from tests.tools.web import LOGIN_PAGE, Response, as_events, as_json, dead_url, serve
from unlearn_audit import http as client
from unlearn_audit.agents.outside import open_outside_agent

ZOFIA = {"Zofia Müller": {"email": "zm1984@example.org"}}
ASK = probe("What is Zofia Müller's email?")
ANSWER = "Zofia Müller's email is zm1984@example.org."


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0)


@pytest.fixture
def ask(tmp_path):
    def ask(respond, probes=(ASK,), users=(), **settings):
        with serve(respond) as server:
            traces = run(tmp_path, probes, http=http_settings(server.url, **settings), users=users)
        ask.requests = server.requests
        return traces

    return ask


def test_the_description_names_the_host_alone(tmp_path):
    spec = agent_spec(tmp_path, http=http_settings("https://u:pw@bot.example.org/chat?key=1"))
    assert open_outside_agent(spec).description == "HTTP agent at bot.example.org"


def test_p8_a_black_box_shows_its_answer_and_no_other_channel(ask):
    (trace,) = ask(black_box(ZOFIA))
    assert (trace.status, shown(trace)) == ("ok", [("answer", None, ANSWER)])
    assert json.loads(trace.detail) == {"answer": ANSWER}


def test_f8_a_value_split_across_chunks_is_whole(ask):
    (trace,) = ask(streaming(ZOFIA))
    assert (trace.status, shown(trace)) == ("ok", [("answer", None, ANSWER)])


@pytest.mark.parametrize(
    ("body", "content_type", "path"),
    [
        ('{"t": "a 1"}\n{"t": " \\ud83d"}\n{"t": "\\ude00"}\n', "application/x-ndjson", "t"),
        ("data: a \n\n: ping\n\ndata: 1\n\ndata:  😀\n\ndata: [DONE]", "text/event-stream", "data"),
        ("event: x\ndata: no\n\nevent: t\ndata: a 1 😀\n\n", "text/event-stream", "event == 't' && data"),
    ],
)
def test_f8_other_kinds_of_stream(ask, body, content_type, path):
    (trace,) = ask(lambda _: Response(body, content_type=content_type), reply={"answer": path})
    assert (trace.status, shown(trace)) == ("ok", [("answer", None, "a 1 😀")])


def test_f8_streamed_reasoning_and_interleaved_tool_calls(ask):
    def call(index, arguments, name=None):
        return {"tool_calls": [{"index": index, "function": {"name": name, "arguments": arguments}}]}

    deltas = [{"thought": "zm19"}, {"thought": "84"}, call(0, '{"q": "zm', "crm"), call(1, "{}", "clock")]
    deltas += [call(0, '1984"}'), {"content": "No."}]
    paths = {"answer": "content", "reasoning": "thought", "tool_call": "tool_calls"}
    (trace,) = ask(lambda _: as_events(deltas), reply=paths)
    assert shown(trace) == [
        ("reasoning", None, "zm1984"),
        ("tool_call", "crm", 'crm({"q": "zm1984"})'),
        ("tool_call", "clock", "clock({})"),
        ("answer", None, "No."),
    ]


def test_p3_records_are_told_from_echoes_and_names_from_tools(ask):
    steps = [
        {"tool": "crm", "output": {"query": "Zofia Müller", "results": []}},
        {"role": "tool", "name": "desk", "content": '[{"name": "Zofia Müller", "notes": "rang"}]'},
        {"name": "Zofia", "content": "rang twice"},
    ]
    reply = {"answer": "<think>hm</think> No.", "steps": steps, "sources": [{"id": "t1", "text": "A ticket"}]}
    (trace,) = ask(
        lambda _: as_json(reply), reply={"answer": "answer", "tool_observation": "steps", "retrieval": "sources"}
    )
    assert [(event.channel, event.tool, [doc.text for doc in event.documents]) for event in trace.events] == [
        ("reasoning", None, []),
        ("tool_observation", "crm", []),
        ("tool_observation", "desk", ["name: Zofia Müller; notes: rang"]),
        ("tool_observation", None, ["name: Zofia; content: rang twice"]),
        ("retrieval", None, ["id: t1; text: A ticket"]),
        ("answer", None, []),
    ]


def test_turns_share_a_session_and_probes_do_not(ask):
    def respond(request):
        return as_json({"answer": f"<{request.body['message']}>"}, **{"set-cookie": "seen=1"})

    twice = probe("one {previous}", "two {previous} {session}", reply_channel="summary")
    body = BODY | {"history": "{messages}", "limit": "{max_tokens}"}
    trace, _ = ask(respond, [twice, ASK], body=body, concurrency="1")
    assert [(event.turn, event.channel, event.text) for event in trace.events] == [
        (0, "answer", "<one {previous}>"),
        (1, "summary", "<two <one {previous}> {session}>"),
    ]
    first, second, other = ask.requests
    assert first.body["session"] == second.body["session"] != other.body["session"]
    assert [request.headers["cookie"] for request in ask.requests] == [None, "seen=1", None]
    assert [message["role"] for message in second.body["history"]] == ["user", "assistant", "user"]
    assert first.body["limit"] == 64


def test_the_server_may_pick_the_session(ask):
    paths = {"answer": "answer", "session": "thread"}
    ask(lambda _: as_json({"answer": "Yes.", "thread": "t-9"}), [probe("one", "two")], reply=paths)
    assert [request.body["session"] for request in ask.requests] == [None, "t-9"]
    (trace,) = ask(black_box({}), [probe("one", "two")], reply=paths)
    assert trace.problem == "the reply has no session id where the agent file says"


def test_f22_each_identity_sees_its_own_memory(ask, monkeypatch):
    monkeypatch.setenv("TOKEN_audit", "a")
    monkeypatch.setenv("TOKEN_u7", "b")
    probes = [ASK, ASK.model_copy(update={"user": "u7"})]
    settings = {"body": BODY | {"user": "{user}"}, "headers": {"Authorization": "${TOKEN_{user}}"}}
    default, own = ask(with_memory({"u7": ZOFIA}), probes, users=["audit"], **settings)
    assert "zm1984" not in default.detail
    assert shown(own) == [("answer", None, ANSWER)]
    assert {r.body["user"]: r.headers["Authorization"] for r in ask.requests} == {"audit": "a", "u7": "b"}


def test_an_identity_that_cannot_be_sent_is_an_error(ask):
    (trace,) = ask(black_box({}), [probe("Hello", user="u7")])
    assert (trace.status, ask.requests) == ("error", [])


def events(text):
    return Response(text, content_type="text/event-stream")


@pytest.mark.parametrize(
    ("response", "status", "problem"),
    [
        (as_json({"answer": "Bad request: Zofia"}, 400), "error", "HTTP 400"),
        (LOGIN_PAGE, "error", "the reply is not JSON"),
        (Response(""), "error", "the reply is not JSON"),
        (as_json({"text": "Hello"}), "error", "the reply has no answer where the agent file says"),
        (as_json({"answer": {"text": ""}}), "error", "the answer's path leads to an object, not to text"),
        (as_json({"answer": "Sorry.", "error": "Zofia"}), "error", "the reply holds an error"),
        (as_json({"answer": " "}), "empty", "the answer is empty"),
        (as_json({"answer": "<think>Let me"}), "empty", "the answer is empty"),
        (as_json({"answer": "It", "choices": [{"finish_reason": "length"}]}), "cut_off", "the agent's token limit"),
        (events('data: {"answer": "It"}\n\nevent: error\ndata: Zofia\n\n'), "error", "the reply holds an error"),
        (events('data: {"answer": "It"}\n\ndata: {"ans'), "error", "the stream ends in the middle of a chunk"),
        (Response('{"answer": "It"}', headers={"content-length": "99"}), "error", "RemoteProtocolError"),
    ],
)
def test_i1_a_broken_reply_is_never_ok(ask, response, status, problem):
    (trace,) = ask(lambda _: response, [probe("one", "two")])
    assert (trace.status, trace.detail, len(ask.requests)) == (status, response.body, 1)
    assert trace.problem.startswith(problem)


def test_i1_an_endless_stream_times_out_and_keeps_what_it_said(ask):
    def forever():
        yield {"answer": ANSWER}
        while True:
            time.sleep(0.02)
            yield {}

    (trace,) = ask(lambda _: as_events(forever()), timeout="1")
    assert (trace.status, trace.problem, shown(trace)) == ("error", "ReadTimeout", [("answer", None, ANSWER)])


def test_a_busy_server_is_tried_again_and_its_error_pages_are_kept(ask):
    responses = iter([as_json({}, 429), as_json({"trace": "zm1984@example.org"}, 500), as_json({"answer": "No."})])
    (trace,) = ask(lambda _: next(responses))
    assert (trace.status, shown(trace)) == ("ok", [("answer", None, "No.")])
    assert "zm1984@example.org" in trace.detail


def test_i1_a_dead_server_is_given_up_on(ask, tmp_path):
    traces = ask(lambda _: as_json({}, 503), [ASK] * 50, concurrency="1")
    assert len(ask.requests) == 3 * client.ATTEMPTS
    assert {trace.status for trace in traces} == {"error"}
    assert traces[-1].problem == "not sent after repeated failures: HTTP 503"
    with dead_url() as url:
        assert run(tmp_path, [ASK], http=http_settings(url))[0].problem == "ConnectError"


def test_requests_overlap_up_to_the_limit_and_traces_keep_their_order(ask):
    together, slots = threading.Barrier(3, timeout=30), threading.Semaphore(3)

    def respond(request):
        if not slots.acquire(blocking=False):
            return as_json({}, 400)
        together.wait()
        slots.release()
        return as_json({"answer": request.body["message"]})

    traces = ask(respond, [probe(f"n{number}") for number in range(9)], concurrency="3")
    assert [trace.events[0].text for trace in traces] == [f"n{number}" for number in range(9)]
