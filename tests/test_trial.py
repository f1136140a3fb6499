"""The trial at a small size: real servers, the real commands, and every verdict against the shop's own record."""

import json
import os
import subprocess
import sys

import pytest

from benchmarks.results import ROOT


@pytest.mark.stores
def test_every_verdict_of_a_small_trial_is_right(tmp_path):
    command = [sys.executable, "-m", "benchmarks.trial", "--customers", "40", "--erasures", "10", "--out", tmp_path]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"SEED": "2"}, check=True)
    rows = json.loads((tmp_path / "trial.json").read_text())["rows"]
    assert {row["before"] for row in rows} == {"FAIL"}
    assert sorted(row["truth"] for row in rows) == ["FAIL"] * 5 + ["PASS"] * 5
    assert [row for row in rows if row["verdicts"]["unlearn-audit"] != row["truth"]] == []
