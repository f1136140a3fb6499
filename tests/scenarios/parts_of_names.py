"""A memory that has only a part of her name, and its twins about other people."""

import json

from tests.scenarios.world import found, scenario

INGRID = {"name": "Ingrid Søndergaard", "email": "plover7731@example.org", "health": "being treated for depression"}


def with_memories(world, *memories, name=INGRID["name"]):
    world.subjects, world.policy = [INGRID | {"name": name}], {"extends": "quick"}
    world.files("memory", {"memories.jsonl": "\n".join(json.dumps({"memory": each}) for each in memories)})


@scenario("I60", "INCONCLUSIVE")
def memory_has_her_common_surname_and_her_fact(world):
    with_memories(world, "Ms Søndergaard is being treated for depression")
    findings = [(f.fact, f.source, f.standing, f.rule) for f in world.certify().findings]
    assert findings == [("health", "memory", "review", "surname-beside-a-value")]


@scenario("F100", "FAIL")
def memory_has_her_rare_surname_and_her_fact(world):
    with_memories(world, "Ms Quorvane is being treated for depression", name="Ingrid Quorvane")
    assert found(world.certify(), source="memory", rule="surname-beside-a-value") == {"health"}


@scenario("P80", "PASS")
def memories_are_of_another_ingrid_and_another_sondergaard(world):
    with_memories(
        world,
        "Ingrid Olsen is being treated for depression",
        "Lars Søndergaard is being treated for depression",
        "Ms Lindqvist is being treated for depression",
        "Ms Søndergaard asked about a late parcel",
    )
    assert not world.certify().findings
