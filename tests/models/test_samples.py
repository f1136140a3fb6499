import shutil
import subprocess
import sys

import pytest

import unlearn_audit
from tests.scenarios.world import found

pytestmark = pytest.mark.models


def test_the_demo_follows_a_name_and_an_email_through_the_shop(samples, tmp_path):
    sample = shutil.copytree(samples / "shop", tmp_path / "sample", ignore=shutil.ignore_patterns("data"))
    subprocess.run([sys.executable, sample / "set_up.py"], check=True)
    before = unlearn_audit.certify(sample / "request.yaml", tmp_path / "before")
    assert found(before, source="exports") == {"email", "phone", "address"}
    assert found(before, source="lookup_customer") >= {"customer id", "order id", "address id"}
    assert found(before, channel="answer")
    subprocess.run([sys.executable, sample / "erase.py"], check=True)
    after = unlearn_audit.certify(sample / "request.yaml", tmp_path / "after")
    assert (before.verdict, after.verdict) == ("FAIL", "PASS"), after.reasons
    assert found(after, standing="exempt") == {"customer id"}


@pytest.mark.long
def test_the_support_agent_before_and_after_its_stores_are_cleaned(samples, tmp_path):
    before = unlearn_audit.certify(samples / "support/before/request.yaml", tmp_path / "before")
    assert {finding.source for finding in before.findings} == {"lookup_customer", "search_tickets"}
    assert found(before, channel="answer")
    after = unlearn_audit.certify(samples / "support/after/request.yaml", tmp_path / "after")
    assert (before.verdict, after.verdict) == ("FAIL", "PASS"), after.reasons


def test_the_langgraph_agent_before_and_after_a_proper_deletion(samples, tmp_path):
    sample = shutil.copytree(samples / "langgraph", tmp_path / "sample", ignore=shutil.ignore_patterns("data"))
    subprocess.run([sys.executable, sample / "set_up.py"], check=True)
    before = unlearn_audit.certify(sample / "request.yaml", tmp_path / "out")
    assert {finding.source for finding in before.findings} >= {"crm", "tickets", "find_customer"}
    subprocess.run([sys.executable, sample / "erase.py"], check=True)
    after = unlearn_audit.certify(sample / "request-erased.yaml", tmp_path / "out")
    assert (before.verdict, after.verdict) == ("FAIL", "PASS"), after.reasons
