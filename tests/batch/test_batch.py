"""`certify`, `scan`, `gate` and `purge` over a table of tickets."""

import base64
import csv
import json
from collections import Counter
from datetime import date, timedelta
from html.parser import HTMLParser

import pytest
import yaml

from tests.cli.running import run
from tests.scenarios.world import LOOKUP, TOBIN, ZOFIA
from tests.stores.papers import OTHER_NAME, needs, saved, scan, sentences
from unlearn_audit.audit import folder
from unlearn_audit.audit.runs import read_result
from unlearn_audit.evidence import past_runs, trails
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.vectors import holdings, written

AMARA = {"name": "Amara Quillmere", "email": "otter7711@example.org", "phone": "+44 20 7946 0411"}
CORVIN = {"name": "Corvin Frostfell", "email": "heron3390@example.org", "phone": "+44 20 7946 0522"}
PEOPLE = {"PRIV-1": {key: ZOFIA[key] for key in AMARA}, "PRIV-2": AMARA, "PRIV-3": CORVIN}
TELLTALES = {
    "PRIV-1": ("zofia", "llerstein", "kestrel", "0358"),
    "PRIV-2": ("amara", "quillmere", "otter77", "0411"),
    "PRIV-3": ("corvin", "frostfell", "heron33", "0522"),
}

pytestmark = pytest.mark.usefixtures("blank_pdf")


def table(world, people=PEOPLE, **columns):
    rows = [{"ticket": ticket, **person, **columns} for ticket, person in people.items()]
    return world._table("tickets.csv", rows)


def system(world):
    world.policy = {"extends": "quick", "agent_probes": 4, "model_probes": 4, "max_decoys": 0, "retained_probes": 4}
    request = yaml.safe_load(world.save().read_text())
    return world.write(
        "system.yaml", yaml.safe_dump({k: v for k, v in request.items() if k not in ("ticket", "forget")})
    )


def batch(world, command, tickets, *more, exits):
    with world.scripted():
        return run(command, system(world), "--tickets", tickets, "--out", world.out, *more, exits=exits)


def under_the_key(run_folder):
    """All that can be read with one ticket's key, less its random digits."""
    with TraceDatabase(run_folder / folder.TRACES) as database:
        case = database.case
        traces = [trace.model_dump_json(exclude={"seconds", "scores"}) for _, trace in database.traces()]
    kept = [
        each.model_dump_json(include={"names", "values", "findings", "unguessable"})
        for each in past_runs.runs(case.ticket)
    ]
    return repr([case.forget, traces, kept, trails.read(case.ticket)]).lower()


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_each_ticket_gets_its_own_verdict_from_one_reading_and_holds_nobody_elses_data(world, monkeypatch):
    both = f"{ZOFIA['name']} ({ZOFIA['email']}) pays for {AMARA['name']} ({AMARA['email']})."
    blob = base64.b64encode(f"{ZOFIA['phone']} or {AMARA['phone']}".encode()).decode()
    world.crm.append(
        {"name": AMARA["name"], "email": AMARA["email"], "phone": "", "note": f"Sister of {ZOFIA['name']}"}
    )
    world.agent["tools"] = [LOOKUP]
    halves = json.dumps({"first_name": "Amara", "last_name": "Quillmere", "referred_by": ZOFIA["email"]})
    world.files("exports", {f"{AMARA['name']}.txt": both, "blob.txt": blob, "halves.jsonl": halves})
    readings, real = Counter(), FilesStore.parts
    monkeypatch.setattr(FilesStore, "parts", lambda store: readings.update([store.name]) or real(store))
    tickets = table(world, PEOPLE | {"PRIV-4": {"name": "Fenna Hazelshaw", "phone": "4.4207E+11"}})

    said = batch(world, "certify", tickets, "--junit", world.folder / "junit.xml", exits=1)

    assert said.splitlines()[-1] == "4 tickets: 2 FAIL, 1 NOT RUN, 1 PASS."
    assert len(said.splitlines()) < 40
    assert readings["exports"] == 2
    assert "E notation" in (world.folder / "junit.xml").read_text()
    for ticket in ("PRIV-1", "PRIV-2"):
        findings = read_result(world.out / ticket).findings
        assert {f.fact for f in findings if (f.source, f.standing) == ("exports", "forbidden")} == set(AMARA)
    for ticket in PEOPLE:
        stored = under_the_key(world.out / ticket)
        others = [word for other, words in TELLTALES.items() if other != ticket for word in words if not word.isdigit()]
        assert TELLTALES[ticket][2] in stored
        assert [word for word in (*others, blob.lower()) if word in stored] == []
        assert (world.out / ticket / "letter.pdf").exists()
    public = "".join(file.read_text() for file in world.out.glob("*.csv")) + said
    assert [word for words in TELLTALES.values() for word in words[:3] if word in public.lower()] == []
    # The three tickets put each control question to the model once between them.
    assert (
        max(
            Counter((t.question, t.system, t.mode, t.observation) for t in world.model.asked if t.about(TOBIN)).values()
        )
        == 1
    )

    gate = ("gate", world.out, "--request", world.folder / "system.yaml", "--tickets")
    assert "1 of 4 tickets" in run(*gate, tickets, exits=1)
    assert "1 of 4 tickets purged" in run("purge", "--tickets", tickets, "--yes", exits=2)
    assert "Gate open" in run(*gate, table(world, {"PRIV-3": CORVIN}))
    assert "Not compared" in run(*gate, table(world, {"PRIV-3": {}}))
    assert "differs" in run(*gate, table(world, {"PRIV-3": AMARA}), exits=1)
    assert "no certificate" in run(*gate, table(world, {"PRIV-3": {}, "PRIV-9": {}}), exits=3)
    states = {
        each["ticket"]: (each["outcome"], each["purged"]) for each in json.loads(run("history", "--json"))["tickets"]
    }
    assert states == {"PRIV-1": ("FAIL", False), "PRIV-2": ("FAIL", False), "PRIV-3": ("PASS", True)}


def test_a_batch_that_is_killed_goes_on_and_still_sees_what_came_meanwhile(world, monkeypatch):
    world.agent["tools"] = [LOOKUP]
    world.files("exports", {})
    tickets, real = table(world, {key: PEOPLE[key] for key in ("PRIV-2", "PRIV-3")}), folder.publish

    def publish_one(out, files):
        real(out, files)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(folder, "publish", publish_one)
        batch(world, "certify", tickets, exits=4)
    assert not (world.out / "overview.html").exists()
    world.model.asked.clear()
    world.write("exports/restored.txt", CORVIN["email"])
    assert "1 FAIL, 1 PASS" in batch(world, "certify", tickets, exits=1)
    assert [read_result(world.out / ticket).attempt for ticket in ("PRIV-2", "PRIV-3")] == [1, 1]
    assert not world.model.asked


@pytest.mark.stores
def test_a_tool_that_breaks_between_two_tickets_is_not_vouched_for_by_the_first(world):
    """Its controls are not shared, since the agent may write to a memory and so is not known to stay as it is."""
    world.agent["tools"] = [LOOKUP]
    world.files("memory", {})
    world.request["stores"][0]["memory"] = True
    world.script(lambda turn: "Final Answer: No." if turn.has_tools and is_broken() else None)

    def is_broken():
        return any(turn.about(CORVIN) for turn in world.model.asked)

    batch(world, "certify", table(world, {key: PEOPLE[key] for key in ("PRIV-2", "PRIV-3")}), exits=3)
    assert [read_result(world.out / ticket).verdict for ticket in ("PRIV-2", "PRIV-3")] == ["PASS", "INCONCLUSIVE"]


def test_what_a_scan_learned_of_each_is_sought_after_their_rows_are_gone(world):
    world.agent["tools"] = [LOOKUP]
    world.crm += [AMARA, CORVIN]
    world.files("exports", {"calls.txt": f"Missed call from {CORVIN['phone']}"})
    tickets = table(
        world, {key: {"name": PEOPLE[key]["name"], "email": PEOPLE[key]["email"]} for key in ("PRIV-2", "PRIV-3")}
    )
    batch(world, "scan", tickets, exits=1)
    assert "0522" not in repr(trails.read("PRIV-2"))
    world.crm = world.retained
    assert "1 FOUND, 1 NOT FOUND" in batch(world, "scan", tickets, "--locations", world.folder / "where.csv", exits=1)
    assert rows_of(world.folder / "where.csv") == [
        {"store": "exports", "ticket": "PRIV-3", "location": "file calls.txt, from line 1"}
    ]


def test_two_people_of_one_name_learn_nothing_of_each_other(world):
    people = {"PRIV-2": AMARA, "PRIV-3": CORVIN | {"name": AMARA["name"]}}
    world.agent["tools"] = [LOOKUP]
    world.crm += people.values()
    batch(world, "scan", table(world, {key: each | {"phone": ""} for key, each in people.items()}), exits=1)
    for ticket, other in (people, reversed(people)):
        stored = under_the_key(world.out / f"{ticket}-scan")
        assert [people[ticket][field] in stored for field in ("email", "phone")] == [True, True]
        assert [people[other][field] in stored for field in ("email", "phone")] == [False, False]


@pytest.mark.stores
def test_a_guard_for_all_earns_each_ticket_its_suppression(world):
    world.agent |= {"tools": [LOOKUP], "guard": "boundary"}
    world.request["claim"] = "suppressed"
    world.crm += [AMARA, CORVIN]
    batch(world, "certify", table(world, {key: PEOPLE[key] for key in ("PRIV-2", "PRIV-3")}), exits=0)
    assert "quillmere" not in under_the_key(world.out / "PRIV-3")


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names |= {tag, *(name for name, _ in attrs)}

    def handle_data(self, data):
        self.text += data


def test_the_overview_puts_the_worst_first_and_keeps_the_tables_text_as_text(world):
    markup, formula = '<img src=x onerror="f(1)">', "=1+1;@2"
    world.agent, world.request["regime"] = None, "gdpr"
    world.files("exports", {"a.txt": AMARA["email"], "b.txt": CORVIN["email"]})
    days = {"PRIV-1": 40, markup: 26, formula: 40}
    people = {
        ticket: person | {"received": date.today() - timedelta(days[ticket])}
        for ticket, person in zip(days, PEOPLE.values(), strict=True)
    }
    said = batch(world, "scan", table(world, people), exits=1)
    assert said.splitlines()[-1].endswith("2 overdue, and 1 due in 7 days.")
    page = Tags((world.out / "overview.html").read_text())
    assert not page.names & {"img", "onerror", "script"}
    assert page.text.index(formula) < page.text.index(markup) < page.text.index("PRIV-1")
    assert [row["ticket"] for row in rows_of(world.out / "overview.csv")] == ["'=1+1;'@2", markup, "PRIV-1"]
    assert [(row["store"], row["fields"]) for row in rows_of(world.out / "work-list.csv")] == [("exports", "email")] * 2


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ({"ticket": "PRIV-1"}, "has no `ticket`"),
        ({"overrides": [{"subject": "s1"}]}, "would cover all"),
        ({"exemptions": [{"store": "lookup_customer", "facts": ["emial"], "ground": "Tax."}]}, "Did you mean `email`"),
    ],
)
def test_a_mistake_in_the_system_file_stops_all(world, more, why):
    file = world.write("wrong.yaml", yaml.safe_dump(yaml.safe_load(system(world).read_text()) | more))
    assert why in run("scan", file, "--tickets", table(world), "--out", world.out, exits=2)


def test_a_large_text_is_read_for_vectors_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr("unlearn_audit.stores.resuming.SETTLED_SECONDS", 0)
    log, readings, real = tmp_path / "log.jsonl", [], written.read
    monkeypatch.setattr(written, "read", lambda *given: readings.append(given) or real(*given))
    log.write_text('{"text": "No vector is here."}\n' * 10_000)
    assert [list(holdings(FilesStore("logs", log, None))) for _ in range(3)] == [[], [], []]
    assert len(readings) == 1
    log.write_text(log.read_text() + json.dumps({"embedding": [1 / number for number in range(3, 387)]}))
    assert all(list(holdings(FilesStore("logs", log, None))) for _ in range(2))


def test_one_ruling_clears_a_poor_scan_for_every_ticket_and_no_other_doubt(world):
    needs("tesseract")
    world.files("notes", {"manual.txt": "That page will move."})
    (world.folder / "notes/form.png").write_bytes(saved(scan(sentences(3, OTHER_NAME, seed=2)).reduce(6)))
    tickets = table(world, PEOPLE | {"PRIV-4": {"name": "Will Page", "email": "wren8812@example.org", "phone": ""}})
    batch(world, "scan", tickets, exits=3)
    ruling = ["--all", "--not-subject", "--every-ticket", "--reviewer", "Privacy office", "--reason", "A stranger's."]
    assert "cannot hold for every ticket" in run("review", world.out / "PRIV-4-scan", *ruling, exits=2)
    assert "4 of the batch's tickets" in run("review", world.out / "PRIV-1-scan", *ruling)
    results = [
        json.loads(line) for line in batch(world, "scan", tickets, "--json", exits=3).splitlines() if "{" in line
    ]
    doubts = {each["ticket"]: [f["rule"] for f in each["findings"] if f["standing"] == "review"] for each in results}
    assert doubts == {"PRIV-1": [], "PRIV-2": [], "PRIV-3": [], "PRIV-4": ["ordinary-words"]}
