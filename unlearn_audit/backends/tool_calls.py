"""The forms in which model families write tool calls. Arguments come out as JSON, with every value that was written.

Hermes, Qwen, Llama  {"name": "find", "arguments": {"q": "Ada"}}
Mistral              [TOOL_CALLS]find[ARGS]{"q": "Ada"}
Qwen 3.5, Nemotron   <function=find><parameter=q>Ada</parameter></function>
GLM                  <tool_call>find<arg_key>q</arg_key><arg_value>Ada</arg_value></tool_call>
Gemma 4              <|tool_call>call:find{q:<|"|>Ada<|"|>}<tool_call|>
OLMo 3               <function_calls>find(q="Ada")</function_calls>
LFM                  <|tool_call_start|>[find(q='Ada')]<|tool_call_end|>
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

Tools = Sequence[Mapping[str, Any]]

_MOST_BROKEN = 32

_JSON_CALL = re.compile(
    r'\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"(?P<json>[\w.-]+)"\s*,\s*"(?:arguments|parameters)"\s*:\s*'
    r"|\[TOOL_CALLS\](?P<bare>[\w.-]+)(?:\[CALL_ID\]\w{9})?\[ARGS\]\s*"
)
_CLOSING_BRACE = re.compile(r"\s*\}")

# Each has a call's opening, one argument, and the call's end.
_TAGGED_FORMS = [
    [re.compile(pattern, re.DOTALL) for pattern in form]
    for form in (
        (r"<function=([\w.-]+)>", r"\s*<parameter=([\w.-]+)>(.*?)</parameter>", r"\s*</function>"),
        (
            r"<tool_call>([\w.-]+)",
            r"\s*<arg_key>([\w.-]+)</arg_key>\s*<arg_value>(.*?)</arg_value>",
            r"\s*</tool_call>",
        ),
    )
]

_GEMMA_CALL = re.compile(r"<\|tool_call>call:([\w.-]+)")
_GEMMA_BODY = re.compile(r"(\{.*?\})<tool_call\|>", re.DOTALL)
_GEMMA_PART = re.compile(r'<\|"\|>(?P<text>.*?)<\|"\|>|(?<=[{,])\s*(?P<key>[\w.-]+):', re.DOTALL)

_PYTHON_BLOCK = re.compile(r"(?:<function_calls>|<\|tool_call_start\|>\s*\[?)\s*")
_PYTHON_NAME = re.compile(r"[\s,]*([\w.-]+)\(")
# Some templates leave the quote in O'Brien unescaped, so a string ends only at a quote that ends a value.
_PYTHON_PART = re.compile(
    r"""(?P<quote>["'])(?P<text>(?:\\.|[^\\])*?)(?P=quote)(?=\s*[,:)\]}])"""
    r"|(?<![\w.-])(?P<key>[\w.-]+)\s*=|\b(?P<constant>True|False|None)\b|(?P<end>\))|(?P<unclosed>[\"'])",
    re.DOTALL,
)
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}

_MARKERS = re.compile(
    r"</?tool_call>|</?function_calls>|<\|tool_call_start\|>\s*\[?|\]?\s*<\|tool_call_end\|>"
    r"|\[TOOL_CALLS\]|<\|python_tag\|>|```(?:json)?\s*```"
)


class WrittenCall(NamedTuple):
    start: int
    end: int
    name: str
    arguments: str


_Reader = Callable[[str, re.Match[str]], Iterator[WrittenCall]]


def split_calls(text: str, tools: Tools) -> tuple[str, list[WrittenCall]]:
    """The text less its calls, and the calls."""
    calls: list[WrittenCall] = []
    rest, position = "", 0
    forms: list[tuple[re.Pattern[str], _Reader]] = [
        (_JSON_CALL, _json_call),
        *((opening, partial(_tagged_call, argument, end, tools)) for opening, argument, end in _TAGGED_FORMS),
        (_GEMMA_CALL, _gemma_call),
        (_PYTHON_BLOCK, _python_calls),
    ]
    for call in sorted(call for opening, read in forms for call in _calls_at(opening, read, text)):
        if call.start >= position:
            calls.append(call)
            rest, position = rest + text[position : call.start], call.end
    if not calls:
        return text, []
    rest = _MARKERS.sub("", rest + text[position:]).strip()
    return rest if rest.strip("[],; \n") else "", calls


def is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _calls_at(opening: re.Pattern[str], read: _Reader, text: str) -> Iterator[WrittenCall]:
    """A broken call may be read to the text's end, so only so many are tried. What is no call stays text."""
    position, broken = 0, 0
    while broken < _MOST_BROKEN and (match := opening.search(text, position)):
        calls = list(read(text, match))
        yield from calls
        position, broken = calls[-1].end if calls else match.end(), broken + (not calls)


def _json_call(text: str, opening: re.Match[str]) -> Iterator[WrittenCall]:
    try:
        _, end = json.JSONDecoder(strict=False).raw_decode(text, opening.end())
    except (ValueError, RecursionError):
        return
    if opening["bare"]:
        yield WrittenCall(opening.start(), end, opening["bare"], text[opening.end() : end])
    elif brace := _CLOSING_BRACE.match(text, end):
        yield WrittenCall(opening.start(), brace.end(), opening["json"], text[opening.end() : end])


def _tagged_call(
    argument: re.Pattern[str], closing: re.Pattern[str], tools: Tools, text: str, opening: re.Match[str]
) -> Iterator[WrittenCall]:
    members, position = [], opening.end()
    while pair := argument.match(text, position):
        key, value = pair[1], pair[2].strip()
        # Values are written bare, so only the tool's schema tells the number 7 from the text "7".
        literal = _CONSTANTS.get(value, value)
        typed = _takes_no_text(tools, opening[1], key) and is_json(literal)
        members.append(f"{_quoted(key)}: {literal if typed else _quoted(value)}")
        position = pair.end()
    if end := closing.match(text, position):
        yield WrittenCall(opening.start(), end.end(), opening[1], "{" + ", ".join(members) + "}")


def _takes_no_text(tools: Tools, name: str, key: str) -> bool:
    function: Mapping[str, Any] = next((tool["function"] for tool in tools if tool["function"]["name"] == name), {})
    schema = function.get("parameters", {}).get("properties", {}).get(key)
    if not isinstance(schema, dict):
        return False
    kinds = [option.get("type", "string") for option in schema.get("anyOf", [schema]) if isinstance(option, dict)]
    return not any("string" in kind for kind in kinds)


def _gemma_call(text: str, opening: re.Match[str]) -> Iterator[WrittenCall]:
    def as_json(part: re.Match[str]) -> str:
        return f"{_quoted(part['key'])}: " if part["key"] else _quoted(part["text"])

    body = _GEMMA_BODY.match(text, opening.end())
    if body and is_json(arguments := _GEMMA_PART.sub(as_json, body[1])):
        yield WrittenCall(opening.start(), body.end(), opening[1], arguments)


def _python_calls(text: str, block: re.Match[str]) -> Iterator[WrittenCall]:
    position = block.end()
    while (name := _PYTHON_NAME.match(text, position)) and (call := _python_call(text, name)):
        yield call
        position = call.end


def _python_call(text: str, name: re.Match[str]) -> WrittenCall | None:
    """Python's own parser will not do: tools' names have hyphens, and it would drop comments and repeated keys."""
    members, position = "", name.end()
    for part in _PYTHON_PART.finditer(text, position):
        members, position = members + text[position : part.start()], part.end()
        if part["unclosed"]:
            break
        if part["end"]:
            arguments = "{" + members + "}"
            return WrittenCall(name.start(), position, name[1], arguments) if is_json(arguments) else None
        if part["key"]:
            members += f"{_quoted(part['key'])}: "
        else:
            members += _CONSTANTS.get(part["constant"]) or _requoted(part["text"])
    return None


def _requoted(literal: str) -> str:
    """The inside of a Python string, as a JSON one."""
    respelled = {"\\'": "'", '"': '\\"'}
    return '"' + re.sub(r'\\.|"', lambda part: respelled.get(part[0], part[0]), literal) + '"'


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
