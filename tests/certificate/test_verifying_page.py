"""The page as a data protection officer uses it. test_signatures.py puts every forgery to it as well."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.certificate.authority import party
from tests.certificate.results import QUALIFIED, changed
from tests.cli.running import run
from unlearn_audit.certificate import issue
from unlearn_audit.resources import TEMPLATES
from unlearn_audit.schema.result import Result

AUTHORITY = party("Example CA", ca=True)
OFFICE = party("Büro für Datenschutz", AUTHORITY)
MARKUP = '<img src="x">\u202e'
KEPT = Path(__file__).parent / "format-1"


@pytest.fixture
def folder(tmp_path, blank_pdf):
    result = changed(QUALIFIED, ticket=MARKUP, valid_until=datetime(2020, 1, 2, tzinfo=UTC))
    for name, content in issue(result, OFFICE.signer).items():
        (tmp_path / name).write_bytes(content)
    OFFICE.saved(tmp_path / "signer.pem")
    return tmp_path


@pytest.mark.stores
def test_two_drops_show_the_signed_verdict_and_all_that_qualifies_it(browser, page_file, folder):
    browser.send("Network.enable")
    browser.open(page_file)
    # The certificate's own files name its key, and must not count as the signer's certificate.
    cards = browser.drop(folder / "certificate.pdf", folder / "certificate.dsse.json", folder / "certificate.html")
    assert [(shown, "PASS" in text) for shown, text in cards] == [("unknown", False)] * 3

    cards = browser.drop(folder / "signer.pem")
    assert [shown for shown, _ in cards] == ["genuine"] * 3
    for words in (
        "Signed by Büro für Datenschutz, Example Ltd",
        "PASS",
        "may still hold it",
        '<img src="x">\ufffd, attempt 3',
        "2 January 2020 at 00:00 UTC, which has passed",
        "Before rulings\nFAIL",
        "1 kept under an exemption; 1 still held, outside the claim; 1 set aside by a reviewer",
        "revoked",
        OFFICE.signer.fingerprint,
    ):
        assert words in cards[0][1]
    asked = [each["params"]["request"]["url"] for each in browser.events if each["method"].endswith("WillBeSent")]
    assert [url for url in asked if not url.startswith("data:")] == [page_file.as_uri()]


@pytest.mark.stores
def test_it_says_what_it_cannot_check(browser, folder):
    [(shown, text)] = browser.choose(folder / "certificate.pdf", AUTHORITY.saved(folder / "authority.pem"))
    assert (shown, "cannot check whom an authority vouches for" in text) == ("unknown", True)
    assert "someone other than" in browser.choose(KEPT / "signer.pem")[0][1]


@pytest.mark.stores
def test_a_key_inside_a_supposed_certificate_is_not_trusted(browser, folder):
    (folder / "copy.pdf").write_bytes(OFFICE.chain_pem() + (folder / "certificate.pdf").read_bytes())
    cards = browser.choose(KEPT / "signer.pem", folder / "copy.pdf", folder / "certificate.html")
    assert [shown for shown, _ in cards] == ["refused", "refused"]


@pytest.mark.stores
def test_certificate_issued_in_format_1_verifies(browser):
    [(shown, text)] = browser.choose(KEPT / "certificate.pdf", KEPT / "signer.pem")
    assert (shown, "PRIV-4821" in text) == ("genuine", True)


def test_the_page_knows_every_keyword_of_the_results_schema():
    """Or it would refuse each certificate that has the new key. Add the keyword to schema.js."""

    def keywords(schema):
        inner = [schema.get(key) for key in ("items", "additionalProperties", "propertyNames")]
        inner += [*schema.get("anyOf", ()), *schema.get("prefixItems", ())]
        inner += [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        return set(schema).union(*(keywords(each) for each in inner if isinstance(each, dict)))

    known = re.findall(r"^  ([$\w]+): ", (TEMPLATES / "verify/schema.js").read_text(), re.MULTILINE)
    assert keywords(Result.model_json_schema()) - set(known) <= {"$defs", "default", "description", "title"}


def test_the_page_is_the_same_each_time_and_replaces_no_file(page_file, tmp_path):
    run("verify-page", tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == page_file.read_bytes()
    assert "Name a new file" in run("verify-page", page_file, exits=2)
