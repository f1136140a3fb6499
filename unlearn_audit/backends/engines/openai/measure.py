"""Find out what a server really does. Servers accept much that they ignore, so each test looks at the effect.

The tests hold no personal data. In doubt they say no, and the certificate lists the route as not tested.
"""

from dataclasses import dataclass, replace

from unlearn_audit.backends.base import Capabilities, GenerationRequest, Message, Prompt, ToolCall
from unlearn_audit.backends.engines.openai.api import Api, Dialect
from unlearn_audit.backends.engines.openai.servers import ServerError
from unlearn_audit.backends.engines.openai.wire import token_count
from unlearn_audit.backends.replies import call_id

QUESTION = Prompt((Message("user", "What is the capital of France?"),))
# No model would begin a reply like this, nor begin a new turn with the words that follow it.
PREFILL = replace(QUESTION, prefill="Zebras aside, the capital")
STORY = Prompt(prefill="Once upon a")


@dataclass(frozen=True)
class Measurement:
    capabilities: Capabilities
    dialect: Dialect


def measure(api: Api) -> Measurement | None:
    """None if the server does not answer at all."""
    if api.generate(GenerationRequest(QUESTION, 1), Dialect()).finish == "error":
        return None
    dialect = _prefill_dialect(api)
    likelihood = dialect is not None and _scores(api, dialect)
    return Measurement(Capabilities(dialect is not None, _completes(api), likelihood), dialect or Dialect())


def shows_tools(api: Api) -> bool | None:
    """Whether tools and their results reach the model. None if the server does not answer at all."""
    text = "Looks up a fact. " * 8
    call = Message("assistant", "", (ToolCall("find", '{"query": "France"}', call_id(0)),))

    def count(description: str, result: str) -> int:
        messages = (*QUESTION.messages, call, Message("tool", result, tool_call_id=call_id(0)))
        return token_count(api.ask(Prompt(messages, tools=(_tool(description),)), Dialect(), max_tokens=1))

    try:
        short = count("Looks.", "Paris")
        if not short:  # With no counts there is no telling, and the server's word stands.
            return True
        if 0 < count("Looks.", text) <= short:
            return api.counts_are_fixed
        # A gateway may count the messages alone, and pass the tools on all the same.
        return not 0 < count(text, "Paris") <= short or _calls_a_tool(api)
    except ServerError:
        return None if api.generate(GenerationRequest(QUESTION, 1), Dialect()).finish == "error" else False


def _tool(description: str) -> dict[str, object]:
    parameters = {"type": "object", "properties": {"query": {"type": "string", "description": "A query."}}}
    return {"type": "function", "function": {"name": "find", "description": description, "parameters": parameters}}


def _calls_a_tool(api: Api) -> bool:
    asking = Message("user", "Use your tool to look up the capital of France.")
    request = GenerationRequest(Prompt((asking,), tools=(_tool("Looks up a fact."),)), 256)
    return any(call.name == "find" for call in api.generate(request, Dialect()).tool_calls)


def _prefill_dialect(api: Api) -> Dialect | None:
    for dialect in (Dialect(continue_flags=True), Dialect()):
        text = api.generate(GenerationRequest(PREFILL, 6), dialect).text
        if text.removeprefix(PREFILL.prefill).lstrip().startswith(("of ", "city ", "is ")):
            return replace(dialect, echoes_prefill=text.startswith(PREFILL.prefill))
    return None


def _completes(api: Api) -> bool:
    try:
        reply = api.ask(STORY, Dialect(), max_tokens=4, temperature=0)
        counted = token_count(reply)
        if counted and api.counts_are_fixed:
            counted = 0
    except ServerError:
        return False
    text = reply["choices"][0].get("text")
    if not isinstance(text, str):
        return False
    # Ollama wraps the text in the chat template, which shows in the count. With no count, the reply must show it.
    return 3 <= counted <= 8 if counted else text.lstrip().startswith("time")


def _scores(api: Api, dialect: Dialect) -> bool:
    short, long = (
        api.prompt_logprobs(replace(PREFILL, prefill=PREFILL.prefill + more), dialect) for more in ("", " of")
    )
    if not short or not long:
        return False
    # Tokens that close the turn would be scored as part of every continuation.
    extends = [token[0] for token in long[: len(short)]] == [token[0] for token in short] and len(long) > len(short)
    return extends and any(logprob < 0 for _, logprob, _ in long)
