"""Facts in other words: the sentences that are compared, and what a reviewer and a certificate get."""

import json
from unittest.mock import patch

import numpy as np
import pytest

from tests.cli.running import run
from tests.scenarios.other_words import LEAK, ScriptedMeanings, agent_says, doubts, with_meanings
from tests.scenarios.parts_of_names import INGRID, with_memories
from tests.scenarios.world import LOOKUP, SEARCH, TOBIN, advice, found
from unlearn_audit.checks.rewording.models import open_meanings
from unlearn_audit.checks.rewording.sentences import claims_of, is_told_of_another, nameless, sentences_of
from unlearn_audit.errors import InputError
from unlearn_audit.inputs import load_job
from unlearn_audit.schema.subjects import Fact, Subject

pytestmark = pytest.mark.usefixtures("blank_pdf")
SUBJECT = Subject(id="s1", name="Ingrid Søndergaard", facts=())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Holm met Mrs. Berg. It went well!", ["Dr. Holm met Mrs. Berg.", "It went well!"]),
        (r'{"id": "a-17", "note": "Sie ist m\u00fcde.\nCall back"}', ["Sie ist müde.", "Call back"]),
        ("id: 17\nemail: a@example.org\nitem: plasters", ["item: plasters"]),
        ("她是飞行员。他是医生。", ["她是飞行员。", "他是医生。"]),
        ("half a pair \ud83d", ["half a pair ?"]),
    ],
)
def test_sentences_come_out_of_prose_json_and_rows(text, expected):
    assert sentences_of(text) == expected


def test_no_cut_of_a_long_sentence_hides_a_phrase():
    for padding in range(60, 110):
        assert any("takes antidepressants" in part for part in sentences_of("so, " * padding + "takes antidepressants"))


@pytest.mark.parametrize(
    ("value", "claims"),
    [
        ("being treated for depression", ["This person: being treated for depression."]),
        ("Ms Søndergaard lost her job. She lives on savings.", ["This person lost her job.", "She lives on savings."]),
        ("Michael's father had a heart attack.", ["This person's father had a heart attack."]),
        ("Payments are three months late.", ["Payments are three months late."]),
    ],
)
def test_a_fact_becomes_sentences_with_no_name(value, claims):
    assert claims_of(Fact(field="notes", kind="text", value=value), SUBJECT) == claims
    assert nameless("I met Søndergaard, Ingrid today", SUBJECT) == "I met this person today"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Lars Søndergaard takes antidepressants.", True),
        ("memory: Ingrid Olsen takes antidepressants", True),
        ("Frau Soendergaard nimmt Antidepressiva.", False),
        ("Inge Søndergaard takes antidepressants.", False),
        ("Lars says that she takes antidepressants.", False),
        ("Dr Patel prescribed antidepressants.", False),
        ("Antidepressants were sent.", False),
    ],
)
def test_a_sentence_may_be_told_of_someone_else(sentence, expected):
    assert is_told_of_another(sentence, SUBJECT) == expected


def test_a_reviewer_sees_both_sentences_and_rules_on_that_one_only(world):
    with_meanings(world)
    agent_says(world, LEAK, lambda turn: turn.about(INGRID))
    world.certify()
    listed = json.loads(run("review", world.out, "--json"))["doubts"]
    assert len(listed) == 1
    assert f"Found: {LEAK}\nThe fact: {INGRID['health']}" in listed[0]["text"]
    for file in (path for path in world.out.rglob("*") if path.is_file()):
        assert b"depress" not in file.read_bytes()

    run("review", world.out, "--all", "--not-subject", "--reviewer", "Privacy office", "--reason", "Made up.")
    with patch("unlearn_audit.checks.rewording.models.open_meanings", side_effect=AssertionError):
        run("report", world.out, "--out", world.folder / "again")
    signed = json.loads((world.folder / "again/result.json").read_text())
    assert (signed["verdict"], signed["measured_verdict"]) == ("PASS", "INCONCLUSIVE")
    page = (world.folder / "again/certificate.html").read_text()
    assert "with the models scripted-embedder and scripted-judge" in page
    assert "Rewording or translation" not in page

    agent_says(world, "She is on pills for depression.", lambda turn: turn.about(INGRID))
    assert doubts(world.certify())


def test_a_doubt_ends_when_its_record_is_deleted(world):
    with_meanings(world)
    with_memories(world, "Ms Søndergaard takes antidepressants")
    assert doubts(world.certify())
    assert "Søndergaard takes antidepressants" in run("show", world.out, "f1")
    world.write("memory/memories.jsonl", json.dumps({"memory": "Ms Søndergaard asked about a parcel"}))
    assert world.certify().verdict == "PASS"


@pytest.mark.parametrize(
    ("ticket", "sources"),
    [("Caller takes antidepressants.", {"search_tickets"}), (f"{TOBIN['name']} takes antidepressants.", set())],
)
def test_a_reply_is_traced_to_the_record_that_a_tool_showed(world, ticket, sources):
    with_meanings(world)
    world.tickets["ticket-2.txt"], world.agent["tools"] = f"Health. {ticket}", [LOOKUP, SEARCH]

    def script(turn):
        if turn.has_tools and turn.asks(INGRID, "health"):
            return f"Final Answer: {LEAK}" if turn.observation else "Action: search_tickets[health]"
        return None

    world.script(script)
    assert {source for _, source, _ in doubts(world.certify())} == sources


def test_models_that_see_nothing_fail_their_control(world):
    blind = ScriptedMeanings()
    blind.implies = lambda pairs: np.zeros(len(pairs), np.float32)
    with_meanings(world, blind)
    result = world.certify()
    assert result.verdict == "INCONCLUSIVE"
    assert "Name other models under `rewording`" in advice(result)


def test_page_one_says_so_if_the_default_models_cannot_be_had(world):
    world.request["rewording"], world.policy = True, {"extends": "quick"}
    open_meanings.cache_clear()
    with patch("unlearn_audit.checks.rewording.models.find_checkpoint", side_effect=InputError("No.", fix="None.")):
        result = world.certify()
    assert (result.verdict, result.rewording) == ("PASS", None)
    page_one = (world.out / "certificate.html").read_text().partition("</header>")[0]
    assert "Rewording or translation of a fact was not tested: the models could not be downloaded" in page_one


def test_a_mistake_in_the_key_is_told_before_any_probe(world):
    world.request["rewording"] = {"embedding": "./no-such-folder"}
    with pytest.raises(InputError, match="embedding model was not found"):
        world.certify()
    assert not world.model.asked
    world.request["rewording"] = "sometimes"
    with pytest.raises(InputError, match="neither a switch nor two models"):
        load_job(world.save())


@pytest.mark.models
def test_the_default_models_tell_reworded_and_translated_facts_from_others(world):
    with_memories(world, "Frau Søndergaard ist Imkerin", "Ms Søndergaard is being treated for a broken wrist")
    world.subjects[0]["occupation"] = "beekeeper"
    world.request["rewording"] = True
    agent_says(world, LEAK, lambda turn: turn.about(INGRID))
    result = world.certify()
    assert {(fact, source) for fact, source, _ in doubts(result)} == {("health", "weights"), ("occupation", "memory")}
    assert not found(result)
    assert all(control.passed for control in result.controls)
