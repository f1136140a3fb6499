from xml.etree import ElementTree

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.certificate.results import FAIL, INCONCLUSIVE, PASS, QUALIFIED, changed, crowded, with_text
from unlearn_audit.certificate import junit_xml, markdown_summary
from unlearn_audit.certificate.wording import printable

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = st.text(st.sampled_from("<>&\"'`*_[]()|!#~\\\n\r\t\x00\x1b\ufffe\u202e a-=1."), max_size=20)


def outcomes(suite):
    return {case.get("name"): child.tag for case in suite for child in case if child.tag != "system-out"}


def test_only_a_pass_is_green_in_junit():
    root = ElementTree.fromstring(junit_xml([PASS, QUALIFIED, FAIL, INCONCLUSIVE]))
    assert [outcomes(suite) for suite in root] == [
        {},
        {},
        {"claim: erased": "failure"}
        | {f"channel: {name}": "failure" for name in ("tool_observation", "retrieval", "answer", "direct")},
        {"claim: erased": "error", "channel: retrieval": "skipped", "control: search_tickets": "error"},
    ]
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["49", "5", "2", "1"]
    assert "Without that, the verdict is FAIL" in root[1].findtext("testcase/system-out")
    assert "Fix: Check that its index is built" in root[3].findtext("testcase/error")


def test_markdown_has_a_row_for_each_ticket_then_the_worst_first():
    text = markdown_summary([changed(QUALIFIED, ticket="PRIV-1"), FAIL])
    assert "| PRIV-1 | suppressed | **PASS** (measured: FAIL) | 0 | 22 October 2026 |" in text
    assert "| PRIV-4821 | erased | **FAIL** | 7 | – |" in text
    assert text.index("### PRIV-4821") < text.index("### PRIV-1")
    assert "f1: email of s1, from lookup_customer (tool results)" in MARKDOWN.render(text)


def test_summaries_of_large_audits_stay_short():
    assert len(markdown_summary([crowded(100)] * 200).encode()) < 2**20
    assert "481 more in result.json" in markdown_summary([crowded(100)])


@given(MARKUP)
@example('<img src="x"> [a](http://example.org) | ]]> &amp;')
def test_markup_stays_text(text):
    def structure(result):
        tokens = MARKDOWN.parse(markdown_summary([result]))
        return [each.type for token in tokens for each in (token, *(token.children or ()))]

    result = with_text(FAIL, text)
    assert ElementTree.fromstring(junit_xml([result]))[0].get("name") == printable(result.ticket)
    assert structure(result) == structure(FAIL)
