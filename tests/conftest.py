import functools
import itertools
import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.scenarios")

# No test loads the models that read for other words, unless its request says `rewording: true`.
os.environ["UNLEARN_AUDIT_REWORDING"] = "off"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the real home folder's keys or ledger."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("UNLEARN_AUDIT_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def world(tmp_path, monkeypatch):
    """A scripted deployment, whose attempts draw the same seeds on every run."""
    from tests.scenarios.world import World

    monkeypatch.setattr("unlearn_audit.audit.attempts.fresh_seed", itertools.count(1).__next__)
    with World(tmp_path) as made:
        yield made


@pytest.fixture
def blank_pdf(monkeypatch):
    """For tests of verdicts alone. Laying out the PDF's pages is two thirds of a scripted audit's time."""
    from unlearn_audit.certificate.rendering import lay_out

    blank = functools.cache(lambda: lay_out("<title>Blank</title>"))
    monkeypatch.setattr("unlearn_audit.certificate.pages.lay_out", lambda html: blank())
    monkeypatch.setattr("unlearn_audit.certificate.letter.lay_out", lambda html: blank())
