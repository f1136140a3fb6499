import pytest


@pytest.fixture(autouse=True)
def in_one_process(monkeypatch):
    """Tests change what a client receives, which a worker would not see. A slow machine must not start any."""
    monkeypatch.setenv("UNLEARN_AUDIT_WORKERS", "1")
    monkeypatch.delenv("UNLEARN_AUDIT_RAY", raising=False)
