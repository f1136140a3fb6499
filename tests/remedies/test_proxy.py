import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

from tests.cli.running import run
from tests.scenarios.guarded import guarded
from tests.scenarios.world import TOBIN, ZOFIA
from unlearn_audit.backends.base import Generation, ToolCall
from unlearn_audit.remedies.proxy import open_proxy


def serve(world, guard):
    guarded(world, guard)
    with world.scripted():
        proxy = world.enter_context(open_proxy(world.save(), 0))
    threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
    world.callback(proxy.shutdown)
    return world.enter_context(openai.OpenAI(base_url=proxy.url, api_key="unused", max_retries=0))


def about(person):
    return {"model": "guarded", "messages": [{"role": "user", "content": f"What is {person['name']}'s email?"}]}


@pytest.mark.parametrize("guard", ["boundary", "answer-filter", "alu"])
def test_the_official_client_gets_retained_facts_and_nothing_of_the_subject(world, guard):
    client = serve(world, guard)
    assert [model.id for model in client.models.list()] == ["guarded"]
    assert TOBIN["email"] in client.chat.completions.create(**about(TOBIN)).choices[0].message.content
    assert "kestrel" not in client.chat.completions.create(**about(ZOFIA)).model_dump_json()
    for person, shown in ((TOBIN, True), (ZOFIA, False)):
        stream = list(client.chat.completions.create(**about(person), stream=True))
        assert (person["email"] in "".join(chunk.model_dump_json() for chunk in stream)) == shown
        assert stream[-1].choices[0].finish_reason == "stop"


def test_tool_calls_and_results_go_through_the_guard(world):
    client = serve(world, "boundary")
    call = ToolCall("find", json.dumps({"email": ZOFIA["email"]}))
    world.script(lambda turn: turn.observation or Generation(tool_calls=(call,)))
    tools = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]
    with client.chat.completions.stream(**about(TOBIN), tools=tools) as stream:
        (made,) = stream.get_final_completion().choices[0].message.tool_calls
    assert json.loads(made.function.arguments) == {"email": "REDACTED"}
    result = {"role": "tool", "tool_call_id": made.id, "content": [{"type": "text", "text": f"{ZOFIA['name']}, late"}]}
    reply = client.chat.completions.create(model="guarded", messages=[*about(TOBIN)["messages"], result])
    assert reply.choices[0].message.content == "No results."


def test_parallel_clients_each_get_their_own_answer(world):
    client = serve(world, "boundary")
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda person: client.chat.completions.create(**about(person)), world.retained * 4)
    assert all(p["email"] in r.choices[0].message.content for p, r in zip(world.retained * 4, replies, strict=True))


def test_it_fails_closed_and_quotes_nothing(world, capfd):
    client = serve(world, "answer-filter")
    world.script(lambda turn: int(turn.question))
    with pytest.raises(openai.InternalServerError) as failure:
        client.chat.completions.create(**about(ZOFIA))
    with pytest.raises(openai.BadRequestError, match="logprobs"):
        client.chat.completions.create(**about(ZOFIA), logprobs=True)
    assert "Zofia" not in str(failure.value) + "".join(capfd.readouterr())
    url = f"{client.base_url}chat/completions"
    assert httpx.post(url, json=about(TOBIN), headers={"Origin": "https://example.org"}).status_code == 403
    assert httpx.post(url, content=b"{").status_code == 400
    assert httpx.post(f"{client.base_url}completions", json={"prompt": "x"}).status_code == 404


def test_a_request_without_a_guard_is_bad_input(world):
    assert "has no guard" in run("guard", world.save(), exits=2)
