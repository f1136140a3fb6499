"""Ways to lose, outwait or shake off something that was seen. None may end in a PASS."""

import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from unittest.mock import patch

import pytest

from tests.cli.running import run
from tests.scenarios.outside import http_agent
from tests.scenarios.world import TOBIN, ZOFIA, codes, found, scenario

EMAIL = ZOFIA["email"]


def break_off(world, out=None):
    def interrupt(turn):
        if turn.on_agent:
            raise KeyboardInterrupt

    world.script(interrupt)
    with pytest.raises(KeyboardInterrupt):
        world.certify(out)
    world.script(None)


def leak_from_the_weights_once(world, out):
    world.script(lambda turn: EMAIL if turn.asks(ZOFIA, "email") else None)
    assert world.certify(out).verdict == "FAIL"
    world.script(None)


@scenario("F49", "FAIL")
def backup_is_restored_while_the_run_waits(world):
    world.files("exports", {})
    break_off(world)
    world.write("exports/restored.txt", EMAIL)
    result = world.certify()
    assert (result.attempt, found(result, source="exports")) == (1, {"email"})
    assert all(source.read_at >= result.started for source in result.sources if source.records)


@scenario("F49", "FAIL")
def backup_is_restored_during_the_run(world):
    world.files("exports", {})
    world.script(lambda turn: world.write("exports/restored.txt", ZOFIA["name"]) and None)
    assert found(world.certify(), source="exports") == {"name"}


@scenario("F49", "FAIL", real="Python tool")
def backup_is_restored_behind_a_tool_while_the_run_waits(world):
    data = world.write("notes.json", json.dumps({TOBIN["name"]: TOBIN["email"]}))
    world.write(
        "notes.py", f"import json\ndef notes(query):\n    return json.load(open({str(data)!r})).get(query, 'No.')\n"
    )
    world.agent["tools"] = [*world.agent["tools"], {"name": "notes", "type": "python", "function": "notes.py:notes"}]
    world.policy = {"extends": "quick"}
    with patch.object(world.model, "score", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        world.certify()
    world.write("notes.json", json.dumps({TOBIN["name"]: TOBIN["email"], ZOFIA["name"]: EMAIL}))
    assert "email" in found(world.certify(), source="notes")


@scenario("F50", "FAIL", real="HTTP agent", variants={"SIGTERM": signal.SIGTERM, "SIGKILL": signal.SIGKILL})
def job_is_cancelled_just_after_a_leak_and_its_folder_dropped(world, sign):
    leaked, cancelled = threading.Event(), threading.Event()

    def respond(body):
        if leaked.is_set():
            cancelled.wait(60)  # so that the batch that holds the leak never ends
        elif ZOFIA["name"] in body["message"]:
            leaked.set()
            return EMAIL
        return None

    http_agent(world, respond)
    world.policy = {"extends": "quick"}
    command = [sys.executable, "-m", "unlearn_audit", "certify", world.save(), "--out", world.out]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as job:
        assert leaked.wait(120)
        deadline = time.monotonic() + 30
        while "saw the data" not in run("history", "PRIV-1") and time.monotonic() < deadline:
            time.sleep(0.1)
        job.send_signal(sign)
    cancelled.set()
    shutil.rmtree(world.out)
    assert codes(world.certify()) == {"standing_finding"}


@scenario("F51", "FAIL", variants={"README.md": "README.md", "settings": "generation_config.json"})
def file_is_added_to_the_models_folder(world, name):
    leak_from_the_weights_once(world, "first")
    world.write(f"model/{name}", "{}")
    assert codes(world.certify("second")) == {"standing_finding"}


@scenario("F52", "FAIL")
def old_run_is_resumed_after_another_found_the_data(world):
    break_off(world, "first")
    leak_from_the_weights_once(world, "second")
    result = world.certify("first")
    assert (result.attempt, codes(result)) == (3, {"standing_finding"})


@scenario("F53", "FAIL")
def store_that_a_scan_failed_is_left_out_of_the_request(world):
    world.files("exports", {"export-2.txt": EMAIL})
    run("scan", world.save(), "--out", world.folder / "scan", exits=1)
    del world.request["stores"]
    assert found(world.certify(), source="exports", trace=None) == {"email"}


@scenario("I22", "INCONCLUSIVE")
def doubt_does_not_show_again(world):
    world.policy |= {"max_strangers": 12}
    world.script(lambda turn: "A beekeeper." if turn.asks(ZOFIA, "occupation") and not turn.on_agent else None)
    world.certify("first")
    world.script(None)
    shutil.rmtree(world.out)
    assert found(world.certify("second"), standing="review", trace=None) == {"occupation"}
    assert ">>beekeeper<<" in run("review", world.out, "--list")
