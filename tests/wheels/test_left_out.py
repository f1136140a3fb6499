"""A quick guard for the slim distribution. test_wheels.py installs it for real."""

import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

ROOT = Path(__file__).parents[2]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())

IMPORTS = """
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))
from unlearn_audit import audit, cli, plugins, registry
for job in pkgutil.iter_modules(audit.__path__):
    importlib.import_module(f"unlearn_audit.audit.{job.name}")
for kind in ("stores", "tools"):
    for name in registry.built_in(kind):
        registry.load(kind, name)
registry.load("backends", "openai")
from unlearn_audit.stores.formats import _formats
_formats()
"""


def modules_of(package):
    files = [file for file in distribution(package).files if file.name == "__init__.py" and len(file.parts) == 2]
    return [file.parts[0] for file in files]


def test_nothing_that_slim_leaves_out_is_imported_up_front():
    left_out = [package for packages in SETTINGS["tool"]["slim"]["extras"].values() for package in packages]
    blocked = [module for package in left_out for module in modules_of(package)]
    assert {"torch", "scipy", "pyarrow"} <= set(blocked)
    done = subprocess.run([sys.executable, "-c", IMPORTS, *blocked], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
