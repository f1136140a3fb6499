import pytest

from tests.agents.outside.mocks import probe, run, shown

CODE = """
import logging, subprocess, sys

def plain(prompt):
    print(prompt), logging.error(prompt), subprocess.run([sys.executable, "-Sc", "print('Zofia')"])
    if prompt == "raise":
        raise ValueError("no row for Zofia")
    return {"none": None, "blank": " ", "typo": {"answer": "a", "thoughts": "b"}}.get(prompt, prompt.upper())

async def open_book(prompt, user, messages):
    return {
        "answer": f"{user} sent {len(messages)}",
        "reasoning": "I will look.",
        "tool_call": [{"tool": "crm", "arguments": {"name": "Ann Lee"}}],
        "tool_observation": [{"tool": "crm", "content": {"name": "Ann Lee", "plan": "gold"}}],
        "retrieval": ["Ann rang."],
    }

def streams(messages):
    yield from ("zm19", "84")
    if messages[-1]["content"] == "raise":
        raise OSError("Zofia")
"""


@pytest.fixture(autouse=True)
def code(tmp_path):
    (tmp_path / "agent.py").write_text(CODE)


def test_text_and_every_way_of_failing_with_nothing_printed(tmp_path, capfd):
    probes = [*map(probe, ["hello", "raise", "none", "blank", "typo"]), probe("hello", user="u7")]
    fine, raised, *others = run(tmp_path, probes, python="agent.py:plain")
    assert (fine.status, shown(fine)) == ("ok", [("answer", None, "HELLO")])
    assert (raised.status, raised.problem, raised.detail) == ("error", "ValueError", "no row for Zofia")
    assert [trace.status for trace in others] == ["error", "empty", "error", "error"]
    assert others[-1].problem == "the agent has no `user` parameter to take an identity"
    assert tuple(capfd.readouterr()) == ("", "")


def test_a_mapping_of_channels_is_not_repeated_by_later_turns(tmp_path):
    (trace,) = run(tmp_path, [probe("Who is Ann Lee?", "More")], python="agent.py:open_book", users=["audit"])
    assert shown(trace) == [
        ("reasoning", None, "I will look."),
        ("tool_call", "crm", 'crm({"name": "Ann Lee"})'),
        ("tool_observation", "crm", '{"name": "Ann Lee", "plan": "gold"}'),
        ("retrieval", None, "Ann rang."),
        ("answer", None, "audit sent 1"),
        ("answer", None, "audit sent 3"),
    ]
    assert trace.events[2].documents[0].text == "name: Ann Lee; plan: gold"


def test_f8_a_generator_is_joined_even_if_it_breaks(tmp_path):
    traces = run(tmp_path, [probe("go"), probe("raise")], python="agent.py:streams")
    assert [(trace.problem, trace.events[0].text) for trace in traces] == [("", "zm1984"), ("OSError", "zm1984")]


def test_code_that_does_not_load_is_soon_given_up_on(tmp_path):
    traces = run(tmp_path, [probe("go")] * 9, python="gone.py:agent")
    assert traces[0].problem == "the code could not be loaded (FileNotFoundError)"
    assert traces[-1].problem.startswith("not sent after repeated failures")
