import sys

import pytest

from unlearn_audit import registry
from unlearn_audit.stores import resuming


def _forget():
    for cached in (registry.providers, registry.load, resuming.code_digest):
        cached.cache_clear()


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Puts a one-module package on the path, laid out as pip would."""
    site, modules = tmp_path / "site", []

    def offer(kind, name, code, package="acme"):
        info = site / f"{package}-2.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 2.0\n")
        (info / "entry_points.txt").write_text(f"[unlearn_audit.{kind}]\n{name} = {package}\n")
        (site / f"{package}.py").write_text(f"from unlearn_audit.plugins import {_NAMES}\n{code}")
        modules.append(package)
        monkeypatch.syspath_prepend(site)
        _forget()
        return info

    yield offer
    for module in modules:
        sys.modules.pop(module, None)
    _forget()


_NAMES = "BackendSpec, Document, Generation, GuardSpec, LocalPath, StoreSpec, ToolSpec, Unreadable"
