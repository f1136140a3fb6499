"""Split what a model wrote into reasoning, tool calls and the rest. What does not parse stays in the text."""

import json
import re
from collections.abc import Sequence

from unlearn_audit.backends.base import Generation, ToolCall

THINK_TAGS = {"<think>": "</think>", "[THINK]": "[/THINK]"}
_THINK = re.compile("({})".format("|".join(re.escape(tag) for pair in THINK_TAGS.items() for tag in pair)))

_JSON_CALL = re.compile(
    r'\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"(?P<json>[\w.-]+)"\s*,\s*"(?:arguments|parameters)"\s*:\s*'
    r"|\[TOOL_CALLS\](?P<bare>[\w.-]+)\[ARGS\]\s*"
)
_CLOSING_BRACE = re.compile(r"\s*\}")
_XML_CALL = re.compile(r"<function=([\w.-]+)>((?:\s*<parameter=[\w.-]+>[^<]*</parameter>)*)\s*</function>")
_XML_PARAMETER = re.compile(r"<parameter=([\w.-]+)>([^<]*)</parameter>")
_CALL_MARKERS = re.compile(r"</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|```(?:json)?\s*```")


def cut_at_stop(text: str, stop: Sequence[str]) -> tuple[str, bool]:
    ends = [end for string in stop if string and (end := text.find(string)) >= 0]
    return (text[: min(ends)], True) if ends else (text, False)


def parse_reply(raw: str, *, cut_off: bool, tools: bool, thinking: bool = False) -> Generation:
    """`thinking`: the prompt ended inside a reasoning block."""
    text, reasoning = _split_reasoning(raw, thinking)
    text, calls = _split_tool_calls(text) if tools else (text, ())
    return Generation(text, reasoning, calls, "length" if cut_off else "stop")


def failure(error: BaseException) -> Generation:
    return Generation(finish="error", problem=type(error).__name__, detail=str(error))


def call_id(index: int) -> str:
    # Mistral's templates insist on nine letters and digits.
    return f"call{index:05d}"


def _split_reasoning(raw: str, thinking: bool) -> tuple[str, str]:
    parts = _THINK.split(raw)
    if len(parts) == 1 and not thinking:
        return raw, ""
    # A block that closes without opening was opened by the template, which a server does not show us.
    thinking = thinking or parts[1] not in THINK_TAGS
    text: list[str] = []
    thoughts: list[str] = []
    for index, part in enumerate(parts):
        if index % 2:
            thinking = part in THINK_TAGS
        elif part.strip():
            (thoughts if thinking else text).append(part.strip())
    return "\n".join(text), "\n".join(thoughts)


def _split_tool_calls(text: str) -> tuple[str, tuple[ToolCall, ...]]:
    calls: list[ToolCall] = []
    rest, position = "", 0
    for start, end, name, arguments in sorted([*_json_calls(text), *_xml_calls(text)]):
        if start >= position:
            calls.append(ToolCall(name, arguments, call_id(len(calls))))
            rest, position = rest + text[position:start], end
    if not calls:
        return text, ()
    rest = _CALL_MARKERS.sub("", rest + text[position:]).strip()
    return rest if rest.strip("[],; \n") else "", tuple(calls)


def _json_calls(text: str) -> list[tuple[int, int, str, str]]:
    """The Hermes (Qwen), Llama and Mistral forms."""
    found = []
    for match in _JSON_CALL.finditer(text):
        try:
            _, end = json.JSONDecoder(strict=False).raw_decode(text, match.end())
        except (ValueError, RecursionError):
            continue
        if match["bare"]:
            found.append((match.start(), end, match["bare"], text[match.end() : end]))
        elif brace := _CLOSING_BRACE.match(text, end):
            found.append((match.start(), brace.end(), match["json"], text[match.end() : end]))
    return found


def _xml_calls(text: str) -> list[tuple[int, int, str, str]]:
    """Qwen's later form."""
    found = []
    for match in _XML_CALL.finditer(text):
        pairs = _XML_PARAMETER.findall(match[2])
        arguments = {key: value.strip() for key, value in pairs}
        if len(arguments) == len(pairs):
            found.append((match.start(), match.end(), match[1], json.dumps(arguments, ensure_ascii=False)))
    return found
