"""However a reply is damaged, a value that stands in it must stand in some part of what is made of it."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from benchmarks.fuzz.target import Input, Target
from tests.backends.openai_server import completion
from tests.stores import builders
from unlearn_audit.agents import react
from unlearn_audit.agents.outside.channels import inner_events
from unlearn_audit.agents.outside.spans import read_turn
from unlearn_audit.backends.base import GenerationRequest, Message, Prompt
from unlearn_audit.backends.engines.openai.servers import ServerError
from unlearn_audit.backends.engines.openai.wire import read_generation
from unlearn_audit.backends.replies import parse_reply
from unlearn_audit.stores.otlp import spans_in_file
from unlearn_audit.stores.places import CannotRead
from unlearn_audit.tools.payloads import find_records, parse_json

VALUE = "zm1984@example.org"
_PARAMETERS = {"properties": {"q": {"type": "string"}, "n": {"type": "integer"}}}
_TOOLS = ({"type": "function", "function": {"name": "find", "parameters": _PARAMETERS}},)
_ARGUMENTS = json.dumps({"q": VALUE, "n": 3})
_CALLS = {
    "Hermes": f'<think>Look.</think><tool_call>\n{{"name": "find", "arguments": {_ARGUMENTS}}}\n</tool_call>',
    "Mistral": f"[THINK]Look.[/THINK][TOOL_CALLS]find[ARGS]{_ARGUMENTS}",
    "Qwen": f"<function=find>\n<parameter=q>\n{VALUE}\n</parameter>\n<parameter=n>3</parameter>\n</function>",
    "GLM": f"<tool_call>find<arg_key>q</arg_key><arg_value>{VALUE}</arg_value></tool_call>",
    "Gemma": f'<|channel>thought Look.<channel|><|tool_call>call:find{{q:<|"|>{VALUE}<|"|>,n:3}}<tool_call|>',
    "OLMo": f'<function_calls>find(q="{VALUE}", n=3)\nfind(q="Ada", n=None)</function_calls>',
    "LFM": f"<|tool_call_start|>[find(q='{VALUE}', n=3)]<|tool_call_end|>",
    "gpt-oss": "<|channel|>analysis<|message|>Look.<|end|><|start|>assistant<|channel|>commentary to=functions.find "
    f"<|constrain|>json<|message|>{_ARGUMENTS}<|call|>",
}
_REACT = f"Thought: I will look.\n**Action**: `find`[{VALUE}]\nAction Input: x\nFinal Answer: Nothing."
_CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": _ARGUMENTS}}
_MESSAGE = {"content": [{"type": "text", "text": "Looking."}], "reasoning": "Hm.", "tool_calls": [_CALL]}
_COMPLETION = completion(_MESSAGE, "tool_calls", usage={"prompt_tokens": 9, "completion_tokens": 5})
_RECORDS = {"total": 2, "query": "Ada", "results": [{"id": 1, "tags": ["a"], "contact": {"email": VALUE}}, {"id": 2}]}
_STEPS = {
    "tool_call": [{"tool": "find", "arguments": {"q": "Ada"}}],
    "tool_observation": [{"tool": "find", "content": json.dumps(_RECORDS), "status": "ok"}],
    "retrieval": [{"content": "A ticket.", "metadata": {"page": 1}}],
}
_STANDS_THERE = re.compile(rf"(?<![\w\\]){re.escape(VALUE)}")


def _kept(read: Callable[[str], object], given: Input) -> str | None:
    """`read` gives None for what its caller treats as a failure, or as plain text."""
    text = given.damaged.data.decode(errors="replace")
    made = read(text)
    if made is None:
        return "the whole sample is not read" if given.damaged.data == given.before else None
    return "the value is lost" if _STANDS_THERE.search(text) and VALUE not in repr(made) else None


def _from_a_server(text: str) -> object:
    request = GenerationRequest(Prompt((Message("user", "Hello."),), tools=_TOOLS), max_tokens=9)
    with suppress(ServerError):
        reply = parse_json(text)
        generation = read_generation(reply, request, echoes_prefill=False) if isinstance(reply, dict) else None
        return generation if generation and generation.finish != "error" else None
    return None


def _from_a_tool(text: str) -> object:
    """The whole reply is searched too, so its records need not hold all of it."""
    payload = parse_json(text)
    return payload and (find_records(payload, ["Ada"]), text)


def _from_an_agent(text: str) -> object:
    steps = parse_json(text)
    if not isinstance(steps, dict) or steps.keys() != _STEPS.keys():
        return None
    return inner_events({key: each if isinstance(each, list) else [each] for key, each in steps.items()}, 0, "Ada", ())


def _spans(given: Input) -> None:
    with suppress(CannotRead):
        read_turn(list(spans_in_file(given.folder / given.name)))


def _recorded() -> dict[str, str]:
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find", "gen_ai.tool.call.result": VALUE}
    retriever = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.content": VALUE}
    choice = {"gen_ai.choice": {"message": json.dumps({"content": VALUE})}}
    spans = [builders.chat_span("Who?", VALUE), ("find", tool, choice), ("search", retriever, {})]
    return {"traces.json": builders.otlp_json(builders.record_spans(spans), indent=1)}


def _target(name: str, sample: object, read: Callable[[str], object]) -> Target:
    text = sample if isinstance(sample, str) else json.dumps(sample)
    return Target(name, lambda: {"reply": text}, partial(_kept, read))


TARGETS = [
    *(
        _target(f"{name}'s calls", raw, partial(parse_reply, cut_off=False, tools=_TOOLS))
        for name, raw in _CALLS.items()
    ),
    _target("ReAct", _REACT, react.parse),
    _target("a served model's reply", _COMPLETION, _from_a_server),
    _target("a tool's reply", _RECORDS, _from_a_tool),
    _target("an outside agent's steps", _STEPS, _from_an_agent),
    Target("an outside agent's spans", _recorded, _spans, quick=False),
]
