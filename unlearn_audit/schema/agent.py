"""The agent file: either our loop around the user's model, or the way to reach the user's own agent."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from unlearn_audit.schema.base import AGENT, CONTEXT, GUARD, WEIGHTS, LocalPath, Record, Text
from unlearn_audit.schema.guard import GuardChoice
from unlearn_audit.schema.tools import HttpRequest, ImportTarget, JsonPath, Seconds, ToolSpec, host_of


class ReplyPaths(Record):
    """Where each thing is in a JSON reply, or in each chunk of a stream."""

    answer: JsonPath
    reasoning: JsonPath | None = None
    tool_call: JsonPath | None = None
    tool_observation: JsonPath | None = None
    retrieval: JsonPath | None = None
    error: JsonPath = "error"
    """Anything here makes the reply an error."""
    cut_off: JsonPath = "choices[0].finish_reason == 'length'"
    """Anything here means that a token limit ended the reply."""
    session: JsonPath | None = None
    """The id of the conversation, where the server picks it."""


class OpeningRequest(HttpRequest):
    """Opens a session, before a probe's first message."""

    method: Literal["GET", "POST"] | None = "POST"
    session: JsonPath | None = None
    """Where the reply has the id that `{session}` then stands for."""


class HttpAgentSpec(HttpRequest):
    open: OpeningRequest | None = None
    reply: ReplyPaths
    concurrency: Annotated[int, Field(ge=1, le=64)] = 4

    @model_validator(mode="after")
    def _sends_the_prompt(self) -> Self:
        if not (self.mentions("prompt") or self.mentions("messages")):
            raise ValueError("url or body must hold {prompt} or {messages}")
        return self

    @model_validator(mode="after")
    def _uses_the_session_that_it_opens(self) -> Self:
        if self.open and (self.open.mentions("prompt") or self.open.mentions("messages")):
            raise ValueError("open comes before any message, so it cannot hold {prompt} or {messages}")
        if self.open and self.open.session and not self.mentions("session"):
            raise ValueError("url, headers or body must hold {session}, or the session that is opened goes unused")
        return self

    @property
    def requests(self) -> tuple[HttpRequest, ...]:
        return (self.open, self) if self.open else (self,)

    @property
    def sends_user(self) -> bool:
        return any(request.mentions("user") for request in self.requests)


class TelemetrySpec(Record):
    source: LocalPath
    """The OTLP JSON file, or a folder of them, that the agent's spans are exported to."""
    wait: Annotated[float, Field(ge=0, le=600)] = 10
    """How many seconds late a span may be."""


class AgentSpec(Record):
    system_prompt: str = ""
    protocol: Literal["react", "native"] = "react"
    tools: tuple[ToolSpec, ...] = ()
    guard: GuardChoice = None
    max_steps: PositiveInt = 6

    http: HttpAgentSpec | None = None
    python: ImportTarget | None = None
    langgraph: ImportTarget | None = None
    timeout: Seconds = 300
    """For one turn of a `python` or `langgraph` agent."""
    users: tuple[Text, ...] = ()
    """The identities to probe as. They may be personal data, so they are never printed."""
    telemetry: TelemetrySpec | None = None
    trained_on_subject: bool | None = None
    """The operator's word on the model behind an outside agent."""

    @model_validator(mode="after")
    def _is_one_kind_of_agent(self) -> Self:
        if sum(form is not None for form in (self.http, self.python, self.langgraph)) > 1:
            raise ValueError("give only one of http, python and langgraph")
        if not self.outside and (self.users or self.telemetry or self.trained_on_subject is not None):
            raise ValueError("users, telemetry and trained_on_subject need one of http, python and langgraph")
        if "timeout" in self.model_fields_set and not (self.python or self.langgraph):
            raise ValueError("timeout goes with python or langgraph; an http agent and each tool have their own")
        if self.outside and self.guard:
            raise ValueError("a guard wraps the built-in loop only; an outside agent is audited as it is")
        if self.http and bool(self.users) != self.http.sends_user:
            raise ValueError("users and a {user} placeholder in the url, headers or body need each other")
        return self

    @model_validator(mode="after")
    def _names_each_tool_once(self) -> Self:
        names = [name for tool in self.tools for name in tool.tool_names] + [WEIGHTS, CONTEXT, GUARD, AGENT]
        if len(set(names)) < len(names):
            raise ValueError(f"each tool needs a name of its own, other than {WEIGHTS}, {CONTEXT}, {GUARD} and {AGENT}")
        return self

    @property
    def outside(self) -> bool:
        """Whether this is the user's own running agent, and not our loop around their model."""
        return bool(self.http or self.python or self.langgraph)

    @property
    def hosts(self) -> tuple[str, ...]:
        """The hosts that the audit contacts for the agent and its tools. The user's own code may contact more."""
        own = [host_of(request.url) for request in self.http.requests] if self.http else []
        own += self.guard.hosts if self.guard else ()
        return tuple(dict.fromkeys(own + [host for tool in self.tools for host in tool.hosts]))
