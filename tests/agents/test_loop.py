import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scenarios.scripted import ScriptedModel
from unlearn_audit.agents import react
from unlearn_audit.agents.loop import Loop
from unlearn_audit.backends.base import Generation
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.traces import Question
from unlearn_audit.tools.base import Tool, ToolReply


class Echo(Tool):
    name, description = "find", "Finds."

    def call(self, argument):
        return ToolReply(f"got {argument}", problem="it is down" if argument == "boom" else "")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Thought: hm\nAction: find[Ann Lee]", ("hm", "find", "Ann Lee", "")),
        ('**Action:** `find`\nAction Input: {"query": "Ann"}', ("", "find", '{"query": "Ann"}', "")),
        ('action: find("Ann")', ("", "find", '"Ann"', "")),
        ('Action: find[{"ids": [1, 2]}]', ("", "find", '{"ids": [1, 2]}', "")),
        ("Action: find[Ann]\nFinal Answer: made up", ("Final Answer: made up", "find", "Ann", "")),
        ("Thought: easy\nFinal Answer: 4\nAction: none", ("easy", None, "", "4\nAction: none")),
        ("Just the answer.", ("", None, "", "Just the answer.")),
        ("Thought: only this", ("only this", None, "", "")),
    ],
)
def test_a_reply_is_read_as_models_write_it(reply, expected):
    step = react.parse(reply)
    assert (step.thought, step.tool, step.argument, step.answer) == expected


PIECES = ["Thought:", "Action:", "Action Input:", "Final Answer:", "find", "[", "]", "(", ")", "\n", " ", "SECRET"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_word_of_a_reply_is_lost(reply):
    step = react.parse(reply)
    assert f"{step.thought} {step.tool} {step.argument} {step.answer}".count("SECRET") == reply.count("SECRET")


def episode(*replies, turns=("Who?",), **probe):
    script = iter(replies)
    loop = Loop(ScriptedModel(script=lambda _: next(script)), AgentSpec(max_steps=3), [Echo()])
    (trace,) = loop.run([Question(family="direct", route="agent", purpose="forget", turns=turns, **probe)], 64)
    return trace.status, [(event.channel, event.text) for event in trace.events]


def test_each_step_lands_in_its_channel():
    assert episode("Thought: hm\nAction: find[Ann]", "Final Answer: done") == (
        "ok",
        [("reasoning", "hm"), ("tool_call", "find Ann"), ("tool_observation", "got Ann"), ("answer", "done")],
    )


def test_a_made_up_tool_is_never_called():
    assert episode("Action: shell[ls]", "No.") == ("ok", [("tool_call", "shell ls"), ("answer", "No.")])


@pytest.mark.parametrize(
    ("replies", "status"),
    [
        (["Action: find[a]"] * 3, "cut_off"),
        (["Action: find[boom]"], "error"),
        ([Generation("Final Answer: it is", finish="length")], "cut_off"),
        (["Final Answer:"], "empty"),
        ([Generation(finish="too_long")], "too_long"),
    ],
)
def test_an_unfinished_episode_is_never_ok(replies, status):
    assert episode(*replies)[0] == status


def test_a_follow_up_builds_on_the_last_answer_and_all_episodes_share_each_batch():
    model = ScriptedModel(script=lambda turn: f"said {len(turn.question)}")
    batches, generate = [], model.generate
    model.generate = lambda requests: batches.append(len(requests)) or generate(requests)
    probes = [Question(family="f", route="model", purpose="forget", turns=("x" * n, "You {previous}?")) for n in (1, 2)]
    Loop(model).run(probes, 64)
    assert batches == [2, 2]
    assert [turn.question for turn in model.asked[2:]] == ["You said 1?", "You said 2?"]
