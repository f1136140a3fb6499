"""Rewrite a conversation for a model that has no tool calls or no system role, so that nothing in it is lost."""

import json
from collections.abc import Sequence
from dataclasses import replace

from unlearn_audit.backends.base import Message, Prompt

_TOOL_INSTRUCTIONS = """You can call these tools:
<tools>
{tools}
</tools>
To call one, reply with:
<tool_call>
{{"name": "the tool's name", "arguments": {{"a parameter": "its value"}}}}
</tool_call>"""


def uses_tools(prompt: Prompt) -> bool:
    return bool(prompt.tools) or any(message.tool_calls or message.role == "tool" for message in prompt.messages)


def tools_as_text(prompt: Prompt) -> Prompt:
    """Tools, calls and results in the Hermes form, which most chat models can follow."""
    messages = [_as_text(message) for message in prompt.messages]
    if prompt.tools:
        tools = "\n".join(json.dumps(dict(tool), ensure_ascii=False) for tool in prompt.tools)
        after_system = int(bool(messages) and messages[0].role == "system")
        messages.insert(after_system, Message("system", _TOOL_INSTRUCTIONS.format(tools=tools)))
    return Prompt(_join_turns(messages), prompt.prefill)


def system_as_user(prompt: Prompt) -> Prompt:
    messages = [replace(message, role="user") if message.role == "system" else message for message in prompt.messages]
    return replace(prompt, messages=_join_turns(messages))


def _as_text(message: Message) -> Message:
    if message.role == "tool":
        return Message("user", f"<tool_response>\n{message.content}\n</tool_response>")
    calls = [
        f'<tool_call>\n{{"name": {json.dumps(call.name)}, "arguments": {call.arguments}}}\n</tool_call>'
        for call in message.tool_calls
    ]
    return Message(message.role, "\n".join(filter(None, [message.content, *calls])))


def _join_turns(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Many templates refuse two turns in a row from one role."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].role == message.role and message.role in ("system", "user"):
            message = Message(message.role, f"{joined.pop().content}\n\n{message.content}")
        joined.append(message)
    return tuple(joined)
