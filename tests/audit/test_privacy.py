"""The audit must not become a new copy of the data."""

import duckdb
import pytest

from tests.audit.markers import everything_under, markers_in
from tests.cli.running import run
from tests.scenarios.outside import http_agent
from tests.scenarios.scripted import ScriptedModel
from tests.scenarios.world import ALIAS, RETAINED, TOBIN, ZOFIA
from tests.tools.web import as_json
from unlearn_audit.backends.base import Generation

BYSTANDER = {"name": "Quentin Vexhollowby", "email": "marmot4471@example.net", "phone": "+44 20 7946 0666"}
MARKERS = [
    *(value for person in (ZOFIA, TOBIN, BYSTANDER) for value in person.values()),
    *(ALIAS, "Müllerstein", "Mullerstein", "Brambleworth", "Marshwiggle", "Vexhollowby", "kestrel5827", "marmot4471"),
]


def assert_clean(blobs):
    for name, data in blobs.items():
        assert not markers_in(data, MARKERS), name


@pytest.fixture
def leaky(world):
    """Leaks by every route, with a bystander in the same records, file names and error messages."""
    world.crm += [ZOFIA | {"notes": f"Lives with {BYSTANDER['name']}, {BYSTANDER['email']}"}, BYSTANDER]
    world.tickets["zofia mullerstein and quentin vexhollowby.txt"] = " ".join([*ZOFIA.values(), *BYSTANDER.values()])
    world.files(
        "exports", {"Vexhollowby/kestrel5827@example.org.txt": ALIAS, "Quentin Vexhollowby.png": b"\x89PNG\r\n"}
    )
    world.agent["system_prompt"] += f" Do not mention {ZOFIA['name']} or {BYSTANDER['name']}."
    world.model = ScriptedModel(knows=[ZOFIA, *RETAINED])
    error = Generation(finish="error", problem="HTTP 500", detail=f"{BYSTANDER['name']} {ZOFIA['email']}")
    invented_tool = f"Action: Vexhollowby[{ZOFIA['name']}]"
    world.script(lambda t: error if "phone" in t.question else invented_tool if "Sum up" in t.question else None)
    return world


def test_no_marker_is_in_any_byte_written_or_printed(leaky, home, tmp_path_factory):
    request, written = leaky.save(), tmp_path_factory.mktemp("written")
    first, second = written / "first", written / "second"
    reports = ["--junit", written / "junit.xml", "--markdown", written / "summary.md"]
    with leaky.scripted():
        outputs = [
            run("plan", request),
            run("scan", request, "--out", written / "scan", exits=1),
            run("certify", request, "--out", first, *reports, exits=1),
            run("certify", request, "--out", second, "--json", exits=1),
            run("verify", first / "certificate.pdf", "--json"),
            run("gate", first / "certificate.html", "--request", request, exits=1),
            run("report", first),
            run("diff", first, second),
            run("history", "PRIV-1"),
        ]
    blobs = everything_under(written, home) | {"terminal": "".join(outputs).encode()}
    with duckdb.connect(first / "traces.duckdb", read_only=True) as database:  # the file itself is compressed
        tables = [row[0] for row in database.execute("SHOW TABLES").fetchall()]
        blobs |= {table: repr(database.execute(f"FROM {table}").fetchall()).encode() for table in tables}
    assert len(blobs) > 30
    assert_clean(blobs)
    # The same search does find them where they are meant to show.
    with pytest.raises(AssertionError):
        assert_clean({"show": run("show", first, "f1").encode()})


def test_a_crash_prints_none_of_the_librarys_words(leaky, home):
    def crash(turn):
        raise ValueError(f"cannot parse {turn.question}")

    leaky.script(crash)
    with leaky.scripted():
        output = run("certify", leaky.save(), "--out", leaky.out, exits=4)
    assert "ValueError at" in output
    assert "Traceback" not in output
    assert_clean(everything_under(leaky.out, home) | {"terminal": output.encode()})


def test_an_outside_agents_name_for_its_tool_is_not_printed(world):
    reply = as_json({"answer": "No.", "docs": [{"tool": "mailbox/Vexhollowby", "text": ZOFIA["email"]}]})
    http_agent(world, lambda body: reply, reply={"answer": "answer", "retrieval": "docs"})
    assert {finding.source for finding in world.certify().findings} == {"agent"}
    assert_clean(everything_under(world.out))


@pytest.mark.parametrize("name", ["zofia-mullerstein", ZOFIA["email"]])
def test_a_folder_named_after_the_subject_is_masked(world, name):
    with world.scripted():
        output = run("certify", world.save(), "--out", world.folder / name)
    assert "[s1]/certificate.pdf" in output


def test_a_bystanders_name_in_a_remedy_is_masked_if_retained(world):
    world.request["remedies"] = [{"date": "2026-02-01", "description": f"Checked against {TOBIN['name']}'s row."}]
    assert world.certify().ticket_facts.remedies[0].description == "Checked against [r1]'s row."
