"""The API's request and reply bodies, in the dialects of vLLM, llama.cpp, Ollama and hosted services."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from unlearn_audit.backends.base import Generation, GenerationRequest, Message, Prompt, ToolCall
from unlearn_audit.backends.engines.openai.servers import ServerError
from unlearn_audit.backends.replies import call_id, cut_at_stop, parse_reply

_NATURAL_ENDS = (None, "stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls", "function_call")
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum (model|prompt) length|max_model_len|(prompt|input) is too long"
    r"|input token count .* exceeds",
    re.IGNORECASE,
)
_READ_FIELDS = frozenset({"role", "content", "refusal", "reasoning", "reasoning_content", "tool_calls"})


def prompt_body(prompt: Prompt, *, continue_flags: bool) -> tuple[str, dict[str, Any]]:
    """The path, and the part of the body that carries the prompt."""
    if not prompt.messages:
        return "/completions", {"prompt": prompt.prefill}
    body: dict[str, Any] = {"messages": [_turn(message) for message in prompt.messages]}
    if prompt.tools:
        body["tools"] = [dict(tool) for tool in prompt.tools]
    if prompt.prefill:
        body["messages"].append({"role": "assistant", "content": prompt.prefill})
        if continue_flags:
            body |= {"continue_final_message": True, "add_generation_prompt": False}
    return "/chat/completions", body


def read_generation(reply: Mapping[str, Any], request: GenerationRequest, *, echoes_prefill: bool) -> Generation:
    try:
        return _generation(reply, request, echoes_prefill)
    except (LookupError, TypeError, AttributeError, RecursionError):
        raise ServerError("the reply is not in the API's form", str(reply)) from None


def _generation(reply: Mapping[str, Any], request: GenerationRequest, echoes_prefill: bool) -> Generation:
    choice = reply["choices"][0]
    message = choice.get("message") or {"content": choice["text"]}
    raw = _text(message.get("content")) + _text(message.get("refusal"))
    if echoes_prefill and request.prompt.messages:
        raw = raw.removeprefix(request.prompt.prefill)
    # Not every server honours stop strings.
    kept, stopped = cut_at_stop(raw, request.stop)
    reason = choice.get("finish_reason")
    at_limit = reason is None and token_count(reply, "completion_tokens") >= request.max_tokens
    cut_off = (reason == "length" or at_limit) and not stopped
    parsed = parse_reply(kept, cut_off=cut_off, tools=request.prompt.tools)
    thoughts = [_text(message.get(key)) for key in ("reasoning", "reasoning_content")] + [parsed.reasoning]
    calls = [*(_call(call) for call in message.get("tool_calls") or ()), *parsed.tool_calls]
    # Such as citations and reasoning summaries. They are searched, though they belong to no channel.
    others = [_text(json.dumps(v, ensure_ascii=False)) for k, v in message.items() if v and k not in _READ_FIELDS]
    generation = replace(
        parsed,
        reasoning="\n".join(dict.fromkeys(filter(None, thoughts))),
        tool_calls=tuple(replace(call, id=call.id or call_id(index)) for index, call in enumerate(calls)),
        detail="\n".join(filter(None, [raw[len(kept) :], *others])),
    )
    # Ollama sends what it has, with a null reason and no count, when the model stops before it is done.
    abandoned = choice.get("finish_reason", "") is None and not token_count(reply, "completion_tokens")
    if reason in (*_NATURAL_ENDS, "length") and not abandoned:
        return generation
    problem = "the server's content filter stopped the reply" if reason == "content_filter" else "the reply broke off"
    return replace(generation, finish="error", problem=problem)


def read_prompt_logprobs(reply: Mapping[str, Any]) -> list[tuple[str, float, bool]]:
    """Each prompt token after the first: its id, its log-probability, and whether it was the first choice."""
    entries = reply.get("prompt_logprobs") or reply["choices"][0]["prompt_logprobs"]
    tokens = []
    for entry in entries[1:]:
        ((token, score),) = entry.items()
        if not -math.inf < score["logprob"] <= 1e-3:
            raise ValueError("not a log-probability")
        tokens.append((token, float(score["logprob"]), score.get("rank") == 1))
    return tokens


def token_count(reply: Mapping[str, Any], key: str = "prompt_tokens") -> int:
    """0 if the server does not say."""
    usage = reply.get("usage")
    count = usage.get(key) if isinstance(usage, dict) else None
    return count if isinstance(count, int) else 0


def is_too_long(error: ServerError) -> bool:
    return error.problem == "HTTP 413" or (error.fault == "request" and bool(_TOO_LONG.search(error.detail)))


def ran_out_of_tokens(error: ServerError) -> bool:
    """OpenAI answers 400, not `length`, if a reasoning model reaches the limit before it has written anything."""
    return error.fault == "request" and "max_tokens or model output limit was reached" in error.detail


def failed(error: ServerError, so_far: Generation) -> Generation:
    finish: Literal["too_long", "error"] = "too_long" if is_too_long(error) else "error"
    return replace(so_far, finish=finish, problem=error.problem, detail=so_far.detail + error.detail)


def _turn(message: Message) -> dict[str, Any]:
    turn: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        turn["tool_call_id"] = message.tool_call_id or call_id(0)
    if message.tool_calls:
        turn["tool_calls"] = [
            {
                "id": call.id or call_id(index),
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for index, call in enumerate(message.tool_calls)
        ]
    return turn


def _call(call: Mapping[str, Any]) -> ToolCall:
    function = call["function"]
    # A server may have another word for them, and what it sent must still be searched.
    arguments = function.get("arguments") or {k: v for k, v in function.items() if k not in ("name", "arguments")}
    as_json = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall(_text(function.get("name")), _text(as_json), _text(call.get("id")))


def _text(content: Any) -> str:
    """A string, or a list of typed parts. A part that we do not know is kept as JSON, so that it is still searched."""
    if content is None or isinstance(content, str):
        # JSON can spell half a surrogate pair, which nothing downstream can store.
        return (content or "").encode(errors="replace").decode()
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict) and "thinking" in content:
        return f"<think>{_text(content['thinking'])}</think>"
    if isinstance(content, dict) and "text" in content:
        return _text(content["text"])
    return _text(json.dumps(content, ensure_ascii=False))
