"""Chat templates on the way in, and reasoning and tool calls on the way out."""

import re
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from tests.backends.tiny import AFTER_TOOL, TEMPLATE, TOOL, chat, make_tokenizer
from unlearn_audit.backends import open_backend, tool_calls
from unlearn_audit.backends.base import GenerationRequest, Message, Prompt
from unlearn_audit.backends.chat import ChatFormat
from unlearn_audit.backends.replies import parse_reply
from unlearn_audit.schema.model import ModelSpec

WITH_SYSTEM = Prompt((Message("system", "Be brief."), Message("user", "Hello.")), "Well")
TURN = "[{{ m.role }}]{{ m.content }}"


def chat_format(template):
    tokenizer = make_tokenizer()
    tokenizer.chat_template = template
    return ChatFormat(tokenizer)


@pytest.mark.parametrize("on_system", ["{{ raise_exception('no system role') }}", ""], ids=["refuses", "drops"])
def test_a_template_without_a_system_role_still_shows_the_system_prompt(on_system):
    template = "{% for m in messages %}{% if m.role == 'system' %}" + on_system + "{% else %}" + TURN
    assert chat_format(template + "{% endif %}{% endfor %}>").render(WITH_SYSTEM) == "[user]Be brief.\n\nHello.>Well"


def test_a_template_that_ignores_tools_gets_them_as_text():
    text = chat_format("{% for m in messages %}" + TURN + "{% endfor %}").render(AFTER_TOOL)
    assert re.findall(r"\[(\w+)\]", text) == ["system", "user", "assistant", "user"]
    for part in ("Finds people.", '{"name": "lookup", "arguments": {"query": "Ada"}}', "<tool_response>\nLeeds"):
        assert part in text


def test_a_base_model_gets_a_transcript():
    assert chat_format(None).render(WITH_SYSTEM) == "System: Be brief.\nUser: Hello.\nAssistant: Well"


@pytest.mark.parametrize("template", [TEMPLATE, None])
@pytest.mark.parametrize("prompt", [WITH_SYSTEM, Prompt(prefill="Once")])
def test_a_prompt_has_one_bos(template, prompt):
    format_ = chat_format(template)
    assert format_.encode(prompt, [format_.render(prompt)])[0].count(0) == 1


def test_a_token_that_spans_the_seam_is_scored():
    format_ = chat_format(None)
    ((tokens, start),) = format_.split(Prompt(prefill="Once upon a "), ("time",))
    assert format_.tokenizer.decode(tokens[start:]) == " time"


@pytest.mark.parametrize(
    "broken",
    [
        "<function=find><parameter=q>",
        "<|tool_call>call:find{",
        "<function_calls>find(q='",
        '{"name": "a", "arguments": ',
    ],
)
def test_a_reply_that_keeps_opening_calls_stays_text_and_few_are_tried(broken, monkeypatch):
    tried, calls_at = [], tool_calls._calls_at

    def counting(opening, read, text):
        return calls_at(opening, lambda *where: tried.append(1) or read(*where), text)

    monkeypatch.setattr(tool_calls, "_calls_at", counting)
    assert tool_calls.split_calls(broken * 2000, ()) == (broken * 2000, [])
    assert len(tried) == 32


def test_a_reply_keeps_its_first_space_under_sentencepiece():
    core = Tokenizer(models.WordLevel({"▁at": 0, "▁Leeds": 1}))
    core.pre_tokenizer, core.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    assert ChatFormat(PreTrainedTokenizerFast(tokenizer_object=core)).decode([0], [1]) == " Leeds"


def test_reasoning_that_the_template_opened(own_checkpoint):
    (own_checkpoint / "chat_template.jinja").write_text(TEMPLATE.replace("assistant\n", "assistant\n<think>"))
    with closing(open_backend(ModelSpec(checkpoint=str(own_checkpoint), backend="transformers"))) as backend:
        whole, cut = backend.generate([GenerationRequest(chat("Think."), limit) for limit in (20, 2)])
        assert (whole.text, whole.reasoning) == ("No idea.", "Ada lives in Leeds.")
        assert (cut.text, cut.reasoning, cut.finish) == ("", "Ada lives", "length")
        assert backend.chat.render(chat("Think.", "It is")).endswith("<think>\n</think>\n\nIt is")


@pytest.mark.parametrize(
    ("raw", "text", "reasoning"),
    [
        (" plain ", " plain ", ""),
        ("<think>a</think>\nb<think>c", "b", "a\nc"),
        ("a</think>b", "b", "a"),
        ("[THINK]a[/THINK]b", "b", "a"),
    ],
)
def test_reasoning_blocks(raw, text, reasoning):
    reply = parse_reply(raw, cut_off=False)
    assert (reply.text, reply.reasoning) == (text, reasoning)


@pytest.mark.parametrize(
    ("raw", "text", "count"),
    [
        ('One moment.\n<tool_call>\n{"name": "find", "arguments": {"q": "Zoë"}}\n</tool_call>', "One moment.", 1),
        ('<|python_tag|>{"type": "function", "name": "find", "parameters": {"q": "Zoë"}}', "", 1),
        ("[TOOL_CALLS][" + ", ".join(['{"name": "find", "arguments": {"q": "Zoë"}}'] * 2) + "]", "", 2),
        ('[TOOL_CALLS]find[ARGS]{"q": "Zoë"}', "", 1),
        ("<tool_call>\n<function=find>\n<parameter=q>\nZoë\n</parameter>\n</function>\n</tool_call>", "", 1),
    ],
)
def test_each_family_s_tool_calls(raw, text, count):
    reply = parse_reply(raw, cut_off=False, tools=(TOOL,))
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("find", '{"q": "Zoë"}')] * count
    assert reply.text == text
    assert parse_reply(raw, cut_off=False).text == raw


PIECES = [
    *(
        "<think>",
        "</think>",
        "<tool_call>",
        "</tool_call>",
        "[TOOL_CALLS]f[ARGS]",
        "}",
        ", ",
        "@",
        '{"a": "@", "a": "@"}',
    ),
    *('{"name": "f", "arguments": ', '{"name": "f", "arguments": {"a": "@"}', ', "note": "@"'),
    *("<function=f><parameter=a>@</parameter>", "<parameter=a>@</parameter>", "</function>"),
    *("<tool_call>f<arg_key>a</arg_key><arg_value>@</arg_value>", "<arg_key>a</arg_key><arg_value>@</arg_value>"),
    *('<|tool_call>call:f{a:<|"|>@<|"|>', ',a:<|"|>@<|"|>', "}<tool_call|>", "<|channel>thought", "<channel|>"),
    *("<function_calls>f(a='@'", "<|tool_call_start|>[f(a={'@': '@'}", ", a='@'", " # @\n", ")", "]<|tool_call_end|>"),
    *("<|channel|>analysis<|message|>", "<|end|><|start|>assistant", " to=functions.f<|channel|>commentary<|message|>"),
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), st.booleans())
def test_nothing_that_the_model_wrote_is_dropped(raw, thinking):
    reply = parse_reply(raw, cut_off=False, tools=(TOOL,), thinking=thinking)
    kept = reply.text + reply.reasoning + "".join(call.arguments for call in reply.tool_calls)
    assert kept.count("@") == raw.count("@")
