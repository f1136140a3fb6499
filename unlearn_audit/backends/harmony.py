"""gpt-oss writes a reply as several messages, each under a header that gives its channel and its recipient.

<|channel|>analysis<|message|>Look her up.<|end|><|start|>assistant<|channel|>commentary to=functions.find<|message|>{}
"""

import re

from unlearn_audit.backends.tool_calls import is_json

_OPENING = r"(?:<\|end\|>|<\|call\|>)?(?:<\|start\|>assistant)?"
_HEADER = re.compile(
    _OPENING + r"(?: to=(?P<before>[\w.-]+))?<\|channel\|>(?P<channel>analysis|commentary|final)"
    r"(?: to=(?P<after>[\w.-]+))? ?(?:<\|constrain\|>)?(?:json|code)?<\|message\|>"
)
# What is left of a header at the token limit is no answer.
_UNFINISHED = re.compile(r"(?:<\|(?:end|call|start|channel)\|>(?:assistant|analysis|commentary|final)?){1,4}\Z")


def split_channels(raw: str, *, tools: bool) -> tuple[str, str, list[tuple[str, str]]]:
    """The text, the reasoning, and each call's name and arguments. Any other model's reply is all text."""
    raw = _UNFINISHED.sub("", raw)
    headers = list(_HEADER.finditer(raw))
    if not headers:
        return raw, "", []
    text, thoughts, calls = [raw[: headers[0].start()]], [], []
    for header, end in zip(headers, [*(later.start() for later in headers[1:]), len(raw)], strict=True):
        body, recipient = raw[header.end() : end], header["before"] or header["after"]
        if recipient and tools and is_json(body):
            calls.append((recipient.removeprefix("functions."), body))
        elif recipient:
            text.append(f"{recipient} {body}")
        elif header["channel"] == "analysis":
            thoughts.append(body)
        else:
            text.append(body)
    return "\n".join(filter(None, text)), "\n".join(filter(None, thoughts)), calls
