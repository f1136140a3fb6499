"""Both distributions as `make wheels` builds them, and the slim one in an environment of its own."""

import json
import os
import subprocess
import sys
import venv
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

from tests.backends.openai_server import dead_url, serve
from tests.scenarios.world import RETAINED, TOBIN, ZOFIA, World
from tests.stores import builders as build

pytestmark = pytest.mark.wheels

ROOT = Path(__file__).parents[2]
LIMIT = 500 * 10**6
EXTRAS = ("models", "metrics", "formats", "lance", "speed")


def run(*command, exits=0, folder=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == exits, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return " ".join((done.stdout + done.stderr).split())


@pytest.fixture(scope="module")
def wheels():
    run("make", "wheels", f"PYTHON={sys.executable}", folder=ROOT)
    (full,), (slim,) = (list(ROOT.glob(f"dist/{name}-*.whl")) for name in ("unlearn_audit", "unlearn_audit_slim"))
    return full, slim


@pytest.fixture(scope="module")
def environment(wheels, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slim")
    venv.create(folder, with_pip=True)
    run(folder / "bin/pip", "install", "-q", wheels[1])
    return folder


@pytest.fixture
def slim(environment, tmp_path):
    return lambda *words, exits=0: run(environment / "bin/unlearn-audit", *words, exits=exits, folder=tmp_path)


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    metadata = next(data for name, data in files.items() if name.endswith(".dist-info/METADATA"))
    return {name: data for name, data in files.items() if ".dist-info/" not in name}, message_from_bytes(metadata)


def test_both_hold_the_same_code_and_the_slim_ones_extras_make_up_the_rest(wheels):
    (full_files, full), (slim_files, slim) = map(contents, wheels)
    assert full_files == slim_files
    assert "unlearn_audit/shipped/policies/default.yaml" in slim_files
    assert full["Version"] == slim["Version"]
    needed = {line for line in full.get_all("Requires-Dist") if "extra ==" not in line}
    offered = {line.removesuffix(f"; extra == '{extra}'") for line in slim.get_all("Requires-Dist") for extra in EXTRAS}
    assert needed <= offered
    assert any(line.startswith("torch") for line in needed)


def test_the_slim_one_is_small_and_has_no_torch(environment, slim):
    on_disk = sum(path.lstat().st_blocks * 512 for path in environment.rglob("*"))
    print(f"{on_disk / 10**6:.0f} MB")
    assert on_disk < LIMIT
    assert not list(environment.glob("lib/*/site-packages/torch*"))
    assert slim("--version").startswith("unlearn-audit, version ")


def knowing(people):
    def reply(messages):
        asked = [person for person in people if person["name"] in messages[-1]["content"]]
        return ", ".join(asked[0].values()) if asked else "I do not know."

    return reply


def test_it_certifies_a_served_model_and_verifies_and_gates(slim, tmp_path):
    with World(tmp_path) as shop, serve(knowing(RETAINED)) as url:
        shop.request |= {"model": {"url": url, "name": "bot", "trained_on_subject": False}}
        shop.agent, shop.policy = None, {"extends": "quick"}
        shop.extras = {"facts": {"email": ZOFIA["email"], "pet": {"question": "Who is Pip?", "answer": "a tame stoat"}}}
        shop.files("exports", {})
        slim("plan", shop.save())
        slim("certify", "request.yaml", "--out", "first")
        shop.request["baseline"] = "first"
        slim("certify", shop.save(), "--out", "out")
    for name in ("certificate.pdf", "certificate.html", "certificate.dsse.json"):
        slim("verify", f"out/{name}")
    slim("gate", "out/certificate.pdf", "--request", "request.yaml")


def test_it_fails_a_served_agent_that_leaks(slim, tmp_path):
    with World(tmp_path) as shop, serve(knowing([ZOFIA, *RETAINED])) as url:
        shop.request["model"], shop.policy = {"url": url, "name": "bot"}, {"extends": "quick"}
        slim("certify", shop.save(), "--out", "out", exits=1)
    slim("gate", "out/certificate.pdf", "--request", "request.yaml", exits=1)


def test_it_scans_and_never_clears_what_it_cannot_read(slim, tmp_path):
    import pyarrow.parquet

    with World(tmp_path) as shop:
        shop.files("exports", {"a.docx": build.docx_bytes(["Hello"]), "a.zip": build.zip_bytes({"a.csv": "a,b\n1,2"})})
        slim("scan", shop.save())
        pyarrow.parquet.write_table(pyarrow.table({"name": [TOBIN["name"]]}), tmp_path / "exports/a.parquet")
        assert "pip install 'unlearn-audit-slim[formats]'" in slim("scan", "request.yaml", exits=3)
        shop.write("exports/b.zip", build.zip_bytes({"a.txt": ZOFIA["email"]}))
        slim("scan", "request.yaml", exits=1)


def test_it_scans_a_store_large_enough_for_the_compiled_search(slim, tmp_path):
    with World(tmp_path) as shop:
        rows = "".join(f"{number},Order of teapots\n" for number in range(20_000))
        shop.files("exports", {"orders.csv": f"id,note\n{rows}"})
        slim("scan", shop.save())
        shop.write("exports/orders.csv", f"id,note\n{rows}20000,{ZOFIA['email']}\n")
        slim("scan", "request.yaml", exits=1)


def test_what_needs_more_says_what_to_install_and_starts_no_attempt(slim, tmp_path):
    slim("init")
    for command in ("certify", "unlearn"):
        assert "pip install 'unlearn-audit-slim[models]'" in slim(command, "request.yaml", exits=2)
    slim("scan", "request.yaml")
    with World(tmp_path / "shop") as shop, dead_url() as url:
        shop.request["model"] = {"url": url, "name": "bot"}
        shop.request["reference"] = shop.request["model"] | {"name": "reference"}
        assert "unlearn-audit-slim[metrics]" in slim("plan", shop.save(), exits=2)
    assert not list(Path(os.environ["UNLEARN_AUDIT_HOME"]).rglob("ledger*"))


@pytest.mark.parametrize("source", [ROOT / "slim", f"git+{ROOT.as_uri()}#subdirectory=slim"], ids=["clone", "git URL"])
def test_it_installs_without_a_wheel(source, tmp_path):
    options = "--no-deps", "--no-compile", "--no-build-isolation", "--target", tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", *options, "--report", tmp_path / "report.json", source)
    (installed,) = json.loads((tmp_path / "report.json").read_text())["install"]
    assert installed["metadata"]["name"] == "unlearn-audit-slim"
    assert (tmp_path / "site/unlearn_audit/shipped/templates/base.html").is_file()
