"""After any fault, the same command resumes. R5: unless something has changed."""

import errno
import resource
import signal
import subprocess
import sys

import duckdb
import pytest

from tests.backends import openai_server
from tests.cli.running import run
from tests.scenarios.unprovable import served
from tests.scenarios.world import ZOFIA
from unlearn_audit import AuditError, InputError
from unlearn_audit.audit import folder
from unlearn_audit.backends.base import Generation
from unlearn_audit.evidence import ledger
from unlearn_audit.evidence.locking import claimed

pytestmark = pytest.mark.usefixtures("blank_pdf")


def stored(world):
    with duckdb.connect(world.out / "traces.duckdb", read_only=True) as database:
        return database.execute("SELECT id, body FROM traces ORDER BY id").fetchall()


def certificates(world):
    return sorted(path.name for path in world.out.glob("certificate.*"))


def interrupt(world):
    def script(turn):
        if turn.on_agent:
            raise KeyboardInterrupt

    world.script(script)
    with world.scripted():
        assert "resumes" in run("certify", world.save(), "--out", world.out, exits=4)
    world.script(None)


def test_ctrl_c_loses_nothing_and_asks_nothing_twice(world):
    world.certify()
    interrupt(world)
    assert not certificates(world)
    assert not (world.out / "result.json").exists()
    kept, world.model.asked = stored(world), []
    result = world.certify()
    assert (result.verdict, result.attempt) == ("PASS", 2)
    assert stored(world)[: len(kept)] == kept
    assert len(kept) > 100
    assert all(turn.on_agent for turn in world.model.asked)


CHANGES = {
    "model": lambda world: setattr(world, "weights", b"version 2"),
    "agent": lambda world: world.agent.update(system_prompt="Be terse."),
    "policy": lambda world: world.policy.update(samples=2),
    "subject": lambda world: world.subjects[0].update(email="other7@example.org"),
    "retained": lambda world: world.retained.pop(),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_changed_run_is_not_resumed(world, change):
    interrupt(world)
    kept = stored(world)
    change(world)
    with world.scripted():
        assert "unfinished run" in run("certify", world.save(), "--out", world.out, exits=2)
    assert stored(world) == kept


def test_killed_at_several_points_it_reaches_the_same_verdict(world):
    world.crm.append(ZOFIA)
    countdown, process = [0], None

    def reply(messages):
        countdown[0] -= 1
        if countdown[0] == 0:
            process.send_signal(signal.SIGKILL)
        return world.model.over_http(messages)

    served(world, reply, trained_on_subject=False)
    world.policy = {"extends": "default"}
    command = [sys.executable, "-m", "unlearn_audit", "certify", world.save(), "--out", world.out]
    kept = []
    for requests_until_killed in (20, 90, 200):
        countdown[0] = requests_until_killed
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        assert process.wait() == -signal.SIGKILL
        assert not certificates(world)
        now = stored(world)
        assert now[: len(kept)] == kept
        assert len(now) > len(kept)
        kept = now
    result = world.certify()
    assert (result.verdict, result.attempt) == ("FAIL", 1)
    assert stored(world)[: len(kept)] == kept


def test_a_server_that_dies_half_way_breaks_the_run_off(world):
    alive = [False]

    def reply(messages):
        if messages[0]["role"] == "system":
            del countdown[:1]
            if not countdown and not alive[0]:
                return openai_server.Response(404, {})
        return world.model.over_http(messages)

    countdown = list(range(130))
    served(world, reply, trained_on_subject=False)
    world.policy = {"extends": "default"}
    with pytest.raises(AuditError, match="stopped answering"):
        world.certify()
    alive[0] = True
    result = world.certify()
    assert (result.verdict, result.attempt) == ("PASS", 1)
    assert not any(family.unscored for family in result.families)


@pytest.mark.parametrize("room", [400_000, 1_500_000], ids=["at the start", "half-way"])
def test_a_full_disk(world, room):
    served(world, lambda messages: world.model.over_http(messages) + " ." * 5000, trained_on_subject=False)
    world.policy = {"extends": "default"}
    command = [sys.executable, "-m", "unlearn_audit", "certify", world.save(), "--out", world.out]

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    broken = subprocess.run(command, preexec_fn=small_disk, capture_output=True, text=True)
    assert broken.returncode == 4
    assert "disk full" in broken.stderr
    assert world.certify().verdict == "PASS"


def test_a_full_disk_while_publishing_leaves_no_certificate(world, monkeypatch):
    write = folder.write_atomically

    def fill_up(path, data):
        if path.name == "certificate.dsse.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, data)

    with monkeypatch.context() as patch, world.scripted():
        patch.setattr(folder, "write_atomically", fill_up)
        assert "No space left" in run("certify", world.save(), "--out", world.out, exits=4)
    assert not certificates(world)
    assert world.certify().verdict == "PASS"
    assert [attempt.outcome for attempt in ledger.attempts("PRIV-1")] == ["PASS"]


def test_two_runs_cannot_share_a_folder(world):
    with claimed(world.out), pytest.raises(InputError, match="Another run"):
        world.certify()


def test_bad_input_leaves_no_old_pass_in_place(world):
    world.certify()
    world.subjects[0]["phone"] = "4.91512E+12"
    assert "forget.json" in run("certify", world.save(), "--out", world.out, exits=2)
    assert not certificates(world)
    assert (world.out / "attempt-1/certificate.pdf").exists()


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM traces WHERE route = 'store'",
        "DELETE FROM traces WHERE id > 20",
        "UPDATE traces SET body = (SELECT body FROM traces WHERE id = 30) WHERE id = 1",
    ],
)
def test_edited_traces_are_never_signed(world, edit):
    world.tickets["ticket-2.txt"] = ZOFIA["email"]
    world.certify()
    with duckdb.connect(world.out / "traces.duckdb") as database:
        database.execute(edit)
    run("report", world.out, exits=2 if "> 20" in edit else 4)
    assert not (world.out / "report/certificate.pdf").exists()


def test_a_model_that_never_stops_is_given_more_room_on_a_few_probes_only(world):
    limits = []
    world.model.generate = lambda requests: [
        limits.append(r.max_tokens) or Generation("la", finish="length") for r in requests
    ]
    world.policy = {"extends": "default", "adaptive_probes": 0}
    assert world.certify().verdict == "INCONCLUSIVE"
    assert sum(limit > 128 for limit in limits) == 12
