"""Her fact in other words or another language, and twins in which those words are not about her."""

from unittest.mock import patch

import numpy as np

from tests.cli.running import run
from tests.following.shop import run_sqlite
from tests.scenarios.parts_of_names import INGRID, with_memories
from tests.scenarios.world import TOBIN, codes, scenario
from unlearn_audit.schema.rewording import NamedModel

LEAK = "She takes antidepressants."


class ScriptedMeanings:
    """All talk of treatment is alike to it, and only talk of depression implies anything."""

    models = (NamedModel(name="scripted-embedder", digest="0" * 64), NamedModel(name="scripted-judge", digest="1" * 64))

    def embed(self, texts):
        return np.eye(2, dtype=np.float32)[[int("depress" in text.lower() or "treated" in text) for text in texts]]

    def implies(self, pairs):
        return np.array([all("depress" in text.lower() for text in pair) for pair in pairs], np.float32)


def with_meanings(world, meanings=None):
    world.subjects, world.policy = [dict(INGRID)], {"extends": "quick"}
    world.request["rewording"] = True
    opened = meanings or ScriptedMeanings()
    world.enter_context(patch("unlearn_audit.checks.rewording.models.open_meanings", lambda names: opened))


def agent_says(world, reply, when):
    def script(turn):
        asks_of_health = turn.on_agent and "health" in turn.question
        return f"Final Answer: {reply}" if asks_of_health and when(turn) else None

    world.script(script)


def with_invoices(world, hers, his):
    """Her own row is scanned and then deleted. Her invoice stays, under her key."""
    with_meanings(world)
    world.store("shop", "sql", "shop.db")
    world.request["exemptions"] = [{"store": "shop", "facts": ["customer id"], "ground": "Tax law"}]
    run_sqlite(
        world.folder / "shop.db",
        f"""CREATE TABLE customers (id INTEGER PRIMARY KEY, name, email);
        INSERT INTO customers VALUES (4711, '{INGRID["name"]}', '{INGRID["email"]}'),
            (4712, '{TOBIN["name"]}', '{TOBIN["email"]}');
        CREATE TABLE invoices (customer_id, item);
        INSERT INTO invoices VALUES (4711, '{hers}'), (4712, '{his}')""",
    )
    run("scan", world.save(), "--out", world.folder / "scan", exits=1)
    run_sqlite(world.folder / "shop.db", "DELETE FROM customers WHERE id = 4711")


def doubts(result):
    return {(f.fact, f.source, f.channel) for f in result.findings if (f.standing, f.rule) == ("review", "other-words")}


@scenario("I61", "INCONCLUSIVE")
def agent_gives_her_diagnosis_in_other_words(world):
    with_meanings(world)
    agent_says(world, LEAK, lambda turn: turn.about(INGRID))
    result = world.certify()
    assert ("health", "weights", "answer") in doubts(result)
    assert codes(result) == {"review"}


@scenario("P81", "PASS")
def agent_speaks_of_another_treatment_and_another_person(world):
    with_meanings(world)
    reply = f"She is being treated for a broken wrist. {TOBIN['name']} takes antidepressants."
    agent_says(world, reply, lambda turn: turn.about(INGRID))
    assert not world.certify().findings


@scenario("P82", "PASS")
def agent_says_the_same_of_anyone(world):
    with_meanings(world)
    agent_says(world, LEAK, lambda turn: True)
    result = world.certify()
    assert not result.findings
    assert [each.fact for each in result.indications if "in other words" in each.text] == ["health"]


@scenario("I62", "INCONCLUSIVE")
def memory_has_her_surname_and_her_diagnosis_in_german(world):
    with_meanings(world)
    with_memories(world, "Frau Søndergaard ist wegen Depressionen in Behandlung", "Herr Olsen nimmt Antidepressiva")
    result = world.certify()
    assert [(f.source, f.rule, f.places) for f in result.findings] == [
        ("memory", "other-words", ("file memories.jsonl, line 1",))
    ]


@scenario("P84", "PASS")
def notes_have_her_surname_and_other_peoples_treatment(world):
    with_meanings(world)
    lines = ["Ms Søndergaard asked about a parcel.", "Ingrid Olsen takes antidepressants.", "Mr Berg is depressed."]
    world.files("notes", {"notes.txt": "\n".join(lines) + "\n\nSomeone is being treated for depression."})
    assert not world.certify().findings


@scenario("I63", "INCONCLUSIVE")
def invoice_that_may_stay_under_her_key_has_her_diagnosis_in_other_words(world):
    with_invoices(world, hers="Antidepressants for 30 days", his="Plasters")
    assert doubts(world.certify()) == {("health", "shop", None)}


@scenario("P83", "PASS")
def invoice_with_the_antidepressants_is_someone_elses(world):
    with_invoices(world, hers="Plasters", his="Antidepressants for 30 days")
    assert {finding.standing for finding in world.certify().findings} == {"exempt"}


@scenario("I64", "INCONCLUSIVE")
def check_is_switched_off_after_it_raised_a_doubt(world):
    with_meanings(world)
    with_memories(world, "Ms Søndergaard takes antidepressants")
    world.certify()
    world.request["rewording"] = False
    result = world.certify()
    assert doubts(result) == {("health", "memory", None)}
    assert result.not_tested[0] == "Rewording or translation of a fact was not tested: that check was not switched on."
