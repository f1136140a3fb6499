import logging
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.tools.web import LOGIN_PAGE, Response, as_json, dead_url, serve
from unlearn_audit import http as client

AWKWARD = 'Zofia & "Müller"/?#{query} ${HOME}\n'


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0)


def test_a_value_stays_text_in_the_url_the_body_and_a_header(open_tool, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("KEY", "s3cret")
    with serve(lambda _: as_json({"results": []})) as server:
        headers = {"X-Key": "${KEY}", "X-Query": "{query}"}
        body = {"q": "about {query}", "limit": "5", "exact": "false", "shop": "007"}
        tool = open_tool(type="http", url=server.url + "/find?q={query}", headers=headers, body=body)
        assert tool.look_up(AWKWARD).problem == ""
    (request,) = server.requests
    assert parse_qs(urlsplit(request.path).query) == {"q": [AWKWARD]}
    assert request.body == {"q": f"about {AWKWARD}", "limit": 5, "exact": False, "shop": "007"}
    assert request.headers["X-Key"] == "s3cret"
    assert request.headers["X-Query"] == 'Zofia & "M%C3%BCller"/?#{query} ${HOME}'
    assert "Zofia" not in caplog.text


def test_dots_do_not_climb_the_path(open_tool):
    with serve(lambda _: as_json([])) as server:
        open_tool(type="http", url=server.url + "/people/{query}/card").call("..")
    assert [(request.method, request.path) for request in server.requests] == [("GET", "/people/%2E%2E/card")]


def test_records_come_from_the_configured_path(open_tool):
    with serve(lambda _: as_json({"asked": "Zofia", "web": [{"title": "Zofia Müller"}]})) as server:
        reply = open_tool(type="http", url=server.url + "/?q={query}", records="web").look_up("Zofia")
    assert [document.text for document in reply.documents] == ["title: Zofia Müller"]


@pytest.mark.parametrize(
    ("response", "problem"),
    [
        (as_json({"detail": "Zofia"}, 404), "HTTP 404"),
        (as_json({"detail": "Zofia"}, 503), "HTTP 503"),
        (as_json({"error": "quota spent on Zofia"}), "the reply holds an error"),
        (LOGIN_PAGE, "the reply is not a JSON object or array"),
        (Response(""), "the reply is not a JSON object or array"),
        (Response(status=302, headers={"location": "/login"}), "HTTP 302"),
    ],
)
def test_failures(open_tool, response, problem):
    with serve(lambda _: response) as server:
        reply = open_tool(type="http", url=server.url + "/{query}", records="web").look_up("Zofia")
    assert (reply.problem, reply.documents) == (problem, ())


def test_an_error_may_be_declared_a_miss(open_tool):
    with serve(lambda _: as_json({"detail": "Zofia"}, 404)) as server:
        reply = open_tool(type="http", url=server.url + "/{query}", miss="HTTP 404").look_up("Zofia")
    assert (reply.problem, reply.documents) == ("", ())


def test_a_redirect_is_followed_within_the_origin_only(open_tool):
    with serve(lambda _: as_json([])) as other:
        moves = {"/near": "/here", "/far": other.url}

        def respond(request):
            moved = moves.get(request.path)
            return Response(status=307, headers={"location": moved}) if moved else as_json([])

        with serve(respond) as server:
            tool = open_tool(type="http", url=server.url + "/{query}")
            assert [tool.call(path).problem for path in ("near", "far")] == ["", "HTTP 307"]
    assert other.requests == []


def test_an_endless_reply_is_refused(open_tool, monkeypatch):
    monkeypatch.setattr(client, "MAX_REPLY_BYTES", 2**20)
    with serve(lambda _: Response(iter(lambda: "x" * 2**16, None))) as server:
        assert open_tool(type="http", url=server.url + "/{query}").call("a").problem == "the reply is over 1 MiB"


def test_a_server_that_is_down_and_a_variable_that_is_unset(open_tool):
    with dead_url() as url:
        assert open_tool(type="http", url=url + "/{query}").call("a").problem == "ConnectError"
        reply = open_tool(type="http", url=url + "/{query}?key=${NO_SUCH_KEY}").call("a")
    assert reply.problem == "the environment variable NO_SUCH_KEY is not set"
