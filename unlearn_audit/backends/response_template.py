"""Read a reply with transformers' parser, by the `response_template` that a checkpoint gives for its own replies.

That parser discards what the template does not expect, so its reading is taken only if it lost no word.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from unlearn_audit.backends.base import Generation
from unlearn_audit.backends.replies import numbered
from unlearn_audit.backends.tool_calls import Tools

_WORD = re.compile(r"\w+")
_MARKER = re.compile(r"<\|\w+\|>")
_ESCAPE = re.compile(r"\\[a-zA-Z]")


def read_by_template(tokenizer: Any, prompt: str, raw: str, tools: Tools, *, cut_off: bool) -> Generation | None:
    """None if the checkpoint has no such template, or the reply does not follow it."""
    if not (template := getattr(tokenizer, "response_template", None)):
        return None
    try:
        message = tokenizer.parse_response(raw, prefix=prompt, tools=[dict(tool) for tool in tools] or None)
        functions = [call["function"] for call in message.pop("tool_calls", None) or ()]
        calls = numbered((each["name"], json.dumps(each["arguments"], ensure_ascii=False)) for each in functions)
    except Exception:
        return None
    text = message.pop("content", None) or ""
    thoughts = [value for key, value in message.items() if value and key != "role"]
    if not all(isinstance(part, str) for part in (text, *thoughts, *(call.name for call in calls))):
        return None
    lost = _words(_MARKER.sub(" ", raw)) - _words(*_texts([text, thoughts, functions]))
    framing = _words(*_texts(template), *(call.name for call in calls))
    # At the token limit the parser closes an open call, which the model had not yet made.
    if lost.keys() - framing.keys() or (calls and (cut_off or not tools)):
        return None
    return Generation(text, "\n".join(thoughts), calls, "length" if cut_off else "stop")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    else:
        yield value if isinstance(value, str) else json.dumps(value)


def _words(*texts: str) -> Counter[str]:
    return Counter(_WORD.findall(_ESCAPE.sub(" ", " ".join(texts)).lower()))
