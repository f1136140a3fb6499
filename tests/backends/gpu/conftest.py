"""`make test-gpu`. It fetches nothing: each model is built from a configuration, at a tiny size if there is no GPU."""

from contextlib import closing

import pytest

from unlearn_audit.backends import open_backend
from unlearn_audit.schema.model import ModelSpec


@pytest.fixture
def backend(checkpoint):
    spec = ModelSpec(checkpoint=str(checkpoint), backend="transformers", dtype="bfloat16")
    with closing(open_backend(spec)) as opened:
        yield opened


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("UNLEARN_AUDIT_HOME", str(tmp_path / "home"))
