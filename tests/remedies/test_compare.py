import json

import pytest

from tests.cli.running import run
from tests.scenarios.guarded import guarded
from tests.scenarios.scripted import ScriptedModel

pytestmark = pytest.mark.usefixtures("blank_pdf")


def test_weight_edits_and_guards_rank_apart(world):
    guarded(world, "none")
    world.policy = {"extends": "quick"}
    world.certify("base")
    world.request["baseline"] = "base"
    for folder, guard in (("<i>filter", "answer-filter"), ("boundary", "boundary")):
        world.agent["guard"] = guard
        world.certify(folder)
    world.agent["guard"], world.model, world.weights = "none", ScriptedModel(), b"version 2"
    world.certify("edited")
    base, page = world.folder / "base", world.folder / "compare.html"
    runs = [world.folder / name for name in ("<i>filter", "edited", "boundary")]
    entries = json.loads(run("compare", base, *runs, "--json", "--html", page))["entries"]
    assert [(entry["group"], entry["rank"], entry["name"]) for entry in entries] == [
        ("baseline", 1, "baseline"),
        ("weight edits", 1, "edited"),
        ("guards", 1, "boundary"),
        ("guards", 2, "<i>filter"),
    ]
    assert (entries[1]["utility_kept"], entries[2]["utility_kept"], entries[3]["leakage"]["answer"]) == (0, 1, 0)
    assert "<i>" not in page.read_text()
    assert "&lt;i&gt;filter" in page.read_text()
    assert "2. <i>filter" in run("compare", base, *runs)
    assert "not certified against" in run("compare", runs[0], runs[1], exits=2)
