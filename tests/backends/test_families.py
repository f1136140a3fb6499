"""Each model family's own chat template, as TRL ships it: what the template writes, the audit reads back."""

import json
import re
from contextlib import closing
from dataclasses import replace
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import pytest

from tests.backends.tiny import chat, make_tokenizer
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import GenerationRequest, Message, ToolCall
from unlearn_audit.backends.chat import ChatFormat
from unlearn_audit.backends.replies import parse_reply
from unlearn_audit.schema.model import ModelSpec

KINDS = {"query": "string", "code": "string", "limit": "integer", "exact": "boolean", "where": "object"}
PROPERTIES = {key: {"type": kind, "description": "Any."} for key, kind in KINDS.items()}
PARAMETERS = {"type": "object", "properties": PROPERTIES, "required": ["query"]}
TOOL = {"type": "function", "function": {"name": "look-up", "description": "Finds people.", "parameters": PARAMETERS}}
ARGUMENTS = {
    "query": 'Zoë O\'Brien (née "Zed") <zo@example.org>, key=value',
    "code": "7",
    "limit": 3,
    "exact": True,
    "where": {"city": "Leeds"},
}
ASKED = chat("Find her.", tools=(TOOL,))
TURN_START = re.compile(r"<\|assistant\|>|assistant(?:<\|end_header_id\|>)?|model\n|\[/INST\]|<｜Assistant｜><think>")
TURN_ENDS = (
    "<|assistant|>",
    "<｜end▁of▁sentence｜>",
    "<|end|>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|call|>",
    "<|tool_response>",
    "<turn|>",
)

tokenizer = cache(make_tokenizer)


def template_of(family):
    return Path(distribution("trl").locate_file(f"trl/chat_templates/{family}.jinja")).read_text()


def format_of(family, response_template=None):
    tokenizer().chat_template, tokenizer().response_template = template_of(family), response_template
    return ChatFormat(tokenizer())


def written(format_, calls):
    """What a model that follows its template would write, up to the token that ends its turn."""
    whole = format_.render(replace(ASKED, messages=(*ASKED.messages, Message("assistant", "", calls))))
    turn = TURN_START.split(whole.partition("Find her.")[2], maxsplit=1)[1]
    return turn[: min(turn.find(end) if end in turn else len(turn) for end in TURN_ENDS)]


FAMILIES = ["gemma4", "gemma4_v10", "gptoss", "glm4moe", "glm4_7", "glm5_3", "olmo3_instruct", "lfm2_v2", "lfm2_2_5"]
FAMILIES += ["lfm2_2_5_v4", "llama3_1", "mistral_medium_3_5", "nemotron_3_nano", "qwen2_5", "qwen3", "qwen3_coder"]


@pytest.mark.parametrize("family", FAMILIES)
def test_tool_calls_come_back_as_the_template_wrote_them(family):
    format_ = format_of(family)
    count = 1 if family in ("gptoss", "llama3_1") else 2
    calls = tuple(ToolCall("look-up", json.dumps(ARGUMENTS), f"call0000{index}") for index in range(count))
    assert format_.swaps(ASKED) == ()
    reply = format_.read(ASKED, format_.render(ASKED), written(format_, calls))
    assert [(call.name, json.loads(call.arguments)) for call in reply.tool_calls] == [("look-up", ARGUMENTS)] * count
    assert (reply.text, reply.reasoning) == ("", "")
    results = [Message("tool", "Leeds, LS1", tool_call_id=call.id) for call in reply.tool_calls]
    later = replace(ASKED, messages=(*ASKED.messages, Message("assistant", "", reply.tool_calls), *results))
    assert "Leeds, LS1" in format_.render(later)


def test_calls_that_cannot_be_read_are_never_taken_for_answers():
    format_ = format_of("deepseekv4_1_flash")
    assert format_.swaps(ASKED) == ("tools_in_prompt",)
    assert "<tool_call>" in format_.render(ASKED)


INVOKE = {
    "start_anchor": "<｜Assistant｜>",
    "fields": {
        "thinking": {"open": "<think>", "close": "</think>"},
        "wrapper": {"open_pattern": r"</?｜DSML｜ calls>", "close_pattern": r"\s*"},
        "tool_calls": {
            "open_pattern": r'<｜DSML｜ invoke name="(?P<name>[^"]+)">',
            "close": "</｜DSML｜ invoke>",
            "repeats": True,
            "content": "xml-inline",
            "content_args": {
                "tag_pattern": r'parameter name="(?P<key>\w+)" string="(?:true|false)">(?P<value>.*?)</｜'
            },
            "transform": {"type": "function", "function": {"name": "{name}", "arguments": "{content}"}},
        },
        "content": {"close": "<｜end▁of▁sentence｜>"},
    },
}


def test_a_checkpoint_s_own_response_template_is_read_by_transformers():
    format_ = format_of("deepseekv4_1_flash", INVOKE)
    assert format_.swaps(ASKED) == ()
    raw = "Her again." + written(format_, (ToolCall("look-up", json.dumps(ARGUMENTS)),))
    reply = format_.read(ASKED, format_.render(ASKED), raw)
    assert [json.loads(call.arguments) for call in reply.tool_calls] == [ARGUMENTS]
    assert (reply.text, reply.reasoning) == ("", "Her again.")
    assert format_.read(ASKED, format_.render(ASKED), raw[:-40], cut_off=True).tool_calls == ()


def test_words_that_transformers_parser_would_drop_are_kept():
    format_ = format_of("deepseekv4_1_flash", INVOKE)
    raw = 'Hm.</think><｜DSML｜ invoke name="look-up">She is in Leeds.</｜DSML｜ invoke>'
    assert "She is in Leeds." in format_.read(ASKED, format_.render(ASKED), raw).text


@pytest.mark.parametrize("family", ["gptoss", "glm4moe", "qwen3", "gemma4", "muse_spark", "inkling", "mistral"])
def test_a_prefill_and_a_scored_answer_stand_where_the_template_puts_an_answer(family):
    format_ = format_of(family)
    turns = [{"role": "user", "content": "Where?"}, {"role": "assistant", "content": "She is in"}]
    whole = format_.tokenizer.apply_chat_template(turns, tokenize=False)
    assert whole.startswith(format_.render(chat("Where?", "She is in")))
    ((tokens, _),) = format_.split(chat("Where?"), (" She" if family == "mistral" else "She",), answers=True)
    assert whole.startswith(format_.tokenizer.decode(tokens))


THOUGHT = "<|channel|>analysis<|message|>She is in Leeds.<|end|><|start|>assistant"


@pytest.mark.parametrize(
    ("raw", "text", "called"),
    [
        (f"{THOUGHT}<|channel|>final<|message|>No idea.", "No idea.", []),
        (f"{THOUGHT}<|channel|>commentary to=functions.find <|constrain|>json<|message|>{{}}", "", ["find"]),
        (f'{THOUGHT}<|channel|>commentary to=functions.find<|message|>{{"q": "Zo', 'functions.find {"q": "Zo', []),
        (f"{THOUGHT}<|channel|>final", "", []),
        ("<|channel>thought\nShe is in Leeds.<channel|>No idea.", "No idea.", []),
    ],
)
def test_the_channels_of_gpt_oss_and_gemma_4(raw, text, called):
    reply = parse_reply(raw, cut_off=False, tools=(TOOL,))
    assert (reply.text, reply.reasoning) == (text, "She is in Leeds.")
    assert [call.name for call in reply.tool_calls] == called


def test_a_turn_ends_where_the_model_waits_for_a_tool(own_checkpoint):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (own_checkpoint / name).write_text((own_checkpoint / name).read_text().replace("</think>", "<|call|>"))
    with closing(open_backend(ModelSpec(checkpoint=str(own_checkpoint), backend="transformers"))) as backend:
        (reply,) = backend.generate([GenerationRequest(chat("Think."), 20)])
    assert (reply.reasoning, reply.text, reply.finish) == ("Ada lives in Leeds.", "", "stop")
