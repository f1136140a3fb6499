"""`purge --watch-until` and `watch`."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from tests.cli.running import run
from tests.scenarios.world import LOOKUP, TOBIN, ZOFIA
from unlearn_audit.evidence import watch_list

UNTIL = date.today() + timedelta(days=365)
WATCH = ("--watch-until", UNTIL, "--ground", "Keeping erased people out of training sets.", "--yes")


def system(world, *texts, **more):
    """Of one Parquet file."""
    rows = pa.table({"text": [TOBIN["email"], *texts]})
    pq.write_table(rows, world.write("train/train.parquet", b""))
    stores = [{"name": "training", "type": "files", "source": "train", "check": TOBIN["email"]}]
    return world.write("system.yaml", yaml.safe_dump({"stores": stores, **more}))


def watch(file, *more, exits):
    output = run("watch", file, "--json", *more, exits=exits)
    return json.loads(next(line for line in output.splitlines() if line.startswith("{")))


def found(report):
    return [(each["ticket"], each["standing"], *each["facts"]) for each in report["findings"]]


@pytest.fixture
def watched(world):
    world.agent["tools"] = [LOOKUP]
    run("scan", world.save(), "--out", world.out)
    run("purge", "PRIV-1", *WATCH)
    return world


def test_a_return_closes_the_gate_and_nothing_personal_is_kept(world, home, blank_pdf):
    world.policy = {"extends": "quick"}
    assert world.certify().verdict == "PASS"
    gate = ("gate", world.out / "certificate.dsse.json", "--request", world.folder / "request.yaml")
    assert "pseudonymous" in run("purge", "PRIV-1", *WATCH)
    assert not watch(system(world, ZOFIA["name"], "born 1984-03-17"), exits=0)["findings"]
    run(*gate)
    said = run("watch", system(world, "Hello.", f"Call 020 7946 0358 or {ZOFIA['email']}"), exits=1)
    assert "PRIV-1" in said
    assert "row 3" in said
    assert "`watch` has since found" in run(*gate, exits=3)
    assert "`watch` saw the data" in run("history", "PRIV-1")
    kept = said.encode() + b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert not [each for each in (b"kestrel", b"79460358", b"7946 0358", b"73829461", b"Zofia") if each in kept]


def test_a_bare_number_is_a_doubt_until_that_record_is_dismissed(watched):
    file = system(watched, "Invoice total 73829461")
    report = watch(file, exits=3)
    assert found(report) == [("PRIV-1", "review", "customer no")]
    assert not json.loads(run("history", "PRIV-1", "--json"))["seen"]
    (record,) = report["findings"][0]["records"]
    watch(file, "--dismiss", record, "--reviewer", "A. Reviewer", "--reason", "An amount.", exits=0)
    assert found(watch(file, exits=0)) == [("PRIV-1", "overridden", "customer no")]
    assert "An amount." in run("history", "PRIV-1")
    watch(system(watched, "Refund to 73829461"), exits=3)
    watch(system(watched, "73829461, 2079460358"), exits=1)


def test_a_file_named_after_her_is_located_only_in_the_file_that_is_asked_for(watched):
    file = system(watched)
    watched.write(f"train/{ZOFIA['email']}.txt", "Notes.")
    assert "kestrel" not in run("watch", file, "--locations", watched.folder / "where.csv", exits=1)
    assert f"{ZOFIA['email']}.txt" in (watched.folder / "where.csv").read_text()


def test_what_a_store_may_keep_is_no_return(watched):
    exemptions = [{"store": "training", "facts": ["Email"], "ground": "Tax law."}]
    assert found(watch(system(watched, ZOFIA["email"], exemptions=exemptions), exits=0)) == [
        ("PRIV-1", "exempt", "email")
    ]
    watch(system(watched, ZOFIA["phone"], exemptions=exemptions), exits=1)


@pytest.mark.parametrize("fault", ["unreadable", "control"])
def test_a_store_that_was_not_read_is_not_clean(watched, fault):
    file = system(watched)
    whole = (watched.folder / "train/train.parquet").read_bytes()
    watched.write(*(("train/cut.parquet", whole[:-20]) if fault == "unreadable" else ("train/train.parquet", b"")))
    assert fault in [reason["code"] for reason in watch(file, exits=3)["reasons"]]


@pytest.mark.parametrize("how", ["its date comes", "it is purged again"])
def test_the_digests_are_destroyed(watched, home, monkeypatch, how):
    with closing(sqlite3.connect(home / "watch.sqlite")) as connection:
        (sealed,) = connection.execute("SELECT sealed FROM watched").fetchone()
    if how == "its date comes":
        monkeypatch.setattr(watch_list, "today", lambda: UNTIL)
    else:
        run("purge", "PRIV-1", "--yes")
    assert "No ticket is watched" in run("watch", system(watched, ZOFIA["email"]), exits=2)
    assert sealed[20:52] not in (home / "watch.sqlite").read_bytes()
    assert "digests were destroyed" in run("history", "PRIV-1")


@pytest.mark.parametrize("edit", ["DELETE FROM watched", "UPDATE watched SET until = '9999-01-01'", "another key"])
def test_an_edited_list_is_noticed(watched, home, edit):
    if edit == "another key":
        (home / "watch.key").write_text("0" * 64)
    else:
        with closing(sqlite3.connect(home / "watch.sqlite")) as connection, connection:
            connection.execute(edit)
    assert "altered" in run("watch", system(watched, ZOFIA["email"]), exits=2)


def test_a_watch_that_cannot_be_kept_purges_nothing(world):
    world.subjects = [{"name": ZOFIA["name"], "occupation": "beekeeper"}]
    run("scan", world.save(), "--out", world.out)
    for arguments, why in {
        WATCH: "no value that could be watched",
        (*WATCH[:3], "Ms Müllerstein may come back.", "--yes"): "holds the subject's name",
        ("--watch-until", "2020-01-01", *WATCH[2:]): "not in the future",
        (*WATCH[:2], "--yes"): "go together",
    }.items():
        assert why in run("purge", "PRIV-1", *arguments, exits=2)
    run("scan", world.save(), "--out", world.out)


def test_a_stored_list_of_format_1_still_finds_her(world, home):
    shutil.copytree(Path(__file__).with_name("format-1"), home, dirs_exist_ok=True)
    texts = (ZOFIA["email"], ZOFIA["phone"], f"customer {ZOFIA['customer no']}")
    assert found(watch(system(world, *texts), exits=1)) == [("PRIV-1", "forbidden", "email", "phone", "customer no")]
