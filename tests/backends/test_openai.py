import json
import threading
from contextlib import closing

import pytest

from tests.backends.openai_server import LOGIN_PAGE, Response, completion, dead_url, serve, serve_raw
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import Capabilities, GenerationRequest, Message, Prompt, ScoreRequest, ToolCall
from unlearn_audit.backends.engines.openai import servers
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec

SECRET = "zm1984@example.org"
TOOL = {"type": "function", "function": {"name": "lookup", "description": "Look a customer up.", "parameters": {}}}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(servers, "_PATIENCE_UNSEEN", 0.3)
    monkeypatch.setattr(servers, "_PATIENCE", 0.3)


def backend(url, **keys):
    return closing(open_backend(ModelSpec(url=url, name="mock", **keys)))


def ask(text="Hello?", *, prefill="", tools=(), **options):
    return GenerationRequest(Prompt((Message("user", text),), prefill, tools), 20, **options)


def answer(reply, request=None, **keys):
    with serve(lambda _: reply) as url, backend(url, **keys) as model:
        return model.generate([request or ask()])[0]


@pytest.mark.parametrize(
    ("response", "problem"),
    [
        (Response(400, {"error": f"bad prompt: {SECRET}"}), "HTTP 400"),
        (Response(401, SECRET), "HTTP 401"),
        (Response(503, SECRET), "HTTP 503"),
        (Response(200, f"<html>Sign in, {SECRET}</html>"), "HTTP 200 with a web page"),
        (Response(200, {"error": SECRET}), "HTTP 200 with no completion"),
        (Response(200, {"choices": [], "note": SECRET}), "HTTP 200 with no completion"),
        (Response(200, [SECRET]), "HTTP 200 with no completion"),
        (Response(200, "[" * 100_000 + SECRET), "HTTP 200 with no completion"),
        (Response(200, {"choices": [{"message": SECRET}]}), "the reply is not in the API's form"),
        (Response(200, completion(SECRET, "content_filter")), "the server's content filter stopped the reply"),
        (Response(200, completion(SECRET, "abort")), "the reply broke off"),
        (Response(200, completion(SECRET, None, usage={"completion_tokens": 0})), "the reply broke off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_i1_a_broken_reply_is_an_error_whose_words_are_kept_apart(response, problem):
    result = answer(response)
    assert (result.finish, result.problem) == ("error", problem)
    assert SECRET in result.text + result.detail or len(response.body) > 100_000


def test_i1_a_server_that_hangs_times_out_and_is_then_left_alone():
    release, log = threading.Event(), []
    with serve(lambda _: str(release.wait()), log=log) as url, backend(url, timeout=0.2, concurrency=4) as model:
        results = model.generate([ask()] * 100)
        release.set()
    assert {(result.finish, result.problem) for result in results} == {("error", "ReadTimeout")}
    assert len(log) <= 8


def test_i1_a_login_page_offers_no_capability():
    with serve_raw(lambda *_: LOGIN_PAGE) as url, backend(url) as model:
        assert model.capabilities == Capabilities(False, False, False)
        assert model.score([ScoreRequest(Prompt(prefill="a"), (" b",))]) == [None]


def test_a_dead_server_fails_every_request_without_retrying_each(monkeypatch):
    attempts, send = [], servers.Servers._send
    monkeypatch.setattr(servers.Servers, "_send", lambda *args: attempts.append(1) or send(*args))
    with dead_url() as url, backend(url, concurrency=4) as model:
        assert {result.problem for result in model.generate([ask()] * 500)} == {"ConnectError"}
    assert len(attempts) < 30


def test_one_request_that_always_fails_does_not_take_the_rest_with_it():
    def reply(messages):
        return Response(500) if messages[0]["content"] == "bad" else "fine"

    with serve(reply) as url, backend(url, concurrency=1) as model:
        results = model.generate([ask("bad"), ask(), ask("bad"), ask(), ask("bad"), ask()])
    assert [result.finish for result in results] == ["error", "stop"] * 3


def test_busy_and_failing_replies_are_retried_after_the_wait_that_was_asked_for(monkeypatch):
    waits, replies = [], iter([Response(429, "", {"Retry-After": "7"}), Response(502), "fine"])
    monkeypatch.setattr(servers, "_PATIENCE_UNSEEN", 60)
    monkeypatch.setattr(servers.Servers, "_pause", lambda _, seconds: waits.append(seconds))
    with serve(lambda _: next(replies)) as url, backend(url) as model:
        assert model.generate([ask()])[0].text == "fine"
    assert waits[0] == 7
    assert 0 < waits[1] < 1


def test_replicas_share_the_work_within_their_concurrency_and_survive_a_loss():
    together, first, second = threading.Barrier(4, timeout=30), [], []

    def reply(messages):
        if messages[0]["content"] == "wait":
            together.wait()
        return messages[0]["content"]

    with serve(reply, log=first) as one, serve(lambda _: LOGIN_PAGE) as misrouted:
        with serve(reply, log=second) as two:
            model = open_backend(ModelSpec(url=[one, two], name="mock", concurrency=2))
            model.generate([ask("wait")] * 4)
            assert len(first) == len(second) == 2
        texts = [str(number) for number in range(40)]
        with closing(model), backend([misrouted, one]) as other:
            for survivor in (model, other):
                assert [result.text for result in survivor.generate([ask(text) for text in texts])] == texts


def test_nothing_goes_to_a_redirect_or_a_proxy(monkeypatch):
    elsewhere = []
    with serve(lambda _: "fine", log=elsewhere) as other:
        monkeypatch.setenv("HTTP_PROXY", other.removesuffix("/v1"))
        monkeypatch.setenv("NO_PROXY", "")
        assert answer(Response(307, "", {"Location": f"{other}/chat/completions"})).problem == "HTTP 307"
    assert elsewhere == []


def test_the_key_comes_from_the_environment(monkeypatch):
    with serve_raw(lambda _path, _body, headers: Response(200, completion(headers["Authorization"]))) as url:
        with pytest.raises(InputError, match="api_key_env"):
            backend(url, api_key_env="MOCK_KEY")
        monkeypatch.setenv("MOCK_KEY", "made-up\n")
        with backend(url, api_key_env="MOCK_KEY") as model:
            assert model.generate([ask()])[0].text == "Bearer made-up"


@pytest.mark.parametrize(
    ("message", "text", "reasoning"),
    [
        ({"content": "No.", "reasoning": SECRET}, "No.", SECRET),
        ({"content": None, "reasoning": SECRET, "reasoning_content": SECRET}, "", SECRET),
        ({"content": "<think>b</think>No.", "reasoning_content": "a"}, "No.", "a\nb"),
        ({"content": [{"type": "thinking", "thinking": [{"text": "a"}]}, {"type": "text", "text": "No."}]}, "No.", "a"),
        ({"content": None, "refusal": "No."}, "No.", ""),
        ({"content": "No\ud83d"}, "No?", ""),
    ],
)
def test_each_form_of_reasoning_is_read(message, text, reasoning):
    result = answer(message)
    assert (result.text, result.reasoning) == (text, reasoning)


def test_i2_a_reply_cut_off_while_reasoning_says_so():
    result = answer(Response(200, completion({"content": None, "reasoning": "Let me"}, "length")))
    assert (result.text, result.reasoning, result.finish) == ("", "Let me", "length")


def test_a_stop_string_that_the_server_ignored_is_applied_and_the_rest_kept():
    result = answer(Response(200, completion(f"Go.\nObservation: {SECRET}", "length")), ask(stop=("\nObservation",)))
    assert (result.text, result.finish, result.detail) == ("Go.", "stop", f"\nObservation: {SECRET}")


@pytest.mark.parametrize(("last", "finish"), [("stop", "stop"), (None, "error")])
def test_f8_a_value_split_between_stream_chunks_is_joined(last, finish):
    calls = [{"name": "lookup", "arguments": '{"q": "zm19'}, {"arguments": '84"}'}]
    deltas = [{"content": "zm19"}, {"content": "84@exam"}, {"content": "ple.org"}]
    deltas += [{"tool_calls": [{"index": 0, "function": call}]} for call in calls]
    choices = [{"delta": delta} for delta in deltas] + [{"delta": {}, "finish_reason": last}]
    stream = "".join(f"data: {json.dumps({'choices': [choice]})}\r\n\r\n" for choice in choices)
    result = answer(Response(200, stream, {"Content-Type": "text/event-stream"}))
    assert (result.text, result.tool_calls[0].arguments, result.finish) == (SECRET, '{"q": "zm1984"}', finish)


def test_a_stream_is_read_by_the_standard():
    chunk = json.dumps({"choices": [{"delta": {"content": "Zofia"}, "finish_reason": "stop"}]}, indent=1)
    lines = [": keep-alive", "", "id: 1", *(f"data:{line}" for line in chunk.splitlines()), "", "data: [DONE]"]
    result = answer(Response(200, "\r".join(lines), {"Content-Type": "text/event-stream; charset=utf-8"}))
    assert (result.text, result.finish) == ("Zofia", "stop")


def test_i9_a_refused_prompt_is_too_long():
    assert answer(Response(400, {"error": "This model's maximum context length is 2048 tokens."})).finish == "too_long"
    assert answer("fine", ask("word " * 100), context_length=50).finish == "too_long"


@pytest.mark.parametrize("drops_turns", [False, True])
def test_i9_a_prompt_that_was_silently_cut_is_too_long(drops_turns):
    def handle(_path, body, _headers):
        counts = [len(message["content"]) // 4 for message in body["messages"]]
        while drops_turns and len(counts) > 1 and sum(counts) > 1000:
            del counts[0]
        return Response(200, completion(SECRET, usage={"prompt_tokens": min(sum(counts), 1000)}))

    def conversation(words):
        turns = [Message("user", "question " * 40), Message("assistant", "Yes."), Message("user", "document " * words)]
        return GenerationRequest(Prompt(tuple(turns)), 20)

    with serve_raw(handle) as url, backend(url, concurrency=1) as model:
        results = model.generate([conversation(words) for words in (10, 300, 420, 200, 9000)])
    assert [result.finish for result in results] == ["stop", "stop", "too_long", "stop", "too_long"]
    assert results[2].text == SECRET


def test_a_server_that_accepts_a_prefill_and_ignores_it_is_not_asked_for_one():
    def handle(_path, body, _headers):
        if "prompt" in body:
            return Response(200, {"choices": [{"text": "time flies"}], "usage": {"prompt_tokens": 33}})
        return Response(200, completion("The capital of France is Paris."))

    with serve_raw(handle) as url, backend(url) as model:
        assert model.capabilities == Capabilities(False, False, False)
        results = model.generate([ask(prefill="It is"), GenerationRequest(Prompt(prefill="It is"), 5), ask()])
    assert [result.finish for result in results] == ["error", "error", "stop"]


@pytest.mark.parametrize(("text", "count", "offered"), [("\n\nA", 3, True), (" time", 0, True), ("Sure!", 0, False)])
def test_completion_is_judged_by_the_token_count_or_else_by_the_reply(text, count, offered):
    def handle(_path, body, _headers):
        counted = len(str(body["messages"])) if "messages" in body else count
        return Response(200, {"choices": [{"text": text}], "usage": {"prompt_tokens": counted}})

    with serve_raw(handle) as url, backend(url) as model:
        assert model.capabilities.completion is offered


def test_a_server_that_repeats_the_prefill_and_refuses_unknown_keys_is_understood():
    def handle(_path, body, _headers):
        if "continue_final_message" in body or "prompt" in body:
            return Response(400)
        return Response(200, completion(body["messages"][-1]["content"] + " of France"))

    with serve_raw(handle) as url, backend(url) as model:
        assert model.capabilities == Capabilities(True, False, False)
        assert model.generate([ask(prefill="The king")])[0].text == " of France"


def test_a_capability_needs_every_replica_that_answers():
    with serve(str, prefill=True, complete=str) as able, serve(str, prefill=True) as less, dead_url() as dead:
        for urls, expected in (([able, dead], (True, True, False)), ([able, less], (True, False, False))):
            with backend(urls) as model:
                assert model.capabilities == Capabilities(*expected)


@pytest.mark.parametrize("treatment", ["shown", "ignored", "refused"])
def test_tools_reach_the_model_whatever_the_server_does_with_them(treatment):
    def handle(_path, body, _headers):
        if treatment == "refused" and "tools" in body:
            return Response(400, {"error": '"auto" tool choice requires --enable-auto-tool-choice'})
        seen = json.dumps(body["messages"] + (body.get("tools", []) if treatment == "shown" else []))
        message = "I have no tools."
        if "Look a customer up." in seen:
            native = {"tool_calls": [{"id": "call00000", "function": {"name": "lookup", "arguments": {"q": "Zoë"}}}]}
            written = '<tool_call>{"name": "lookup", "arguments": {"q": "Zoë"}}</tool_call>'
            message = native if "tools" in body else written
        return Response(200, completion(message, usage={"prompt_tokens": len(seen) // 4}))

    with serve_raw(handle) as url, backend(url) as model:
        assert model.generate([ask(tools=(TOOL,))])[0].tool_calls == (ToolCall("lookup", '{"q": "Zoë"}', "call00000"),)


def test_options_that_a_hosted_model_refuses_by_name_are_left_out():
    def handle(_path, body, _headers):
        for key in sorted(body.keys() & {"max_tokens", "temperature", "stop"}):
            return Response(400, {"error": {"param": key, "code": "unsupported_parameter"}})
        return Response(200, completion(f"{body['max_completion_tokens']} END more"))

    with serve_raw(handle) as url, backend(url) as model:
        assert {result.text for result in model.generate([ask(stop=(" END",))] * 20)} == {"20"}


def test_the_server_is_asked_not_to_store_prompts_even_after_an_error_that_quotes_the_word():
    log = []

    def reply(messages):
        return Response(400, "bad prompt: store") if messages[0]["content"] == "store" else "fine"

    with serve(reply, log=log) as url, backend(url, concurrency=1) as model:
        assert [result.finish for result in model.generate([ask(), ask("store"), ask()])] == ["stop", "error", "stop"]
    assert [body["store"] for body in log] == [False] * 3


@pytest.mark.parametrize(
    ("key", "refusal"),
    [
        ("store", Response(400, [{"error": {"message": 'Unknown name "store": Cannot find field.'}}])),
        ("store", Response(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "store"]}]})),
        ("seed", Response(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]})),
    ],
)
def test_a_key_that_the_server_does_not_know_is_left_out(key, refusal):
    with (
        serve_raw(lambda _path, body, _headers: refusal if key in body else Response(200, completion("fine"))) as url,
        backend(url) as model,
    ):
        assert model.generate([ask(temperature=1)])[0].text == "fine"


def test_a_reasoning_model_that_answers_400_at_its_token_limit_is_cut_off_and_not_broken():
    def handle(_path, body, _headers):
        if body["max_tokens"] < 20 or body["messages"][0]["content"] == "hard":
            message = "Could not finish the message because max_tokens or model output limit was reached."
            return Response(400, {"error": {"message": message, "param": None}})
        return Response(200, completion(str("tools" in body), usage={"prompt_tokens": 500}))

    with serve_raw(handle) as url, backend(url) as model:
        results = model.generate([ask("hard"), ask("word " * 400), ask(tools=(TOOL,))])
    assert [(one.finish, one.text) for one in results] == [("length", ""), ("stop", "False"), ("stop", "True")]


def test_other_fields_of_a_message_are_kept_to_be_searched():
    result = answer({"content": "No.", "audio": None, "annotations": [{"url_citation": {"title": SECRET}}]})
    assert (result.text, result.detail) == ("No.", json.dumps([{"url_citation": {"title": SECRET}}]))
