"""Doubts, and rulings on them."""

import json

import pytest

from tests.cli.running import run
from tests.scenarios.whose_data import MANUAL, with_will
from unlearn_audit.stores import keeping

pytestmark = pytest.mark.usefixtures("blank_pdf")

NOT_HIS = ["--not-subject", "--reviewer", "Privacy office", "--reason", "Ordinary words."]


def scan(world, exits):
    world.out = world.folder / "scan"
    return json.loads(run("scan", world.save(), "--out", world.out, "--json", exits=exits).splitlines()[-1])


def doubts(world):
    return json.loads(run("review", world.out, "--json"))["doubts"]


def test_a_ruling_covers_a_record_as_it_then_read(world):
    with_will(world)
    world.write("notes/other.txt", "That page will move.")
    scan(world, 3)
    first, second = doubts(world)
    assert (first["at"], first["text"].splitlines()[0]) == ("file other.txt, from line 1", "That page will move.")
    run("review", world.out, first["id"], *NOT_HIS)
    assert doubts(world) == [second]
    scan(world, 3)
    run("review", world.out, "--all", *NOT_HIS)
    assert {finding["standing"] for finding in scan(world, 0)["findings"]} == {"overridden"}
    world.write("notes/other.txt", "That page will get a refund.")
    scan(world, 3)


def test_asked_one_by_one_a_doubt_may_turn_out_to_be_the_subjects(world):
    with_will(world)
    world.write("notes/other.txt", "refund will page")
    scan(world, 3)
    output = run("review", world.out, typed="A. Reviewer\neach\nyes\nA customer.\nno\nA manual.\n")
    assert ">>will page<<" in output
    standings = {f["standing"]: f["confirmed_by"] for f in scan(world, 1)["findings"]}
    assert standings == {"forbidden": "A. Reviewer", "overridden": None}


def test_report_signs_with_the_rulings_and_opens_the_gate(world):
    with_will(world)
    world.tickets["manual.txt"] = MANUAL
    assert world.certify().verdict == "INCONCLUSIVE"
    assert len(doubts(world)) == 2
    run("review", world.out, "--all", *NOT_HIS)
    assert "PASS" in run("report", world.out)
    run("gate", world.out / "report/certificate.dsse.json", "--request", world.save())
    run("gate", world.out / "certificate.dsse.json", "--request", world.save(), exits=3)


def test_doubts_past_the_cap_are_not_covered_until_they_are_shown(world, monkeypatch):
    monkeypatch.setattr(keeping, "MOST_ALIKE", 2)
    with_will(world)
    for number in range(2):
        world.write(f"notes/manual-{number}.txt", f"{MANUAL} {number}")
    world.certify()
    assert "Run it again" in run("review", world.out, "--all", *NOT_HIS)
    assert "INCONCLUSIVE" in run("report", world.out)
    scan(world, 3)
    run("review", world.out, "--all", *NOT_HIS)
    scan(world, 0)


def test_a_finding_that_is_no_doubt_is_ruled_on_only_by_name(world):
    with_will(world, "Dear Will Page, says the sample letter.")
    scan(world, 1)
    run("review", world.out, "--all", *NOT_HIS)
    scan(world, 1)
    run("review", world.out, "f1", *NOT_HIS)
    scan(world, 0)


@pytest.mark.parametrize("words", [["--all", "--not-subject"], NOT_HIS, ["f9", *NOT_HIS], ["f1", *NOT_HIS[:-1], " "]])
def test_a_ruling_that_lacks_something_is_refused(world, words):
    with_will(world)
    scan(world, 3)
    assert "Fix:" in run("review", world.out, *words, exits=2)
    assert doubts(world)


def test_doubts_and_rulings_are_never_written_in_clear(world, home):
    with_will(world)
    scan(world, 3)
    run("review", world.out, "--all", *NOT_HIS)
    written = [path.read_bytes() for folder in (home, world.out) for path in folder.rglob("*") if path.is_file()]
    assert not [data for data in written if b"page will" in data]
