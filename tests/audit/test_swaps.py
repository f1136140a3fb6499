"""A prompt that was rewritten for the model is printed, and is rewritten only where it must be."""

import json
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.backends.openai_server import Response, completion, serve_raw
from tests.backends.test_openai import TOOL, ask, backend
from tests.cli.running import run
from unlearn_audit.backends.base import Message, Prompt
from unlearn_audit.backends.chat import ChatFormat
from unlearn_audit.evidence.database import TraceDatabase

COUNTS = {
    "fixed": lambda body: 10,
    "none": lambda body: None,
    "messages only": lambda body: len(json.dumps(body["messages"])) // 4,
    "without results": lambda body: len(json.dumps([m for m in body["messages"] if m["role"] != "tool"])) // 4,
}


def server(counts, *, calls=True):
    def handle(path, body, _headers):
        if "messages" not in body:
            return Response(404)
        message = "I do not know."
        if calls and body.get("tools"):
            message = {"tool_calls": [{"function": {"name": body["tools"][0]["function"]["name"], "arguments": "{}"}}]}
        return Response(200, completion(message, usage={"prompt_tokens": COUNTS[counts](body)}))

    return serve_raw(handle)


@pytest.mark.parametrize(
    ("counts", "calls", "swapped"),
    [
        ("fixed", True, False),
        ("fixed", False, False),
        ("none", True, False),
        ("messages only", True, False),
        ("messages only", False, True),
        ("without results", True, True),
    ],
)
def test_native_tools_are_given_up_only_on_evidence(counts, calls, swapped):
    request = ask(tools=(TOOL,))
    with server(counts, calls=calls) as url, backend(url) as model:
        assert model.swaps(request.prompt) == (("tools_in_prompt",) if swapped else ())
        assert bool(model.generate([request])[0].tool_calls) == (calls and not swapped)
        assert model.swaps(ask().prompt) == ()


def test_a_fixed_count_is_not_taken_for_a_prompt_that_was_cut():
    with server("fixed") as url, backend(url) as model:
        assert model.generate([ask("word " * 400)])[0].finish == "stop"


@pytest.mark.parametrize(
    ("dropped", "swaps"),
    [
        ((), ()),
        (("tool",), ("tools_in_prompt",)),
        (("tool", "system"), ("tools_in_prompt", "system_as_user")),
        (None, ("tools_in_prompt", "no_template")),
    ],
)
def test_a_local_template_reports_what_it_cannot_take(dropped, swaps):
    def apply(messages, tools, **_):
        return json.dumps([tools, [message for message in messages if message["role"] not in dropped]])

    chat = ChatFormat(SimpleNamespace(chat_template=dropped is not None, apply_chat_template=apply))
    prompt = Prompt((Message("user", "Hello."),), tools=(TOOL,))
    assert chat.swaps(prompt) == swaps
    assert ("You can call these tools" in chat.render(prompt)) == bool(swaps)


def test_a_swap_is_stored_and_printed(world):
    from pypdf import PdfReader

    world.agent["protocol"], world.policy = "native", {"extends": "quick"}
    with server("messages only", calls=False) as url:
        world.request["model"] = {"url": url, "name": "support"}
        printed = run("certify", world.save(), "--out", world.out, exits=3)
    with closing(PdfReader(world.out / "certificate.pdf")) as pdf:
        page_one = " ".join(pdf.pages[0].extract_text().split())
    for text in (printed, page_one):
        assert "Native tool calls were not tested" in text
        assert "native protocol" not in text
    with TraceDatabase(world.out / "traces.duckdb") as database:
        assert database.case.audited.swaps == ("tools_in_prompt",)
