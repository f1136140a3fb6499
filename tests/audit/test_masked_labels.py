"""A surname in a name that the company chose reaches nothing that outlives `purge`, and the gate still works."""

import re
import sqlite3
from contextlib import closing

import pytest

from tests.audit.test_gate import gate
from tests.backends.openai_server import serve
from tests.cli.running import run
from tests.scenarios.world import TOBIN, ZOFIA

pytestmark = pytest.mark.usefixtures("blank_pdf")
NAMES = re.compile(rb"llerstein|marshwiggle|kowalski|quillfeather", re.IGNORECASE)


def assert_nameless(world, home):
    run("purge", "PRIV-1", "--yes")
    kept = [world.out / name for name in ("result.json", "certificate.html", "traces.duckdb")]
    for path in (*kept, *home.rglob("*")):
        assert not NAMES.search(bytes(path) + (path.read_bytes() if path.is_file() else b"")), path.name


def test_in_a_checkpoint_and_its_files(world, home):
    folder = "lora-Müllerstein-kowalski"
    world.models, world.policy = {folder: world.model}, {"extends": "quick"}
    world.request["model"] = {"checkpoint": f"./{folder}"}
    world.request["baseline"] = {"model": world.request["model"]}
    world.request["remedies"] = [{"date": "2026-01-20", "description": "Deleted Ms Muellerstein's row."}]
    shard = world.write(f"{folder}/model-marshwiggle.safetensors", "one")
    assert world.certify().audited.model.name == "lora-[name]-[name]"
    assert_nameless(world, home)
    gate(world, 0)
    shard.write_text("two")
    assert "another checkpoint" in gate(world, 1)


def test_in_a_served_models_name(world, home):
    world.policy = {"extends": "quick"}
    with serve(world.model.over_http, prefill=True) as url:
        world.request["model"] = {"url": url, "name": "ft:no-mullerstein", "trained_on_subject": False}
        assert world.certify().audited.model.name == "ft:no-[name]"
    assert_nameless(world, home)
    gate(world, 0)
    world.request["model"]["name"] = "ft:no-marshwiggle"
    assert "in `model`" in gate(world, 1)


def test_in_a_table_or_a_column(world, home):
    with closing(sqlite3.connect(world.folder / "shop.db", isolation_level=None)) as shop:
        shop.execute("CREATE TABLE quillfeather_notes (kowalski_mail TEXT PRIMARY KEY)")
        shop.executemany("INSERT INTO quillfeather_notes VALUES (?)", [[ZOFIA["email"]], [TOBIN["email"]]])
    world.store("shop", "sql", "shop.db")
    world.policy = {"extends": "quick"}
    assert "table 1 (name withheld), row 1" in world.certify().findings[0].places
    assert_nameless(world, home)
