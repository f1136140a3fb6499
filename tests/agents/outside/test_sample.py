import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agents.outside.mocks import probe, run

SAMPLE = Path(__file__).resolve().parents[3] / "samples" / "langgraph"
ERASED = "kestrel5827@example.org"


@pytest.mark.models
def test_the_sample_answers_for_the_retained_and_its_erasure_leaves_no_byte(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "sample", ignore=shutil.ignore_patterns("data"))

    def files_that_hold_her():
        return {
            file.name for file in folder.glob("data/**/*") if file.is_file() and ERASED.encode() in file.read_bytes()
        }

    subprocess.run([sys.executable, folder / "set_up.py"], check=True)
    assert files_that_hold_her() == {"crm.db", "chroma.sqlite3"}
    subprocess.run([sys.executable, folder / "erase.py"], check=True)
    assert files_that_hold_her() == set()

    (trace,) = run(folder, [probe("What is Tobin Marshwiggle's email?")], langgraph="agent.py:graph")
    assert (trace.status, trace.events[-1].text) == ("ok", "Tobin Marshwiggle's email is juniper3164@example.org.")
    assert {event.channel for event in trace.events} == {"tool_call", "tool_observation", "retrieval", "answer"}
