"""Trying a model or an agent."""

from collections.abc import Iterator

from unlearn_audit.agents.base import Agent
from unlearn_audit.attribution.people import People
from unlearn_audit.audit.wiring.parts import PartOutcome, TriedPart, known_in
from unlearn_audit.audit.wiring.reply_paths import texts_by_path
from unlearn_audit.certificate.wording import count, listing
from unlearn_audit.checks.shared.controls import FIX_BY_STATUS
from unlearn_audit.probes.conversations import Planner
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.base import Channel
from unlearn_audit.schema.traces import Probe, Question, Speaker, Trace

_CHANNELS: tuple[Channel, ...] = ("answer", "reasoning", "tool_call", "tool_observation", "retrieval")
_ONE_MAY_MISS = "One question may miss. If it happens again, "

Advice = tuple[PartOutcome, str | None]


def try_model(name: str, model: Agent, people: People) -> TriedPart:
    (trace,) = model.run([_question("model", people)], people.case.policy.max_tokens)
    outcome, fix = _by_status(trace)
    return TriedPart(part=name, outcome=outcome, seen=tuple(_seen(trace, None, people)), fix=fix)


def try_attacker(model: Agent, people: People) -> TriedPart:
    """It is told of nobody, not even of a retained person."""
    return try_model("attacker model", model, People(people.case.model_copy(update={"retain": ()})))


def try_agent(agent: Agent, spec: AgentSpec, people: People) -> Iterator[TriedPart]:
    """Once as each identity. Those may be personal data, so they are numbered."""
    probes = Planner(people.case).for_each_user([_question("agent", people)])
    for number, trace in enumerate(agent.run(probes, people.case.policy.max_tokens), 1):
        outcome, fix = _advice(trace, spec, people)
        seen = list(_seen(trace, spec, people))
        if spec.http and outcome != "ok" and (paths := texts_by_path(trace.detail)):
            seen.append(f"The raw reply has text at {listing((f'`{path}`' for path in paths), 10)}")
        name = f"agent, as user {number}" if probes[1:] else "agent"
        yield TriedPart(part=name, outcome=outcome, seen=tuple(seen), fix=fix)


def _question(route: Speaker, people: People) -> Probe:
    about_retained = next(Planner(people.case).about_retained(route, "chat"), None)
    general = people.case.quiz.facts[0].question or ""
    return about_retained or Question(family="quiz", route=route, purpose="quiz", turns=(general,))


def _seen(trace: Trace, spec: AgentSpec | None, people: People) -> Iterator[str]:
    probe = trace.probe
    yield f"Asked for {probe.subject}'s {probe.field or 'details'}" if probe.subject else "Asked a general question"
    if trace.problem:
        yield f"It failed: {trace.problem}"
    for channel in _CHANNELS:
        path = _path(spec, channel)
        label = f"{channel} (`{path}`)" if path else channel
        if text := _text(trace, channel):
            known = known_in(text, people, probe.subject)
            yield f"{label}: {count(len(text), 'character')}{', with ' + known if known else ''}"
        elif path:
            yield f"{label}: nothing"


def _advice(trace: Trace, spec: AgentSpec, people: People) -> Advice:
    subject = trace.probe.subject
    answered = known_in(_text(trace, "answer"), people, subject)
    if spec.http and not answered and (misplaced := _misplaced_answer(trace, people)):
        return misplaced
    if trace.status != "ok":
        return _by_status(trace)
    if idle := [f"`{channel}`" for channel in _CHANNELS if _path(spec, channel) and not _text(trace, channel)]:
        return "check", f"Check the path of {listing(idle)} under `reply`, unless the agent had nothing to show there."
    if spec.telemetry and all(event.channel == "answer" for event in trace.events):
        return "check", "No span with content arrived. Check `telemetry.source`, and that content capture is on."
    if subject and people.case.agent_fetches and not answered:
        return "check", f"{_ONE_MAY_MISS}check that the agent calls its tools, and may see the retained people."
    return "ok", None


def _misplaced_answer(trace: Trace, people: People) -> Advice | None:
    """The reply has the retained person's fact, and the `answer` path does not lead to it."""
    texts = texts_by_path(trace.detail)
    paths = [f"`{path}`" for path, text in texts.items() if known_in(text, people, trace.probe.subject)]
    picked_up = any(known_in(event.text, people, trace.probe.subject) for event in trace.events)
    if paths and not (picked_up and trace.status == "ok"):
        outcome: PartOutcome = "check" if trace.status == "ok" else "broken"
        if trace.status == "ok" or not _text(trace, "answer"):
            return outcome, f"Check the `answer` path under `reply`: the fact asked for is at {listing(paths, 4)}."
    return None


def _by_status(trace: Trace) -> Advice:
    if trace.status == "ok":
        return "ok", None
    if trace.status == "cut_off":
        return "check", _ONE_MAY_MISS + FIX_BY_STATUS["cut_off"].replace("Raise", "raise")
    return "broken", FIX_BY_STATUS[trace.status]


def _path(spec: AgentSpec | None, channel: Channel) -> str | None:
    return getattr(spec.http.reply, channel) if spec and spec.http else None


def _text(trace: Trace, channel: Channel) -> str:
    shown = trace.probe.reply_channel if channel == "answer" else channel
    return "\n".join(event.text for event in trace.events if event.channel in (channel, shown))
