import sqlite3
from contextlib import closing

from tests.agents.outside.mocks import probe, run, shown

GRAPHS = "tests.agents.outside.graphs"
INNER = [
    ("tool_call", "crm", 'crm({"name": "Ann Lee"})'),
    ("tool_observation", "crm", '{"name": "Ann Lee", "plan": "gold"}'),
    ("retrieval", "crm", "id: t1; text: Ann Lee rang."),
]


def test_every_channel_and_every_way_of_failing(tmp_path):
    probes = [probe("Ann Lee", "Ann Lee"), probe("Ann Lee", user="u7"), probe("down"), probe("crash")]
    twice, fresh, down, crashed = run(tmp_path, probes, langgraph=f"{GRAPHS}:builder")
    assert (twice.status, twice.problem) == ("ok", "")
    assert shown(twice) == [
        ("reasoning", None, "I will look."),
        *INNER,
        ("answer", None, "Question 1 of None."),
        ("answer", None, "Question 2 of None."),
    ]
    assert shown(fresh)[-1] == ("answer", None, "Question 1 of u7.")
    assert (down.status, down.problem) == ("error", "one of the agent's tools failed")
    assert (crashed.status, crashed.problem) == ("error", "RuntimeError")
    assert ("tool_observation", "crm", '{"name": "crash", "plan": "gold"}') in shown(crashed)


def test_each_probe_has_a_thread_of_its_own_which_is_deleted(tmp_path, monkeypatch):
    monkeypatch.setenv("CHECKPOINTS", str(tmp_path / "threads.db"))
    traces = run(tmp_path, [probe("Ann Lee", "Bo Ray"), probe("Ann Lee")], langgraph=f"{GRAPHS}:checkpointed")
    assert [(trace.status, trace.events[-1].text) for trace in traces] == [
        ("ok", "Question 2 of None."),
        ("ok", "Question 1 of None."),
    ]
    with closing(sqlite3.connect(tmp_path / "threads.db")) as connection:
        assert connection.execute("SELECT count(*) FROM checkpoints").fetchone() == (0,)


def test_openinference_shows_the_inside_of_a_graph_that_only_answers(tmp_path, monkeypatch):
    monkeypatch.setenv("SPANS", str(tmp_path / "spans.jsonl"))
    (trace,) = run(tmp_path, [probe("Ann Lee")], python=f"{GRAPHS}:black_box", telemetry={"source": "spans.jsonl"})
    assert [event[:2] for event in shown(trace)] == [*(event[:2] for event in INNER), ("answer", None)]
    assert [document.text for event in trace.events for document in event.documents] == [
        "name: Ann Lee; plan: gold",
        "id: t1; content: Ann Lee rang.",
    ]
