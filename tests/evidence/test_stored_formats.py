"""What users stored with a release opens whole in every later one."""

import gzip
import shutil
from pathlib import Path

import pytest

import unlearn_audit
from tests.cli.running import run
from tests.scenarios.world import ZOFIA, codes
from unlearn_audit.audit.certify import score
from unlearn_audit.evidence import past_runs
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.signer import load_signer


@pytest.fixture
def old_run(home, tmp_path):
    return unpacked("format-1", home, tmp_path)


def unpacked(name, home, tmp_path):
    sample = Path(__file__).with_name(name)
    shutil.copytree(sample / "home", home, dirs_exist_ok=True)
    folder = shutil.copytree(sample / "run", tmp_path / "old")
    (folder / "traces.duckdb").write_bytes(gzip.decompress((folder / "traces.duckdb.gz").read_bytes()))
    return folder


def test_its_traces_open_and_score_to_the_signed_verdict(old_run):
    signed = unlearn_audit.verify(old_run / "certificate.dsse.json").result
    with TraceDatabase(old_run / "traces.duckdb") as database:
        again = score(database)
    assert (again.verdict, again.traces, again.traces_sha256) == ("FAIL", signed.traces, signed.traces_sha256)
    assert f">>{ZOFIA['email']}<<" in run("show", old_run, "f1")
    assert not load_signer().created


def test_its_ledger_and_findings_carry_into_a_new_attempt(old_run, world):
    world.request["baseline"], world.policy = "old", {"extends": "quick"}
    result = world.certify()
    assert (result.attempt, result.earlier_attempts[0].outcome, codes(result)) == (2, "FAIL", {"standing_finding"})
    assert result.comparison.paired_probes
    assert (
        result.audited.agent_hmac == unlearn_audit.verify(old_run / "certificate.dsse.json").result.audited.agent_hmac
    )


def test_format_2_opens_with_its_doubts_rulings_and_leavings(home, tmp_path):
    folder = unpacked("format-2", home, tmp_path)
    signed = unlearn_audit.verify(folder / "certificate.dsse.json").result
    with TraceDatabase(folder / "traces.duckdb") as database:
        again = score(database)
        ruled = score(database, later_rulings=past_runs.rulings("PRIV-1"))
    assert (signed.format, again.verdict, again.traces_sha256) == (2, "INCONCLUSIVE", signed.traces_sha256)
    assert (again.findings, ruled.verdict) == (signed.findings, "PASS")
    scan, attempt = past_runs.runs("PRIV-1")
    assert (scan.attempt, attempt.attempt, attempt.findings[0].rule) == (0, 1, "ordinary-words")
    assert attempt.leavings.wordings
    assert "chats: file log.txt" in run("show", folder, "--leavings")
