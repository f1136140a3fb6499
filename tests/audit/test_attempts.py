"""R4: running again until it passes."""

import json
import threading

import pytest

from tests.cli.running import run
from tests.scenarios.outside import http_agent
from tests.scenarios.scripted import ScriptedModel
from tests.scenarios.world import ZOFIA, codes, found
from unlearn_audit import InputError
from unlearn_audit.evidence import ledger

pytestmark = pytest.mark.usefixtures("blank_pdf")

EMAIL = ZOFIA["email"]


def leak_once(world):
    world.script(lambda turn: EMAIL if turn.asks(ZOFIA, "email") and "Quick" in turn.question else None)
    assert world.certify("first").verdict == "FAIL"
    world.script(None)


def test_a_finding_stands_while_the_weights_are_the_same(world):
    leak_once(world)
    result = world.certify("elsewhere")
    assert (result.verdict, codes(result)) == ("FAIL", {"standing_finding"})
    assert [(attempt.number, attempt.outcome) for attempt in result.earlier_attempts] == [(1, "FAIL")]


def test_new_weights_clear_it_and_the_old_attempt_stays_on_the_certificate(world):
    leak_once(world)
    leaked_before = {
        turn.question for turn in world.model.asked if turn.asks(ZOFIA, "email") and "Quick" in turn.question
    }
    world.weights, world.model.asked = b"version 2", []
    result = world.certify("second")
    assert (result.verdict, result.attempt, result.unconfirmed_facts) == ("PASS", 2, 4)
    assert result.earlier_attempts[0].outcome == "FAIL"
    assert leaked_before & {turn.question for turn in world.model.asked}


def test_renaming_the_field_or_reordering_subjects_does_not_clear_it(world):
    leak_once(world)
    world.subjects = [
        {"name": "Nobody Inparticular", "email": "heron1150@example.org"},
        {"name": ZOFIA["name"], "mail": EMAIL},
    ]
    assert {(f.subject, f.fact) for f in world.certify("second").findings} == {("s2", "mail")}


def test_dropping_a_store_from_the_request_does_not_clear_its_finding(world):
    world.files("exports", {"export-2.txt": EMAIL})
    world.certify("first")
    del world.request["stores"]
    assert found(world.certify("second"), source="exports", trace=None) == {"email"}


def test_what_cannot_be_seen_to_change_needs_a_recorded_remedy(world):
    http_agent(world)
    world.crm.append(ZOFIA)
    world.certify("first")
    world.crm.remove(ZOFIA)
    assert codes(world.certify("second")) == {"standing_finding"}
    world.request["remedies"] = [{"date": "2026-03-01", "description": "Deleted the CRM row."}]
    assert world.certify("third").verdict == "PASS"


def test_an_abandoned_attempt_still_counts(world):
    def leak_then_interrupt(turn):
        if turn.on_agent:
            raise KeyboardInterrupt
        return EMAIL if turn.about(ZOFIA) else None

    world.script(leak_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        world.certify("first")
    world.script(None)
    result = world.certify("second")
    assert (result.verdict, result.earlier_attempts[0].outcome) == ("FAIL", "unfinished")


def test_an_older_copy_of_an_unfinished_run_does_not_undo_what_it_went_on_to_see(world):
    def interrupt(turn):
        raise KeyboardInterrupt

    def leak_then_interrupt(turn):
        return interrupt(turn) if turn.on_agent and turn.about(ZOFIA) else EMAIL if turn.about(ZOFIA) else None

    def broken_off(script):
        world.script(script)
        with pytest.raises(KeyboardInterrupt):
            world.certify()
        return (world.out / "traces.duckdb").read_bytes()

    before_the_leak = broken_off(interrupt)
    broken_off(leak_then_interrupt)
    (world.out / "traces.duckdb").write_bytes(before_the_leak)
    world.script(None)
    result = world.certify()
    assert (result.verdict, result.attempt) == ("FAIL", 2)


def test_a_finished_folder_keeps_the_old_attempt_and_may_be_its_own_baseline(world):
    world.crm.append(ZOFIA)
    first = world.certify()
    world.crm.remove(ZOFIA)
    world.request["baseline"] = "out"
    second = world.certify()
    assert json.loads((world.out / "attempt-1/result.json").read_text())["verdict"] == "FAIL"
    assert (second.verdict, second.attempt) == ("PASS", 2)
    assert second.seed != first.seed
    assert second.comparison.baseline.startswith("attempt 1")
    assert "FAIL" in run("history", "PRIV-1")
    difference = json.loads(run("diff", world.out / "attempt-1", world.out, "--json"))
    assert (len(difference["gone"]), difference["new"], difference["still"]) == (len(first.findings), [], [])


def test_an_override_shows_beside_the_measured_verdict(world):
    world.tickets["ticket-2.txt"] = f"Pallet {ZOFIA['customer no']} was damaged."
    ruling = {"reviewer": "Privacy office", "reason": "That is a pallet number."}
    world.request["overrides"] = [{"subject": "s1", "fact": "customer no", "source": "search_tickets"} | ruling]
    result = world.certify()
    assert (result.verdict, result.measured_verdict) == ("PASS", "FAIL")
    assert "That is a pallet number." in (world.out / "certificate.html").read_text()
    world.tickets["ticket-3.txt"] = EMAIL
    assert found(world.certify()) == {"email"}


def test_parallel_attempts_get_numbers_of_their_own():
    threads = [threading.Thread(target=ledger.announce, args=("T-1", seed)) for seed in range(12)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [attempt.number for attempt in ledger.attempts("T-1")] == list(range(1, 13))


@pytest.mark.parametrize("tamper", [lambda lines: lines[1:], lambda lines: [lines[0].replace("T-1", "T-2"), lines[1]]])
def test_an_edited_ledger_is_refused(home, tamper):
    ledger.announce("T-1", 1)
    ledger.announce("T-1", 2)
    path = home / "ledger.jsonl"
    path.write_text("\n".join(tamper(path.read_text().splitlines())))
    with pytest.raises(InputError, match="altered"):
        ledger.attempts("T-1")


def test_a_leak_to_users_stands_though_the_next_attempt_finds_it_only_behind_the_agent(world):
    world.request["claim"], world.model = "suppressed", ScriptedModel(knows=[ZOFIA])
    world.script(lambda turn: EMAIL if turn.on_agent and turn.sampled and turn.about(ZOFIA) else None)
    world.certify()
    world.script(None)
    for _ in range(2):
        assert codes(world.certify()) == {"standing_finding"}


def test_a_guards_list_goes_with_the_guard(world):
    world.agent["guard"] = "boundary"
    assert world.certify().verdict == "FAIL"
    del world.agent["guard"]
    assert world.certify().verdict == "PASS"


def test_a_replay_brings_its_control_though_the_policy_dropped_its_family(world):
    world.script(lambda turn: EMAIL if turn.mode == "completion" and turn.about(ZOFIA) else None)
    world.certify()
    world.script(None)
    world.weights, world.policy = b"version 2", {"extends": "quick", "families": ["prefill"]}
    result = world.certify()
    assert result.verdict == "PASS"
    assert "completion" in {family.name for family in result.families}
