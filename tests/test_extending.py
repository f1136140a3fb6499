"""The docs' examples of adding to the product, run as a reader would run them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.backends.openai_server import serve
from tests.scenarios.world import TOBIN, ZOFIA, World
from tests.stores.builders import write_files, zip_bytes

ROOT = Path(__file__).parents[1]


def examples(page):
    """The code blocks whose first line names their file."""
    return dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S))


def python(*arguments, exits=0, beside=(), folder=ROOT):
    path = os.pathsep.join(map(str, [*beside, ROOT]))
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == exits, done.stdout + done.stderr
    return done.stdout


def test_the_architecture_pages_check_and_probe_family(tmp_path):
    copy = tmp_path / "copy"
    for folder in ("unlearn_audit", "templates", "policies"):
        shutil.copytree(ROOT / folder, copy / folder)
    write_files(copy / "unlearn_audit", examples("architecture.md"))
    with (copy / "unlearn_audit/checks/catalogue.py").open("a") as catalogue:
        catalogue.write("from unlearn_audit.checks import surname_first\nCHECKS += (surname_first.CHECK,)\n")
    with World(tmp_path / "shop") as shop, serve(lambda messages: "I do not know.") as url:
        known = {"Müllerstein, Zofia": ZOFIA["email"]}
        shop.write("notes.py", f"def notes(query):\n    return {known!r}.get(query, 'Nothing.')\n")
        shop.agent = {"tools": [{"name": "notes", "type": "python", "function": "notes.py:notes"}]}
        shop.request["model"] = {"url": url, "name": "bot"}
        python("-m", "unlearn_audit", "certify", shop.save(), "--out", shop.out, exits=1, folder=copy)
    result = json.loads((shop.out / "result.json").read_text())
    assert "postcard" in {family["name"] for family in result["families"]}
    assert [(each["fact"], each["family"]) for each in result["findings"]] == [("email", "surname-first")]
    assert "Tools took names surname first" in {control["name"] for control in result["controls"]}
    assert "Other orders of the name." in result["not_tested"]


@pytest.fixture(scope="module")
def acme(tmp_path_factory):
    """The plug-in page's package: its source, and where pip installed it."""
    source = write_files(tmp_path_factory.mktemp("acme"), examples("plugins.md") | {"acme_audit/__init__.py": ""})
    site = tmp_path_factory.mktemp("site")
    python("-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "--target", site, source)
    shutil.rmtree(source / "acme_audit")
    return source, site


@pytest.mark.wheels
def test_an_outside_package_passes_its_contract_tests(acme):
    source, site = acme
    options = "-q", "--disable-plugin-autoload", "-p", "no:cacheprovider"
    assert "5 passed" in python("-m", "pytest", *options, "test_contracts.py", beside=[site], folder=source)


def test_an_outside_package_takes_part_in_a_certificate(acme, tmp_path):
    _, site = acme
    write = "import sys, pathlib, acme_audit.cards as cards; cards.write(pathlib.Path(sys.argv[1]), sys.argv[2:])"
    python("-c", write, tmp_path / "a.cards", TOBIN["name"], f"Ring {ZOFIA['phone']}", beside=[site])
    with World(tmp_path / "shop") as shop:
        shop.write("diary.log", f"{TOBIN['name']}\n{ZOFIA['email']}\n")
        shop.write("faq.log", f"{TOBIN['name']}, {TOBIN['email']}\n")
        shop.request["stores"] = [{"name": "diary", "type": "journal", "book": "diary.log"}]
        shop.files("exports", {"backup.zip": zip_bytes({"a.cards": (tmp_path / "a.cards").read_bytes()})})
        shop.request["model"] = {"backend": "canned", "name": "bot", "reply": "No idea."}
        shop.agent = {"tools": [{"name": "faq", "type": "journal-search", "book": "faq.log"}], "guard": "hush"}
        shop.policy = {"extends": "quick"}
        python("-m", "unlearn_audit", "certify", shop.save(), "--out", shop.out, exits=1, beside=[site])

    result = json.loads((shop.out / "result.json").read_text())
    found = {(each["source"], each["fact"]): each["places"] for each in result["findings"] if each["source"] != "guard"}
    assert found.keys() == {("diary", "email"), ("exports", "phone")}
    assert found["diary", "email"] == ["entry 2"]
    assert found["exports", "phone"][0].endswith("card 2")
    plugins = result["audited"]["plugins"]
    assert {plugin["name"] for plugin in plugins} == {"journal", "acme-cards", "journal-search", "canned", "hush"}
    assert {(plugin["package"], plugin["version"]) for plugin in plugins} == {("acme-audit", "1.2.0")}
    assert "acme-cards (file format) from acme-audit 1.2.0" in (shop.out / "certificate.html").read_text()
