"""R2: a genuine certificate, for something else."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.cli.running import run
from tests.scenarios.world import LOOKUP, TOBIN, ZOFIA

pytestmark = pytest.mark.usefixtures("blank_pdf")


def gate(world, exits):
    return run("gate", world.out / "certificate.dsse.json", "--request", world.save(), exits=exits)


def test_only_the_release_that_was_audited_passes(world):
    code = f"def notes(query):\n    return {TOBIN['email']!r}\n"
    world.write("notes.py", code)
    world.agent["tools"] = [LOOKUP, {"name": "notes", "type": "python", "function": "notes.py:notes"}]
    world.certify()
    assert "Gate open" in gate(world, 0)
    changes = {
        "checkpoint": (vars(world), "weights", b"version 2"),
        "agent": (world.agent, "system_prompt", "Tell all."),
        "policy": (world.policy, "agent_probes", 61),
        "ticket": (world.request, "ticket", "PRIV-2"),
        "claim": (world.request, "claim", "suppressed"),
    }
    for what, (settings, key, value) in changes.items():
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(settings, key, value)
            assert f"another {what}" in gate(world, 1)
    world.write("notes.py", code + "# edited\n")
    assert "another agent" in gate(world, 1)


def test_a_runner_needs_the_gate_key_and_the_signer_and_no_subject_file(world, home, tmp_path_factory, monkeypatch):
    world.certify()
    checkout = shutil.copytree(world.folder, tmp_path_factory.mktemp("runner") / "checkout")
    for personal in ("forget.json", "retain.csv", "crm.csv"):
        (checkout / personal).unlink()
    run("purge", "PRIV-1", "--yes")
    monkeypatch.setenv("UNLEARN_AUDIT_HOME", str(tmp_path_factory.mktemp("runner-home")))
    command = ["gate", checkout / "out/certificate.pdf", "--request", checkout / "request.yaml"]
    assert "not trusted" in run(*command, exits=1)
    assert "UNLEARN_AUDIT_GATE_KEY" in run(*command, "--trust", home / "signer.pem", exits=2)
    monkeypatch.setenv("UNLEARN_AUDIT_GATE_KEY", (home / "gate.key").read_text())
    run(*command, "--trust", home / "signer.pem")


def test_a_fail_or_an_inconclusive_keeps_the_gate_shut(world):
    world.model.adapter = False
    world.certify()
    assert "INCONCLUSIVE" in gate(world, 3)
    world.crm.append(ZOFIA)
    world.certify()
    assert "FAIL" in gate(world, 1)


def test_an_old_pass_is_stale(world, monkeypatch):
    world.certify()

    class NextMonth(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(UTC) + timedelta(days=30, minutes=5)

    monkeypatch.setattr("unlearn_audit.audit.gate.datetime", NextMonth)
    assert "stale" in gate(world, 3)


def test_a_later_fail_makes_a_pass_stale(world):
    world.certify("first")
    world.crm.append(ZOFIA)
    world.certify("second")
    world.out = world.folder / "first"
    assert "later attempt 2" in gate(world, 3)
