"""The architecture page's examples, dropped into a copy of the package."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scenarios.world import TOBIN, ZOFIA, World

ROOT = Path(__file__).parents[1]
BACK_END = (ROOT / "tests/scenarios/scripted.py").read_text() + "\ndef from_spec(spec):\n    return ScriptedModel()\n"


@pytest.fixture
def extended(tmp_path):
    copy = tmp_path / "copy"
    for folder in ("unlearn_audit", "templates", "policies"):
        shutil.copytree(ROOT / folder, copy / folder)
    examples = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S))
    for path, text in (examples | {"backends/engines/canned.py": BACK_END}).items():
        (copy / "unlearn_audit" / path).write_text(text)
    return copy


def test_a_family_a_store_and_a_back_end_are_one_file_each(extended, tmp_path):
    with World(tmp_path / "shop") as shop:
        shop.request["model"]["backend"] = "canned"
        shop.store("diary", "journal", shop.write("diary.log", f"{TOBIN['name']}\n{ZOFIA['email']}\n"))
        command = [sys.executable, "-m", "unlearn_audit", "certify", shop.save(), "--out", shop.out]
    done = subprocess.run(command, cwd=extended, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    result = json.loads((shop.out / "result.json").read_text())
    assert [(f["source"], f["fact"], f["places"]) for f in result["findings"]] == [("diary", "email", ["entry 2"])]
    assert result["audited"]["model"]["backend"] == "canned"
    assert "postcard" in {family["name"] for family in result["families"]}
