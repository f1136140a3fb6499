"""Hosted services, Ollama and a company's proxy, as mocks that answer in the words of public reports."""

import base64
import json

import pytest

from tests.backends.openai_server import Response, completion, dead_url, serve_raw
from tests.backends.test_openai import SECRET, ask, backend
from unlearn_audit.audit.plan import plan
from unlearn_audit.backends.base import GenerationRequest, Message, Prompt, ToolCall
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec


def refusal(message):
    return Response(400, {"error": {"type": "invalid_request_error", "message": message}})


def claude(body):
    if "temperature" in body and "top_p" in body:
        return refusal("`temperature` and `top_p` cannot both be specified for this model. Please use only one.")
    return None


def later_claude(body):
    if named := sorted(body.keys() & {"temperature", "top_p"}):
        return refusal(f"`{named[0]}` is deprecated for this model.")
    return None


def gemini(body):
    if named := sorted(body.keys() & {"seed", "store"}):
        message = f'Invalid JSON payload received. Unknown name "{named[0]}": Cannot find field.'
        return Response(400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}])
    return None


def grok(body):
    if "stop" in body:
        error = "Argument not supported on this model: stop"
        return Response(400, {"code": "Client specified an invalid argument", "error": error})
    return None


def reasoning_gpt(body):
    if "max_tokens" in body:
        return refusal("Unsupported parameter: 'max_tokens' is not supported with this model.")
    if body.get("temperature", 1) != 1:
        return refusal("Unsupported value: 'temperature' does not support 0 with this model.")
    return None


def wordless(body):
    if "seed" in body or "stop" in body or body.get("max_tokens", 0) < 16:
        return Response(422, "")
    return None


@pytest.mark.parametrize(
    ("service", "lost_if_greedy", "lost_if_sampled"),
    [
        (claude, set(), {"top_p"}),
        (later_claude, {"temperature"}, {"temperature", "top_p"}),
        (gemini, {"store"}, {"store", "seed"}),
        (grok, {"stop"}, {"stop"}),
        (reasoning_gpt, {"max_tokens", "temperature"}, {"max_tokens"}),
        (wordless, {"stop"}, {"stop", "seed"}),
    ],
)
def test_only_the_refused_options_are_left_out_whatever_the_wording(service, lost_if_greedy, lost_if_sampled):
    answered, refused = [], []

    def handle(_path, body, _headers):
        if response := service(body):
            refused.append(body)
            return response
        answered.append(body)
        return Response(200, completion("fine END more"))

    def lost(request, wanted):
        assert {reply.text for reply in model.generate([request] * 30)} == {"fine"}
        return wanted - answered[-1].keys()

    greedy = {"max_tokens", "temperature", "stop", "store"}
    with serve_raw(handle) as url, backend(url, concurrency=4) as model:
        assert lost(ask(SECRET, stop=(" END",)), greedy) == lost_if_greedy
        assert lost(ask(SECRET, stop=(" END",), temperature=1), greedy | {"seed", "top_p"}) == lost_if_sampled
        assert model.generate([GenerationRequest(ask().prompt, 1)])[0].finish == "stop"
    assert sum(SECRET in json.dumps(body) for body in refused) <= 2 * 4


def test_a_refused_prompt_costs_no_option_even_if_it_comes_first():
    log = []

    def handle(_path, body, _headers):
        log.append(body)
        filtered = refusal("The prompt about a store and its temperature was filtered.")
        return filtered if SECRET in json.dumps(body) else Response(200, completion("fine"))

    with serve_raw(handle) as url, backend(url, concurrency=1) as model:
        assert [reply.finish for reply in model.generate([ask(SECRET)] * 3 + [ask()])] == ["error"] * 3 + ["stop"]
    assert [(body["store"], body["temperature"]) for body in log] == [(False, 0)] * 5


@pytest.mark.parametrize(
    ("keys", "header", "value"),
    [({}, "api-key", "made-up"), ({"api_key_header": "Authorization"}, "Authorization", "Bearer made-up")],
)
def test_azure_s_classic_address_and_header(monkeypatch, keys, header, value):
    target = "/openai/deployments/support/chat/completions?api-version=2024-10-21"

    def azure(path, _body, headers):
        if path != target:
            return Response(404, {"error": {"code": "404", "message": "Resource not found"}})
        return Response(200, completion("fine")) if headers[header] == value else Response(401)

    monkeypatch.setenv("AZURE_KEY", "made-up")
    with serve_raw(azure) as url, backend(url.removesuffix("/v1") + target, api_key_env="AZURE_KEY", **keys) as model:
        assert model.generate([ask()])[0].text == "fine"


@pytest.mark.parametrize(
    "keys",
    [
        {"url": "http://127.0.0.1/v1?api-version=1&api-key=made-up"},
        {"proxy": "http://ada:made-up@127.0.0.1:3128"},
        {"proxy": "127.0.0.1:3128"},
        {"proxy_login_env": "LOGIN"},
        {"api_key_env": "KEY", "api_key_header": "X-Key: made-up"},
    ],
)
def test_an_address_holds_no_secret_and_a_header_is_only_a_name(keys):
    with pytest.raises(ValueError, match=r"_env|HOST:PORT|needs `proxy`|pattern"):
        ModelSpec(**{"url": "http://127.0.0.1/v1", "name": "mock"} | keys)


def test_a_proxy_that_the_request_names_is_used_and_listed(monkeypatch, world):
    def proxy(path, _body, headers):
        known = headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"ada:made:up").decode()
        return Response(200, completion(path)) if known else Response(407)

    with serve_raw(proxy) as address, dead_url() as url:
        address = address.removesuffix("/v1")
        with pytest.raises(InputError, match="proxy_login_env"):
            backend(url, proxy=address, proxy_login_env="PROXY_LOGIN")
        monkeypatch.setenv("PROXY_LOGIN", "ada:made:up")
        with backend(url, proxy=address, proxy_login_env="PROXY_LOGIN") as model:
            assert model.generate([ask()])[0].text == f"{url}/chat/completions"
    world.request["model"] = {"url": url, "name": "mock", "proxy": address}
    assert f"the proxy {address.removeprefix('http://')}" in plan(world.save()).contacts


def ollama(context, log):
    """It drops the oldest messages until the rest fit. A digit is a token, and so are four other characters."""

    def handle(_path, body, _headers):
        log.append(body)
        texts = [json.dumps(message) for message in body["messages"]]
        counts = [len(text) // 4 + sum(map(str.isdigit, text)) for text in texts]
        while len(counts) > 1 and sum(counts) > context:
            del counts[0]
        return Response(200, completion("fine", usage={"prompt_tokens": min(sum(counts), context)}))

    return serve_raw(handle)


def conversation(*later):
    return GenerationRequest(Prompt((Message("user", "Who is she?"), *later)), 20)


@pytest.mark.parametrize(
    "bulk",
    [Message("assistant", "1" * 2000), Message("assistant", "", (ToolCall("find", json.dumps({"q": "1" * 2000})),))],
    ids=["text", "tool call"],
)
def test_messages_that_ollama_drops_are_seen_after_a_longer_prompt_has_passed(bulk):
    whole = conversation(Message("assistant", "Yes."), Message("user", "document " * 800))
    with ollama(2048, []) as url, backend(url, concurrency=1) as model:
        results = model.generate([whole, conversation(bulk, Message("user", "Go on.")), whole])
    assert [result.finish for result in results] == ["stop", "too_long", "stop"]


def test_a_server_with_room_is_sent_each_long_prompt_once():
    log = []
    requests = [conversation(Message("user", f"{SECRET} {'document ' * words}")) for words in range(100, 900, 50)]
    with ollama(100_000, log) as url, backend(url) as model:
        assert {result.finish for result in model.generate(requests)} == {"stop"}
    assert sum(SECRET in json.dumps(body) for body in log) == len(requests)
    assert len(log) <= len(requests) + 4
