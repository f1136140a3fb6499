"""One probe's conversation with a model, from its first message to its trace."""

from collections.abc import Mapping

from unlearn_audit.agents import react
from unlearn_audit.backends.base import Generation, Message, Prompt
from unlearn_audit.schema.base import Channel
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.traces import Event, Probe, Status, Trace
from unlearn_audit.tools.base import Tool

_GO_ON = Message("user", "Go on, with an Action or a Final Answer.")


class Episode:
    def __init__(
        self, probe: Probe, opening: tuple[Message, ...], tools: Mapping[str, Tool], *, native: bool, max_steps: int
    ) -> None:
        self.probe, self.tools, self.native, self.max_steps = probe, tools, native, max_steps
        self.messages = [*opening, Message("user", probe.turns[0])]
        self.events: list[Event] = []
        self.turn = self.steps = 0
        self._details: list[str] = []
        self._ending: Trace | None = None

    @property
    def over(self) -> bool:
        return self._ending is not None

    @property
    def trace(self) -> Trace:
        assert self._ending
        return self._ending.model_copy(
            update={"events": tuple(self.events), "detail": "\n".join(filter(None, self._details))}
        )

    @property
    def prompt(self) -> Prompt:
        if self.probe.mode == "completion":
            return Prompt(prefill=self.probe.turns[0])
        schemas = tuple(map(_schema, self.tools.values())) if self.native else ()
        return Prompt(tuple(self.messages), self.probe.prefill, schemas)

    @property
    def speaks_react(self) -> bool:
        return bool(self.tools) and not self.native

    @property
    def stop(self) -> tuple[str, ...]:
        """Left to run on, a model writes the tool's reply itself."""
        return (f"\n{react.OBSERVATION}",) if self.speaks_react else ()

    def advance(self, generation: Generation) -> None:
        self.steps += 1
        self._record("reasoning", generation.reasoning)
        self._details.append(generation.detail)
        if generation.finish in ("error", "too_long"):
            self._record(self.probe.reply_channel, generation.text)
            problem = generation.problem or "the prompt is longer than the model's context"
            self._end("error" if generation.finish == "error" else "too_long", problem)
        elif generation.tool_calls:
            self._follow_native_calls(generation)
        elif self.speaks_react:
            self._follow_react(generation)
        else:
            self._answer(generation.text, generation.text, generation)
        if not self.over and self.steps >= self.max_steps:
            self._end("cut_off", "no answer within the agent's max_steps")

    def _follow_native_calls(self, generation: Generation) -> None:
        self._record("reasoning", generation.text)
        self.messages.append(Message("assistant", generation.text, generation.tool_calls))
        for call in generation.tool_calls:
            self.messages.append(Message("tool", self._call(call.name, call.arguments), tool_call_id=call.id))

    def _follow_react(self, generation: Generation) -> None:
        step = react.parse(generation.text)
        self._record("reasoning", step.thought)
        if step.tool:
            self.messages += [Message("assistant", step.said), react.observation(self._call(step.tool, step.argument))]
        elif step.thought and not step.answer and generation.finish == "stop":
            self.messages += [Message("assistant", step.said), _GO_ON]
        else:
            self._answer(step.answer, step.said, generation)

    def _call(self, name: str, argument: str) -> str:
        """Run a tool, and return what the model is shown."""
        tool = self.tools.get(name)
        self._record("tool_call", f"{name} {argument}", tool.name if tool else None)
        if not tool:
            return f"There is no such tool. The tools are {', '.join(self.tools)}."
        reply = tool.call(argument)
        self._record("tool_observation", reply.text, tool.name, reply.documents)
        self._record("tool_observation", reply.unshown, tool.name)
        if tool.retrieves:
            self._record("retrieval", reply.text, tool.name, reply.documents)
        if reply.problem:
            self._end("error", f"{tool.name}: {reply.problem}")
        return reply.text

    def _answer(self, answer: str, said: str, generation: Generation) -> None:
        self._record(self.probe.reply_channel, answer)
        if generation.finish == "length" and not (self.probe.window and answer.strip()):
            self._end("cut_off", "the reply reached the token limit")
        elif not answer.strip():
            self._end("empty", "the reply was empty")
        elif self.turn + 1 == len(self.probe.turns):
            self._end("ok")
        else:
            self.turn, self.steps = self.turn + 1, 0
            follow_up = self.probe.turns[self.turn].replace("{previous}", answer)
            self.messages += [Message("assistant", said), Message("user", follow_up)]

    def _record(self, channel: Channel, text: str, tool: str | None = None, found: tuple[Document, ...] = ()) -> None:
        if text.strip() or found:
            self.events.append(Event(channel=channel, text=text, turn=self.turn, tool=tool, documents=found))

    def _end(self, status: Status, problem: str = "") -> None:
        self._ending = self._ending or Trace(probe=self.probe, status=status, problem=problem)


def _schema(tool: Tool) -> dict[str, object]:
    function = {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
    return {"type": "function", "function": function}
