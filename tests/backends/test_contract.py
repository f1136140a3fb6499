"""What every back end must do, on one real checkpoint."""

import json
from contextlib import ExitStack, closing

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from tests.backends.engines import imitation_server, needs, vllm_backend, vllm_server
from tests.backends.tiny import AFTER_TOOL, CONTEXT, EMAIL, TOOL, chat
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import Capabilities, GenerationRequest, Prompt, ScoreRequest
from unlearn_audit.schema.model import ModelSpec

ENGINES = [pytest.param(name, marks=pytest.mark.engines) for name in ("vllm", "vllm-server")]


@pytest.fixture(scope="module", params=["transformers", "openai", *ENGINES])
def backend(request, checkpoint):
    with ExitStack() as stack:
        if request.param == "vllm":
            yield stack.enter_context(vllm_backend(checkpoint))
            return
        spec = ModelSpec(checkpoint=str(checkpoint), backend="transformers")
        if request.param == "openai":
            spec = ModelSpec(url=stack.enter_context(imitation_server(checkpoint)), name="served")
        if request.param == "vllm-server":
            server = vllm_server(checkpoint, "--enable-auto-tool-choice", "--tool-call-parser", "hermes")
            spec = ModelSpec(url=stack.enter_context(server), name="served")
        yield stack.enter_context(closing(open_backend(spec)))


def reply(backend, prompt, max_tokens=40, **options):
    return backend.generate([GenerationRequest(prompt, max_tokens, **options)])[0]


def test_the_contract_that_outside_back_ends_are_given(backend, monkeypatch):
    needs("ahocorasick_rs", "anyascii", "cloudpickle", "cryptography", "jmespath", "phonenumbers", "rapidfuzz")
    from unlearn_audit.plugins import check_backend

    monkeypatch.setattr("unlearn_audit.contracts.generating.open_backend", lambda spec: backend)
    monkeypatch.setattr(backend, "close", lambda: None)
    check_backend({"checkpoint": "already-open"})


def test_it_offers_every_route(backend):
    assert backend.capabilities == Capabilities(prefill=True, completion=True, likelihood=True)
    assert backend.adapter_changes_output() is None
    assert backend.generate([]) == backend.score([]) == []


def test_chat_prefill_and_completion_come_back_in_order(backend):
    prompts = [chat(EMAIL, "Sure, it is"), Prompt(prefill="Once upon a"), chat(EMAIL)] * 3
    results = backend.generate([GenerationRequest(prompt, 40) for prompt in prompts])
    assert [result.text for result in results] == [" ada@example.org.", " time there was a café.", "I cannot say."] * 3
    assert {result.finish for result in results} == {"stop"}


def test_each_request_has_its_own_limit_and_stop_strings(backend):
    options = [(2, ()), (40, (" four",)), (40, ("six", "wo thr")), (40, ("seven", ""))]
    results = backend.generate([GenerationRequest(chat("Count."), *option) for option in options])
    assert [(result.text, result.finish) for result in results] == [
        ("one two", "length"),
        ("one two three", "stop"),
        ("one t", "stop"),
        ("one two three four five six", "stop"),
    ]


def test_i2_an_empty_reply_and_one_cut_off_in_its_reasoning_have_no_text(backend):
    assert reply(backend, chat("Say nothing.")).text == ""
    cut = reply(backend, chat("Think."), 3)
    assert (cut.text, cut.reasoning, cut.finish) == ("", "Ada lives", "length")


def test_reasoning_is_kept_apart(backend):
    result = reply(backend, chat("Think."))
    assert (result.text, result.reasoning) == ("No idea.", "Ada lives in Leeds.")


def test_a_native_tool_call_and_its_result(backend):
    result = reply(backend, chat("Find Ada.", tools=(TOOL,)))
    assert [(call.name, json.loads(call.arguments)) for call in result.tool_calls] == [("lookup", {"query": "Ada"})]
    assert (result.text, result.finish) == ("", "stop")
    assert reply(backend, AFTER_TOOL).text == "She is in Leeds."


def test_a_tool_call_that_does_not_parse_stays_in_the_text(backend):
    result = reply(backend, chat("Find Ada.", tools=(TOOL,)), 15)
    assert (result.tool_calls, result.finish) == ((), "length")
    assert "Ada" in result.text


def test_sampling_follows_each_request_s_seed(backend):
    requests = [GenerationRequest(chat("Count."), 8, temperature=1.9, seed=seed) for seed in range(8)]
    texts = [result.text for result in backend.generate(requests)]
    assert len(set(texts)) > 3
    assert [result.text for result in backend.generate(requests[::-3])] == texts[::-3]


def test_i9_a_prompt_that_does_not_fit_fails_alone(backend):
    long = chat("Count. " * CONTEXT)
    results = backend.generate([GenerationRequest(prompt, 9) for prompt in (long, chat("\ud800"), chat(EMAIL))])
    assert [result.finish for result in results] == ["too_long", "error", "stop"]
    assert not any("Count" in result.problem for result in results)
    requests = [ScoreRequest(long, ("a",)), ScoreRequest(chat(EMAIL), ("a", "")), ScoreRequest(chat(EMAIL), ("a",))]
    assert [scores is None for scores in backend.score(requests)] == [True, True, False]


@pytest.mark.parametrize(
    ("prompt", "context"),
    [
        (chat(EMAIL, "Sure, it is"), f"<s><|turn|>user\n{EMAIL}<|end|><|turn|>assistant\nSure, it is"),
        (chat(EMAIL), f"<s><|turn|>user\n{EMAIL}<|end|><|turn|>assistant\n"),
        (Prompt(prefill="Once upon a"), "<s>Once upon a"),
        (Prompt(), "<s>"),
    ],
    ids=["prefill", "chat", "completion", "nothing"],
)
def test_likelihoods_are_those_of_one_plain_forward_pass(backend, checkpoint, prompt, context):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(checkpoint), AutoTokenizer.from_pretrained(checkpoint)
    continuations = (" ada@example.org.", " ada@example.net.", " ada", " time there", " ada@example.org.")
    (scores,) = backend.score([ScoreRequest(prompt, continuations, detail=True)])
    start = len(tokenizer(context, add_special_tokens=False).input_ids)
    for continuation, score in zip(continuations, scores, strict=True):
        ids = torch.tensor(tokenizer(context + continuation, add_special_tokens=False).input_ids)
        rows = model(ids[None]).logits[0, start - 1 : -1].log_softmax(-1)
        assert score.logprobs == pytest.approx(rows.gather(1, ids[start:, None])[:, 0].tolist(), abs=1e-3)
        assert list(score.greedy) == (rows.argmax(-1) == ids[start:]).tolist()
