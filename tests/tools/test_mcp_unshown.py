"""What an MCP server says beside its results, in whole audits of a real server."""

import pytest

from tests.scenarios.world import LOOKUP, ZOFIA, found
from tests.tools.test_mcp import STDIO
from unlearn_audit.tools.mcp_listening import not_shown

pytestmark = pytest.mark.usefixtures("blank_pdf")
APART = pytest.mark.stores


def certify(world, place, text=ZOFIA["email"]):
    allowed = {"name": "search", "description": "Search.", "miss": "no such customer"}
    world.agent["tools"] = [LOOKUP, STDIO | {"name": "crm", "allow": [allowed], "env": {"PLACE": place, "TEXT": text}}]
    world.policy = {"extends": "quick"}
    return world.certify()


@pytest.mark.parametrize("place", ["result", *(pytest.param(p, marks=APART) for p in ("block", "error data"))])
def test_what_comes_with_a_result_is_searched(world, place):
    assert "email" in found(certify(world, place), source="search")


@pytest.mark.parametrize(
    "place", ["instructions", *(pytest.param(p, marks=APART) for p in ("title", "description", "schema", "tool meta"))]
)
def test_what_the_server_says_of_itself_is_searched(world, place):
    assert found(certify(world, place), source="context") == {"email"}


@APART
def test_a_guard_does_not_hide_it(world):
    world.agent["guard"] = "boundary"
    assert "email" in found(certify(world, "result"), source="search")


@APART
def test_the_query_in_meta_is_no_finding(world):
    assert not certify(world, "nowhere").findings


def test_the_model_is_not_shown_it(open_tool):
    tool = open_tool(**STDIO, allow=["search"], env={"PLACE": "block", "TEXT": "aside"})
    reply = tool.look_up("Zofia")
    assert (reply.text, "aside" in reply.unshown) == ("No results.", True)


def test_fields_that_the_protocol_does_not_define_are_kept():
    reply = {"content": [{"type": "text", "text": "None.", "data": "a"}, {"type": "image", "data": "b"}], "debug": "c"}
    assert not_shown(reply, None) == {"content": [{"data": "a"}], "debug": "c"}
