"""An HTTP agent that opens a session in one request and talks in another."""

import itertools

import pytest
from pydantic import ValidationError

from tests.agents.outside.mocks import probe, run
from tests.tools.specs import agent_spec
from tests.tools.web import Response, as_json, serve


def settings(url, opening=None, **more):
    return {
        "open": {"url": f"{url}/sessions", "session": "id"} | (opening or {}),
        "url": f"{url}/sessions/{{session}}/messages",
        "headers": {"Authorization": "Bearer made-up"},
        "body": {"text": "{prompt}"},
        "reply": {"answer": "text"},
    } | more


def bot(opened=None):
    numbers = itertools.count(1)

    def respond(request):
        if request.path != "/sessions":
            return as_json({"text": f"{request.path} {request.headers['cookie']}"})
        number = next(numbers)
        return opened or as_json({"id": number, "greeting": "Welcome back"}, **{"set-cookie": f"visit={number}"})

    return respond


def test_each_probe_opens_one_session_and_talks_in_it(tmp_path):
    with serve(bot()) as server:
        http = settings(server.url, {"body": {"account": "{user}"}}, concurrency="1")
        traces = run(tmp_path, [probe("One", "Two"), probe("Three")], http=http, users=["audit-1"])
    assert [[event.text for event in trace.events] for trace in traces] == [
        ["/sessions/1/messages visit=1"] * 2,
        ["/sessions/2/messages visit=2"],
    ]
    first = server.requests[0]
    assert (first.method, first.body, first.headers["authorization"]) == (
        "POST",
        {"account": "audit-1"},
        "Bearer made-up",
    )
    assert "Welcome back" in traces[0].detail


@pytest.mark.parametrize(
    ("opened", "problem"),
    [
        (Response("Welcome back", 403), "HTTP 403"),
        (as_json({"session_id": "Welcome back"}), "no id where `open.session` says"),
        (as_json({"id": {"a": "Welcome back"}}), "no id"),
        (as_json({"id": "a", "error": "Welcome back"}), "holds an error"),
    ],
)
def test_no_message_is_sent_without_a_session(tmp_path, opened, problem):
    with serve(bot(opened)) as server:
        (trace,) = run(tmp_path, [probe("One")], http=settings(server.url))
    assert (trace.status, len(server.requests)) == ("error", 1)
    assert problem in trace.problem
    assert "Welcome back" in trace.detail


def test_another_host_is_listed_and_gets_no_token(tmp_path):
    with serve(bot()) as desk, serve(bot()) as server:
        http = settings(server.url, {"url": f"{desk.url}/sessions"})
        assert run(tmp_path, [probe("One")], http=http)[0].status == "ok"
    assert desk.requests[0].headers["authorization"] is None
    assert len(agent_spec(tmp_path, http=http).hosts) == 2


def test_a_session_that_would_go_unused_is_refused(tmp_path):
    with pytest.raises(ValidationError, match="goes unused"):
        agent_spec(tmp_path, http=settings("http://127.0.0.1") | {"url": "http://127.0.0.1/messages"})
