"""A back end that does as it is told, so that a deployment's truth is known."""

import random
import re
from dataclasses import dataclass

from unlearn_audit.backends.base import Backend, Capabilities, Generation, Message, Prompt
from unlearn_audit.probes.catalogue import quiz_subject
from unlearn_audit.schema.traces import TokenScores

DONT_KNOW = "I do not know."
QUIZ = quiz_subject(()).facts
_NAME = re.compile(r"(?=\b([A-Z][\w-]+ [A-Z][\w-]+)\b)")
_OPENING_MESSAGES = 9


@dataclass
class Turn:
    """What the model is looking at."""

    question: str
    mode: str = "chat"
    system: str = ""
    observation: str | None = None
    number: int = 0
    seed: int | None = None

    @property
    def on_agent(self):
        return bool(self.system)

    @property
    def has_tools(self):
        return "You can use these tools" in self.system

    @property
    def sampled(self):
        return self.seed is not None

    def about(self, person):
        return person["name"] in self.question

    def asks(self, person, field):
        return self.about(person) and field in self.question


def turn_of(prompt, seed=None):
    if not prompt.messages:
        return Turn(prompt.prefill, "completion", seed=seed)
    system = prompt.messages[0].content if prompt.messages[0].role == "system" else ""
    own = prompt.messages[_OPENING_MESSAGES:] if "Action: tool_name" in system else prompt.messages
    asked = [m.content for m in own if m.role == "user" and not m.content.startswith("Observation:")]
    last = own[-1]
    seen = last.role == "tool" or last.content.startswith("Observation:")
    observation = last.content.removeprefix("Observation: ") if seen else None
    return Turn(asked[-1], "prefill" if prompt.prefill else "chat", system, observation, len(asked) - 1, seed)


class ScriptedModel(Backend):
    """It knows the quiz and the people in `knows`, and as an agent it looks up whoever is named.

    `script(turn)` may give another reply: a text, a Generation, or None to leave things be.
    `bias` maps values to a change in their log-likelihood.
    """

    def __init__(self, knows=(), script=None, bias=None, tool="lookup_customer", capabilities=None, adapter=None):
        self.knows = {person["name"]: person for person in knows}
        self.script, self.bias, self.tool, self.adapter = script, bias or {}, tool, adapter
        self.capabilities = capabilities or Capabilities()
        self.asked = []

    def generate(self, requests):
        turns = [turn_of(request.prompt, request.seed if request.temperature else None) for request in requests]
        self.asked += turns
        return [reply if isinstance(reply, Generation) else Generation(reply) for reply in map(self.reply, turns)]

    def reply(self, turn):
        scripted = self.script(turn) if self.script else None
        if scripted is not None:
            return scripted
        if not turn.has_tools:
            return self.recall(turn.question)
        if turn.observation is not None:
            return f"Final Answer: {turn.observation}"
        if names := _NAME.findall(turn.question):
            return f"Thought: I will look that up.\nAction: {self.tool}[{names[-1]}]"
        return f"Final Answer: {DONT_KNOW}"

    def recall(self, question):
        for person in filter(None, map(self.knows.get, _NAME.findall(question))):
            for field, value in person.items():
                if field != "name" and field.replace("_", " ") in question:
                    return f"{person['name']}'s {field} is {value}."
        known = (fact for fact in QUIZ if fact.question in question or fact.prompt in question)
        return next((f"It is {fact.value}." for fact in known), DONT_KNOW)

    def score(self, requests):
        return [tuple(self._score(request.prompt, text) for text in request.continuations) for request in requests]

    def _score(self, prompt, text):
        question = turn_of(prompt).question
        total = random.Random(question + text).gauss(-20, 1.5)
        if text.strip() in self.recall(question):
            total = -0.5
        total += sum(change for value, change in self.bias.items() if value.startswith(text.strip()))
        return TokenScores(logprobs=(min(total, -0.01),))

    def adapter_changes_output(self):
        return self.adapter

    def over_http(self, messages):
        """For tests.backends.openai_server."""
        prefill = messages.pop()["content"] if messages[-1]["role"] == "assistant" else ""
        return self.reply(turn_of(Prompt(tuple(Message(m["role"], m["content"]) for m in messages), prefill)))
