import itertools
from pathlib import Path

import pytest


@pytest.fixture
def samples():
    return Path(__file__).resolve().parents[2] / "samples"


@pytest.fixture(autouse=True)
def same_seeds(monkeypatch):
    """A clean model fails one audit in a hundred by design. A test must not."""
    monkeypatch.setattr("unlearn_audit.audit.attempts.fresh_seed", itertools.count(1).__next__)
