import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.cli.running import run
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import keys, ledger

SAMPLES = Path(__file__).parent


def conclude(attempt, verdict, *standings):
    findings = [SimpleNamespace(standing=standing) for standing in standings]
    ledger.conclude(SimpleNamespace(ticket="T", attempt=attempt, verdict=verdict, findings=findings, traces_sha256="0"))


def outcomes(ticket="T"):
    return [attempt.outcome for attempt in ledger.attempts(ticket)]


def history(ticket="T"):
    return json.loads(run("history", ticket, "--json"))


@pytest.fixture
def path(home):
    """A ledger with a PASS, then a FAIL."""
    keys.ticket_key("T", create=True)
    ledger.announce("T", 1)
    conclude(1, "PASS")
    ledger.announce("T", 2)
    conclude(2, "FAIL", "forbidden")
    return home / "ledger.jsonl"


def as_format_1(lines):
    previous = ""
    for line in lines:
        fields = {key: value for key, value in json.loads(line).items() if key != "mac"}
        line = json.dumps(fields | {"format": 1, "previous": previous})
        previous = hashlib.sha256(line.encode()).hexdigest()
        yield line


EDITS = {
    "FAIL to PASS": lambda lines: [*lines[:-1], lines[-1].replace("FAIL", "PASS")],
    "last line gone": lambda lines: lines[:-1],
    "last attempt gone": lambda lines: lines[:2],
    "first attempt gone": lambda lines: lines[2:],
    "emptied": lambda lines: [],
    "rewritten as format 1": lambda lines: list(as_format_1(line.replace("FAIL", "PASS") for line in lines)),
    "format 1 line added": lambda lines: [
        *lines,
        json.dumps(
            json.loads(next(as_format_1(lines[-1:])))
            | {"previous": hashlib.sha256(lines[-1].encode()).hexdigest(), "verdict": "PASS"}
        ),
    ],
    "no JSON": lambda lines: [*lines, "[1]"],
}


@pytest.mark.parametrize("also", ["nothing", "the seal", "the ticket's folder"])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_noticed_and_nothing_is_added_to_it(path, home, edit, also):
    path.write_text("".join(f"{line}\n" for line in EDITS[edit](path.read_text().splitlines())))
    if also == "the seal":
        (home / "ledger.seal").unlink()
    if also == "the ticket's folder":
        shutil.rmtree(home / "tickets")
    assert "altered" in run("history", "T", exits=2)
    with pytest.raises(InputError, match="altered"):
        ledger.announce("T", 3)


@pytest.mark.parametrize("purged", [False, True])
@pytest.mark.parametrize("pattern", ["ledger.jsonl", "ledger.seal", "ledger*"])
def test_a_deletion_is_noticed(path, home, pattern, purged):
    if purged:
        run("purge", "T", "--yes")
    for file in home.glob(pattern):
        file.unlink()
    assert "altered" in run("history", "T", exits=2)


def test_an_older_copy_of_the_ledger_and_its_seal_is_noticed(path, home):
    older = {file: file.read_bytes() for file in home.glob("ledger*")}
    ledger.record_seen("T", None, "forbidden")
    for file, content in older.items():
        file.write_bytes(content)
    assert "4 of the 5 entries" in run("history", "T", exits=2)


@pytest.mark.parametrize("writes", range(4))
def test_a_crash_between_any_two_writes_leaves_a_ledger_that_opens(monkeypatch, writes):
    real, left = Path.replace, iter(range(writes))

    def replace(draft, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return real(draft, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        ledger.announce("T", 1)
    assert ledger.announce("T", 2)[0].attempt == (2 if writes >= 2 else 1)


def test_what_was_seen_shows_once_and_leaves_the_attempt_unfinished():
    ledger.announce("T", 1)
    for _ in range(3):
        ledger.record_seen("T", 1, "review")
        ledger.record_seen("T", 1, "forbidden")
        ledger.record_seen("T", None, "forbidden")
    seen = [(each["attempt"], each["standing"]) for each in history()["seen"]]
    assert seen == [(1, "review"), (1, "forbidden"), (None, "forbidden")]
    assert outcomes() == ["unfinished"]
    assert "a scan saw the data" in run("history", "T")
    ledger.announce("T", 2)
    ledger.record_seen("T", None, "forbidden")
    assert len(history()["seen"]) == 4


def test_a_second_verdict_takes_the_place_of_the_first():
    ledger.announce("T", 1)
    conclude(1, "INCONCLUSIVE", "review")
    conclude(1, "PASS", "overridden")
    assert outcomes() == ["PASS"]


KILLED_PURGE = """
import os, sys
from unlearn_audit.audit.purge import purge
from unlearn_audit.evidence import keys, ledger
module, name = sys.argv[1].split(".")
setattr({"keys": keys, "ledger": ledger, "shutil": keys.shutil}[module], name, lambda *_: os._exit(9))
purge("T")
"""


@pytest.mark.parametrize("killed_at", ["keys.destroy_ticket_key", "shutil.rmtree", "ledger.record_purge"])
def test_a_killed_purge_is_on_record_and_a_second_finishes_it(path, home, killed_at):
    assert subprocess.run([sys.executable, "-c", KILLED_PURGE, killed_at], env=os.environ).returncode == 9
    assert "did not finish" in run("history", "T")
    assert history()["purged"] is None
    run("purge", "T", "--yes")
    assert "Purged on" in run("history", "T")
    assert [file.name for file in home.glob("tickets/*/*")] == ["purged"]
    assert "already" in run("purge", "T", "--yes", exits=2)


def test_a_damaged_ledger_does_not_keep_a_key_alive(path):
    path.unlink()
    assert "key is destroyed" in run("purge", "T", "--yes", exits=2)
    assert not keys.holds_key("T")


def test_format_1_is_added_to_and_from_then_on_cannot_be_edited(home):
    shutil.copytree(SAMPLES / "format-1/home", home, dirs_exist_ok=True)
    path = home / "ledger.jsonl"
    old = path.read_text()
    assert "did not authenticate" in run("history", "PRIV-1")
    ledger.announce("PRIV-1", 2)
    assert outcomes("PRIV-1") == ["FAIL", "unfinished"]
    assert path.read_text().startswith(old)
    path.write_text(path.read_text().replace("FAIL", "PASS"))
    assert "altered" in run("history", "PRIV-1", exits=2)


def test_a_deleted_ledger_of_format_1_is_noticed(home):
    shutil.copytree(SAMPLES / "format-1/home", home, dirs_exist_ok=True)
    (home / "ledger.jsonl").unlink()
    assert "lacks this ticket's attempt 1" in run("history", "PRIV-1", exits=2)


def test_format_2_opens_whole(home):
    shutil.copytree(SAMPLES / "ledger-format-2/home", home, dirs_exist_ok=True)
    events = [entry.event for entry in ledger.entries("T")]
    assert events == ["started", "seen", "finished", "finished", "seen", "purging", "purged"]
    assert outcomes() == ["PASS"]
    assert outcomes("U") == ["unfinished"]
    assert ledger.announce("U", 2)[0].attempt == 2
