"""The product as a user gets it: installed outside the checkout, and driven by the tutorial's own commands."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from datetime import date
from pathlib import Path

import pytest

pytestmark = pytest.mark.models

ROOT = Path(__file__).resolve().parents[2]


def install(folder, source):
    """Into a new environment, which borrows this one's dependencies but not its link to the checkout."""
    venv.create(folder)
    python = folder / "bin" / "python"
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", source], check=True)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    environment = os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}
    asking = [python, "-c", "import unlearn_audit as u; print(u.__file__)"]
    assert Path(subprocess.check_output(asking, cwd=folder, env=environment, text=True).strip()).is_relative_to(folder)
    return environment


def run(line, folder, environment):
    stated = re.search(r"# exits (\d)", line)
    done = subprocess.run(line, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == (int(stated[1]) if stated else 0), f"{line}\n{done.stdout}{done.stderr}"


def test_the_tutorial_from_the_wheel(tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True)
    environment = install(tmp_path / "venv", next(tmp_path.glob("*.whl")))
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    lines = [line for block in blocks for line in block.splitlines()]
    shutil.copytree(ROOT / "samples/month", tmp_path / "samples/month")
    for line in lines:
        # Two tickets take the same way as sixty.
        run(line.replace("fill 60", "fill 2").replace("2030-", f"{date.today().year + 1}-"), tmp_path, environment)
    assert "unlearn-audit init" in lines[0]
    assert "unlearn-audit purge" in "".join(lines)


@pytest.mark.long
def test_init_then_certify_from_a_git_url(tmp_path):
    environment = install(tmp_path / "venv", f"git+{ROOT.as_uri()}")
    for line in ("init", "certify request.yaml", "verify runs/EXAMPLE-1/certificate.pdf"):
        run(f"unlearn-audit {line}", tmp_path, environment)
