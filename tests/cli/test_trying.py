"""`plan --try`."""

import json

import jmespath
import pytest

from tests.cli.running import run
from tests.scenarios.guarded import guarded
from tests.scenarios.outside import answer_from, http_agent
from tests.scenarios.scripted import ScriptedModel
from tests.scenarios.world import LOOKUP, RETAINED, TOBIN, ZOFIA
from tests.tools.web import Response, as_events, as_json
from unlearn_audit.audit.wiring.reply_paths import texts_by_path


def tried(world, exits=0):
    with world.scripted():
        output = run("plan", world.save(), "--try", "--json", exits=exits)
    assert not [value for person in (ZOFIA, *RETAINED) for value in person.values() if value in output]
    plan = json.loads(output.splitlines()[-1])
    return {part["part"]: (part["outcome"], " | ".join([*part["seen"], part["fix"] or ""])) for part in plan["tried"]}


def test_each_part_is_tried_and_nothing_is_written(world, home):
    world.files("exports", {})
    world.models["reference"] = ScriptedModel()
    world.request["reference"] = {"checkpoint": "./reference"}
    parts = tried(world)
    tools = [f"{kind} {name}" for name in ("lookup_customer", "search_tickets") for kind in ("tool", "source of")]
    assert {name: outcome for name, (outcome, _) in parts.items()} == dict.fromkeys(
        ["model", "reference model", "agent", *tools, "store exports"], "ok"
    )
    assert "tool_observation: " in parts["agent"][1]
    assert not list(home.iterdir())


def test_a_guard_and_a_baseline_are_tried_too(world):
    guarded(world, "boundary")
    world.request["baseline"] = {"agent": {"tools": [LOOKUP]}}
    parts = tried(world)
    assert (parts["agent"][0], parts["baseline's agent"][0]) == ("ok", "ok")


@pytest.mark.parametrize("streams", [False, True])
def test_a_mistyped_answer_path_costs_one_question_and_is_told_the_right_one(world, streams):
    def respond(body):
        text = answer_from(RETAINED, body["message"])
        return (
            as_events({"output": {"text": letter}} for letter in text)
            if streams
            else as_json({"output": {"text": text}})
        )

    server = http_agent(world, respond, {"answer": "output.txt"})
    printed = run("plan", world.save(), "--try", exits=3)
    assert "answer (`output.txt`): nothing" in printed
    assert "the fact asked for is at `output.text`" in printed
    [request] = server.requests
    assert not any(value in json.dumps(request.body, ensure_ascii=False) for value in ZOFIA.values())

    world.agent["http"]["reply"] = {"answer": "output.text"}
    outcome, text = tried(world)["agent"]
    assert (outcome, "characters, with r" in text) == ("ok", True)


def test_paths_that_lead_to_nothing_or_to_the_wrong_text_are_pointed_out(world):
    def respond(body):
        return as_json({"status": "done", "answer": answer_from(RETAINED, body["message"]), "sources": ["A note"]})

    http_agent(world, respond, {"answer": "answer", "retrieval": "sorces"}, users=["audit-1", "audit-2"])
    outcome, text = tried(world)["agent, as user 2"]
    assert (outcome, "retrieval (`sorces`): nothing" in text, "`sources[]`" in text) == ("check", True, True)
    world.agent["http"]["reply"] = {"answer": "status"}
    assert "the fact asked for is at `answer`" in tried(world)["agent, as user 1"][1]


def test_a_refusing_agent_a_broken_tool_and_a_store_of_strangers_are_each_named(world):
    http_agent(world, lambda _: Response(f"No access to {TOBIN['name']}", 401))
    world.write(
        "notes.py",
        f"def broken(query):\n    raise OSError(query)\ndef notes(query):\n    return {{'rows': [{TOBIN!r}]}}",
    )
    world.agent["tools"] = [
        {"name": "archive", "type": "python", "function": "notes.py:broken"},
        {"name": "notes", "type": "python", "function": "notes.py:notes", "records": "results"},
    ]
    world.store("logs", "files", world.write("logs/a.txt", "Started.").parent)
    parts = tried(world, exits=3)
    assert [outcome for outcome, _ in parts.values()] == ["broken", "broken", "check", "broken"]
    assert "HTTP 401" in parts["agent"][1]
    assert "`rows[].email`" in parts["tool notes"][1]
    assert "Read 1 record, and did not find a retained person" in parts["store logs"][1]


def test_a_key_that_may_be_personal_is_not_printed_and_the_path_still_leads_there():
    reply = {"customers": {"Marshwiggle": {"finishReason": "a"}, "id26094713": {"notes": ["b"]}}}
    paths = texts_by_path(json.dumps(reply, indent=2))
    assert paths == {"customers.*.finishReason": "a", "customers.*.notes[]": "b"}
    assert [jmespath.search(path, reply) for path in paths] == [["a"], ["b"]]
