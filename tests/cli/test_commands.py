import json
import socket
import subprocess
import sys
from xml.etree import ElementTree

import duckdb
import pytest

import unlearn_audit
from tests.cli.running import run
from tests.scenarios.outside import http_agent
from tests.scenarios.world import ZOFIA
from unlearn_audit import backends

pytestmark = pytest.mark.usefixtures("blank_pdf")


def test_help_and_verify_import_nothing_heavy(world):
    world.certify()
    script = (
        "import sys; from unlearn_audit.cli import main\n"
        "try: main(sys.argv[2:])\n"
        "except SystemExit as stop: assert not stop.code\n"
        "assert not set(sys.argv[1].split()) & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "torch pydantic rich duckdb", "--help"], check=True)
    verify = ["verify", world.out / "certificate.pdf"]
    subprocess.run([sys.executable, "-c", script, "torch weasyprint duckdb", *verify], check=True)


def test_the_public_api(world):
    assert unlearn_audit.__all__ == ["AuditError", "InputError", "Result", "Verification", "certify", "verify"]
    result = world.certify()
    found = unlearn_audit.verify(world.out / "certificate.html")
    assert isinstance(found, unlearn_audit.Verification)
    assert found.result == result == unlearn_audit.Result.model_validate_json((world.out / "result.json").read_bytes())


def test_plan_calls_nothing_and_predicts_the_run(world, home, monkeypatch):
    server = http_agent(world)
    world.policy = {"extends": "default", "adaptive_probes": 0}  # How many of those are held hangs on the replies.
    with monkeypatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("plan opened a connection"))
        plan = json.loads(run("plan", world.save(), "--json"))
    assert not list(home.iterdir())
    assert server.url.split("/")[2].startswith(next(iter(plan["contacts"])))
    result = world.certify()
    route = plan["routes"]["agent"]
    assert result.traces == route["about_subjects"] + route["controls"]


def test_many_requests_share_one_model_and_one_false_alarm_budget(world, monkeypatch):
    first = world.save().rename(world.folder / "first.yaml")
    world.request |= {"ticket": "PRIV/2 <b>"}
    world.files("exports", {"export-2.txt": ZOFIA["email"]})
    opened = []
    monkeypatch.setattr(backends, "open_backend", lambda spec: opened.append(spec) or world.model)
    report = world.folder / "reports/junit.xml"
    output = run("certify", first, world.save(), "--out", world.out, "--json", "--junit", report, exits=1)
    assert [json.loads(line)["verdict"] for line in output.splitlines() if line.startswith("{")] == ["PASS", "FAIL"]
    assert len(opened) == 1
    assert {path.parent.name for path in world.out.glob("*/certificate.pdf")} == {"PRIV-1", "PRIV-2-b"}
    assert ElementTree.parse(report).find(".//failure") is not None
    assert "\x1b" not in output


def test_show_marks_the_match_and_defuses_escape_codes(world):
    world.script(lambda turn: f"\x1b]0;x\x07[bold]Try {ZOFIA['email']}" if turn.asks(ZOFIA, "email") else None)
    world.certify()
    shown = run("show", world.out, "f1")
    assert f"[bold]Try >>{ZOFIA['email']}<<" in shown
    assert "\x1b" not in shown
    assert "no such finding" in run("show", world.out, "f99", exits=2)


def test_scan_needs_no_model_and_show_reveals_a_withheld_place(world):
    del world.request["model"]
    world.files("exports", {"zofia_mullerstein.txt": "Order shipped."})
    assert "name withheld" in run("scan", world.save(), "--out", world.out, exits=1)
    assert ">>zofia_mullerstein<<" in run("show", world.out, "f1")
    (world.folder / "exports/zofia_mullerstein.txt").unlink()
    run("scan", world.save(), "--out", world.out)
    (world.folder / "exports/export-1.txt").unlink()
    run("scan", world.save(), "--out", world.out, exits=3)


def test_report_gives_the_same_result_from_the_stored_traces_alone(world):
    world.crm.append(ZOFIA)
    result = world.certify()
    for source in ("forget.json", "retain.csv", "crm.csv", "request.yaml"):
        (world.folder / source).unlink()
    run("report", world.out)
    again = unlearn_audit.verify(world.out / "report/certificate.pdf").result
    assert again.model_copy(update={"issued": result.issued}) == result
    assert (world.out / "report/letter.pdf").read_bytes().startswith(b"%PDF")


def test_purge_makes_traces_unreadable_and_leaves_certificates_valid(world, home):
    world.crm.append(ZOFIA)
    world.certify()
    run("purge", "PRIV-1", typed="n\n", exits=2)
    run("purge", "PRIV-9", "--yes", exits=2)
    assert "What is left" in run("purge", "PRIV-1", typed="y\n")
    assert [path.name for path in home.glob("tickets/**/*") if path.is_file()] == ["purged"]
    assert "purged" in run("show", world.out, "f1", exits=2)
    assert "Genuine" in run("verify", world.out / "certificate.pdf")
    assert "Purged" in run("history", "PRIV-1")


def test_keygen_rotates_and_old_certificates_still_verify(world):
    run("keygen", "--name", "Privacy Office")
    world.certify()
    run("keygen", exits=2)
    run("keygen", "--name", "New Office", "--replace")
    assert "Privacy Office" in run("verify", world.out / "certificate.dsse.json")


def test_the_documented_views_answer_sql(world):
    world.crm.append(ZOFIA)
    result = world.certify()
    with duckdb.connect(world.out / "traces.duckdb", read_only=True) as database:
        assert database.execute("SELECT count(*) FROM probes").fetchone() == (result.traces,)
        assert database.execute("SELECT count(*) FROM unscored").fetchone() == (0,)
        leaks = "SELECT facts FROM leaks_by_source WHERE channel = 'tool_observation'"
        assert database.execute(leaks).fetchall() == [(6,)]
        tools = "SELECT DISTINCT tool FROM events WHERE channel = 'tool_call'"
        assert database.execute(tools).fetchall() == [("lookup_customer",)]


def test_an_unknown_family_is_bad_input(world):
    world.policy |= {"families": ["prefil"]}
    assert "Choose from" in run("certify", world.save(), "--out", world.out, exits=2)


def test_a_folder_in_place_of_a_report_file_is_refused_before_the_audit(world):
    assert "is a directory" in run("certify", world.save(), "--junit", world.folder, exits=2)
