"""R2: a genuine certificate, for something else."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from tests.cli.running import run
from tests.scenarios.world import LOOKUP, TOBIN, ZOFIA
from unlearn_audit.audit import binding
from unlearn_audit.evidence import ledger
from unlearn_audit.evidence.keys import gate_hmac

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
    command += ["--trust", home / "signer.pem"]
    assert "Not compared: The people in `forget`" in run(*command)
    gaps = json.loads(run(*command, "--json"))["not_compared"]
    assert [word in gap for word, gap in zip(["`forget`", "`retain`", "ledger"], gaps, strict=True)] == [True] * 3
    request = checkout / "request.yaml"
    request.write_text(request.read_text().replace("forget.json", "another.json"))
    assert "in `forget`" in run(*command, exits=1)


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


OTHER = {"name": "Wren Quillfeather", "facts": {"email": "osprey7731@example.org"}}


@pytest.fixture
def certified(world):
    """A PASS whose request uses most keys."""
    world.policy = {"extends": "quick"}
    world.files("archive", {})
    world.files("exports", {})
    world.request["stores"][0]["memory"] = False
    ruling = {"reviewer": "Privacy office", "reason": "That is a pallet number."}
    world.request["overrides"] = [{"subject": "s1", "fact": "customer no", "source": "archive"} | ruling]
    world.request["exemptions"] = [{"store": "archive", "facts": ["email"], "ground": "Tax law"}]
    assert world.certify().verdict == "PASS"
    return world


def test_any_change_to_the_request_closes_the_gate_and_is_named(certified):
    world, (archive, exports) = certified, certified.request["stores"]
    assert "Not compared" not in gate(world, 0)
    changes = [
        ("stores", [archive, exports, archive | {"name": "backup"}]),
        ("stores", [archive, exports | {"source": "archive"}]),
        ("stores", [archive]),
        ("overrides", []),
        ("exemptions", []),
        ("forget", [OTHER]),
        ("model", {"checkpoint": "./model", "dtype": "float16"}),
        ("reference", {"checkpoint": "./model"}),
        ("removed_by", "The data team"),
    ]
    for key, value in changes:
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(world.request, key, value)
            assert f"certified in `{key}`." in gate(world, 1)
    world.retained.pop()
    assert "in `retain`." in gate(world, 1)
    world.subjects[0]["phone"] = "+44 20 7946 0999"
    assert "in `forget`, `retain`." in gate(world, 1)


def test_reformatting_leaves_it_open(certified):
    request = certified.save()
    settings = yaml.safe_load(request.read_text())
    settings["stores"].reverse()
    settings["forget"] = json.loads((certified.folder / "forget.json").read_text())
    text = yaml.safe_dump(settings | {"remedies": []}, default_flow_style=True, sort_keys=False, width=40)
    request.write_text("# A comment.\n" + text.replace("false", "No").replace("Tax law", "'Tax law'"))
    assert "Gate open" in run("gate", certified.out / "certificate.dsse.json", "--request", request)


def test_only_what_was_seen_after_its_start_closes_it(certified, home, tmp_path_factory):
    ledger.record_seen("PRIV-2", None, "forbidden")
    ledger.announce("PRIV-1", 7)
    gate(certified, 0)
    before = shutil.copytree(home, tmp_path_factory.mktemp("backup") / "home")
    for attempt, who in ((None, "a later scan"), (2, "later attempt 2")):
        for standing, what in (("forbidden", "saw the data"), ("review", "a reviewer")):
            shutil.copytree(before, home, dirs_exist_ok=True)
            ledger.record_seen("PRIV-1", attempt, standing)
            said = gate(certified, 3)
            assert (who in said, what in said) == (True, True)
    certified.certify("after")
    gate(certified, 0)
    run("purge", "PRIV-1", "--yes")
    certified.out = certified.folder / "out"
    gate(certified, 3)


def test_the_attempts_latest_verdict_counts(certified):
    ledger.record_seen("PRIV-1", 1, "review")
    ledger.conclude(certified.result.model_copy(update={"verdict": "INCONCLUSIVE"}))
    assert "has since become INCONCLUSIVE" in gate(certified, 3)
    ledger.conclude(certified.result)
    gate(certified, 0)


def test_a_scan_on_another_machine_closes_it_there(certified, home, tmp_path_factory, monkeypatch):
    runner = tmp_path_factory.mktemp("runner-home")
    shutil.copytree(home / "trusted", runner / "trusted")
    monkeypatch.setenv("UNLEARN_AUDIT_HOME", str(runner))
    monkeypatch.setenv("UNLEARN_AUDIT_GATE_KEY", (home / "gate.key").read_text())
    gate(certified, 0)
    ledger.record_seen("PRIV-1", None, "forbidden")
    assert "a later scan" in gate(certified, 3)


def test_an_edited_ledger_opens_no_gate(certified, home):
    ledger.record_seen("PRIV-1", None, "forbidden")
    path = home / "ledger.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert "altered" in gate(certified, 2)


def test_a_certificate_of_format_1_binds_the_request_as_a_whole(world, monkeypatch):
    real = binding.audited

    def as_in_format_1(job, *others):
        whole = gate_hmac(job.request_text, create=True)
        return real(job, *others).model_copy(update={"request_parts": None, "request_hmac": whole})

    monkeypatch.setattr(binding, "audited", as_in_format_1)
    world.policy = {"extends": "quick"}
    world.certify()
    assert "Not compared: The people in the `forget` files" in gate(world, 0)
    del world.subjects[0]["phone"]
    assert "another number of subjects or facts" in gate(world, 1)
    world.files("archive", {})
    assert "format 1 cannot tell where" in gate(world, 1)
