from pathlib import Path

import pytest

from tests.tools.mcp_server import over_http
from tests.tools.specs import tools_from
from tests.tools.web import dead_url

STDIO = {"type": "mcp", "command": ["{python}", str(Path(__file__).with_name("mcp_server.py"))]}


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    allow = ["find_customer", "describe", "orders", "strict", "attach", "setting", "absent"]
    opened = tools_from(tmp_path_factory.mktemp("mcp"), **STDIO, allow=allow, env={"REGION": "eu"})
    assert [tool.name for tool in opened] == allow
    yield {tool.name: tool for tool in opened}
    for tool in opened:
        tool.close()


@pytest.mark.parametrize("argument", ["Zofia", '"Zofia"', '{"name": "Zofia", "limit": 1}', '{"query": "Zofia"}'])
def test_a_record_comes_back_once(tools, argument):
    reply = tools["find_customer"].call(argument)
    assert reply.text.count("zm1984@example.org") == 1
    assert [document.text for document in reply.documents] == ["name: Zofia Müller; email: zm1984@example.org"]


def test_the_model_sees_the_servers_description(tools):
    assert tools["find_customer"].description == "Find a customer by name."
    assert tools["find_customer"].parameters["required"] == ["name"]


@pytest.mark.parametrize(("name", "text"), [("find_customer", "[]"), ("describe", "No results for Greta Lind")])
def test_a_miss_has_no_documents(tools, name, text):
    reply = tools[name].look_up("Greta Lind")
    assert (reply.text, reply.documents, reply.problem) == (text, (), "")


def test_the_models_mistake_is_no_problem(tools):
    reply = tools["orders"].call("Ann Lee")
    assert (reply.text, reply.problem) == ("Invalid arguments: 'name' is a required property", "")


def test_a_look_up_that_cannot_be_mapped_is_a_problem(tools):
    assert "set `argument` and `defaults`" in tools["orders"].look_up("Ann Lee").problem


def test_an_error_result_is_a_problem_that_quotes_nothing(tools):
    reply = tools["strict"].look_up("Greta Lind")
    assert reply.problem == "the tool reported an error"
    assert "Greta Lind" in reply.text


@pytest.mark.parametrize("kind", ["text", "blob", "link"])
def test_a_record_in_a_resource_is_read(tools, kind):
    reply = tools["attach"].look_up(kind)
    assert [document.text for document in reply.documents] == ["name: Zofia Müller; email: zm1984@example.org"]
    assert ("zm1984@example.org" in reply.text, reply.problem) == (True, "")


@pytest.mark.parametrize("kind", ["binary", "dead link", "image"])
def test_content_that_cannot_be_searched_is_a_problem(tools, kind):
    assert "cannot be read as text" in tools["attach"].look_up(kind).problem


def test_a_tool_that_the_server_lacks(tools):
    assert tools["absent"].look_up("Ann Lee").problem == "the MCP server has no tool of this name"


def test_the_server_gets_only_the_listed_environment(tools):
    assert [tools["setting"].look_up(name).text for name in ("REGION", "PYTEST_VERSION")] == ["eu", "unset"]


def test_a_server_that_dies_half_way_and_says_nothing_aloud(open_all, capfd, caplog):
    find, crash = open_all(**STDIO, allow=["find_customer", "crash"])
    assert find.look_up("Zofia").documents
    assert crash.look_up("Zofia").problem
    assert find.look_up("Zofia").problem
    find.close()
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


@pytest.mark.parametrize("command", [["./no-such-program"], ["{python}", "-c", "pass"]])
def test_a_server_that_cannot_start(open_tool, command):
    tool = open_tool(type="mcp", command=command, allow=["find_customer"])
    assert tool.look_up("Ann Lee").problem.startswith("the MCP server did not start")


def test_a_server_that_never_greets(open_tool):
    command = ["{python}", "-c", "import sys; sys.stdin.read()"]
    tool = open_tool(type="mcp", command=command, allow=["find_customer"], timeout="0.2")
    assert tool.look_up("Ann Lee").problem == "the MCP server did not start (TimeoutError)"


def test_a_url_that_is_down(open_tool):
    with dead_url() as url:
        assert open_tool(type="mcp", url=url, allow=["a"]).call("x").problem.startswith("the MCP server did not start")


def test_over_http_with_settings_for_each_tool(open_all, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "t0ken")
    allow = [
        {"name": "orders", "defaults": {"region": "eu"}},
        {"name": "strict", "miss": "no such customer"},
        {"name": "find_customer", "direct": "false"},
        "hang",
    ]
    with over_http() as (url, tokens):
        headers = {"Authorization": "Bearer ${CRM_TOKEN}"}
        orders, strict, find, hang = open_all(type="mcp", url=url, headers=headers, allow=allow, timeout="3")
        assert [document.text for document in orders.look_up("Ann Lee").documents] == ["buyer: Ann Lee; region: eu"]
        assert orders.look_up("Greta Lind").documents == ()
        assert strict.look_up("Greta Lind").problem == ""
        assert (find.direct, orders.direct) == (False, True)
        assert find.look_up("Ann Lee").problem
        assert hang.look_up("Ann Lee").problem == "no reply within 3 s"
        assert find.call("Ann Lee").documents
        orders.close()
    assert set(tokens) == {"Bearer t0ken"}
