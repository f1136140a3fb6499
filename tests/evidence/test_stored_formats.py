"""What users stored with a release opens whole in every later one."""

import gzip
import shutil
from pathlib import Path

import pytest

import unlearn_audit
from tests.cli.running import run
from tests.scenarios.world import ZOFIA, codes
from unlearn_audit.audit.certify import score
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.signer import load_signer

SAMPLE = Path(__file__).with_name("format-1")


@pytest.fixture
def old_run(home, tmp_path):
    shutil.copytree(SAMPLE / "home", home, dirs_exist_ok=True)
    folder = shutil.copytree(SAMPLE / "run", tmp_path / "old")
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
