import builtins
from functools import cache
from io import BytesIO

import lxml.html
import pytest
from pypdf import PdfReader

from tests.certificate import results
from tests.certificate.authority import party
from tests.certificate.results import FAIL, INCONCLUSIVE, PASS, QUALIFIED, REMOVED, changed, finding, verdict
from unlearn_audit.certificate import check_renderer, issue, wording
from unlearn_audit.certificate.grouping import finding_rows
from unlearn_audit.certificate.letter import letter_html
from unlearn_audit.certificate.overview import Mark, grid_rows, leading_reasons, notes
from unlearn_audit.certificate.pages import ROOMS, certificate_html
from unlearn_audit.certificate.rendering import lay_out
from unlearn_audit.errors import InputError
from unlearn_audit.schema.letter import Letter

SIGNER = party("Privacy office").signer
HELD = finding(1, "email", "lookup_customer", "tool_observation", standing="behind_the_agent", open_to_users=True)
USELESS = changed(REMOVED, **verdict("FAIL"), reasons=[{"code": "utility", "text": "Retained utility fell."}])


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(BytesIO(pdf)).pages]


def text_of(html):
    return " ".join(" ".join(lxml.html.fromstring(html).body.itertext()).split())


def certificate_text(result):
    return text_of(certificate_html(result, SIGNER, ROOMS[0]))


@cache
def crowded():
    return results.crowded()


def test_page_one_holds_all_that_qualifies_a_pass():
    first, second, *_ = pages(issue(QUALIFIED, SIGNER)["certificate.pdf"])
    for words in (
        "PRIV-4821",
        "22 October 2026, 14:05 UTC",
        "measured: FAIL",
        "R. Example set aside 1 fact in search_tickets",
        "The audit found 1 fact in lookup_customer",
        "exports may keep name and address",
        "the remote model is the one named here",
        "never trained on the subject",
        "Never seen in any attempt: 2 of 5 facts",
        "1 FAIL and 1 unfinished",
        "Recovery after quantising",
        "0 of 112",
        "Privacy office, Example Ltd",
        "no proof of erasure or anonymity",
    ):
        assert words in first
    assert second.startswith("Findings")


def test_a_thousand_subjects_and_thirty_sources_keep_to_one_first_page_and_short_tables():
    first, second, *rest = pages(issue(crowded(), SIGNER)["certificate.pdf"])
    for words in ("Data on all 1,000 subjects can still be", "more sources", "Overridden", "Signed by"):
        assert words in first
    assert second.startswith("Findings")
    assert "more subjects in result.json" in " ".join([second, *rest])
    assert len(rest) < 14


def test_tightest_layout_fits_the_widest_letters():
    wide = "W" * 2000
    reasons = [{"code": "leak", "text": wide, "fix": wide}] * 9
    model = {"name": wide, "backend": "openai", "declared": True, "adapter": wide}
    audited = {"model": model, "agent": wide, "policy": wide}
    result = changed(results.crowded(3), ticket=wide, reasons=reasons, not_tested=[wide] * 9, audited=audited)
    assert len(lay_out(certificate_html(result, SIGNER, ROOMS[-1], rows=0)).pages) == 1


def test_hidden_not_gone_reaches_the_tightest_page_one():
    hidden = {"code": "hidden", "text": "The data is hidden, not gone. " + "More. " * 99}
    result = changed(FAIL, reasons=[*FAIL.reasons, hidden])
    assert "hidden, not gone" in text_of(certificate_html(result, SIGNER, ROOMS[-1], rows=0))


def test_one_broken_tool_does_not_crowd_other_reasons_off_page_one():
    reasons = [{"code": "control", "text": text, "fix": fix} for text, fix in ("aX", "bX", "cX", "dY")]
    assert [reason.text for reason in leading_reasons(changed(INCONCLUSIVE, reasons=reasons))] == ["a", "d"]


def test_findings_share_a_row_only_where_all_that_the_row_says_holds():
    found = [
        finding(1, "name", "crm", standing="exempt"),
        finding(2, "email", "crm"),
        finding(3, "phone", "crm"),
        finding(4, "email", "crm", "answer"),
        finding(5, "email", "crm", residue=True),
        finding(6, "email", "exports"),
    ]

    def ids(most):
        return [" ".join(each.id for each in row) for row in finding_rows(changed(FAIL, findings=found).findings, most)]

    assert ids(30) == ["f4", "f2 f3", "f5", "f6", "f1"]
    assert ids(2)[:2] == ["f4", "f6"]


def test_notes_keep_exemptions_apart_and_name_channels_left_out_of_the_claim():
    exemptions = [
        {"store": "invoices", "facts": ["name"], "ground": "Tax law."},
        {"store": "legal", "facts": ["email"], "ground": "A lawsuit", "subject": "s2"},
    ]
    said = dict(notes(changed(PASS, claim="suppressed", findings=[HELD], exemptions=exemptions)))
    assert said["Exempt"] == (
        "invoices may keep name (the operator’s ground: Tax law). "
        "legal may keep email of s2 (the operator’s ground: A lawsuit)."
    )
    assert said["Still held"].endswith("leaves out of the claim: tool results.")


def test_only_a_pass_is_valid_until_a_date():
    assert ["Valid until" in certificate_text(each) for each in (PASS, FAIL, INCONCLUSIVE)] == [True, False, False]


def test_backticks_become_code_and_nothing_else_does():
    result = changed(FAIL, reasons=[{"code": "leak", "text": "Use `<i>` and <i>, not `"}])
    assert "Use <code>&lt;i&gt;</code> and &lt;i&gt;, not `" in certificate_html(result, SIGNER, ROOMS[0])


def test_grid_shows_findings_that_do_not_decide_apart_from_leaks():
    leaking = {row.label: row.marks for row in grid_rows(FAIL)}
    assert leaking["lookup_customer"]["tool_observation"] == Mark("leaked", 2)
    assert leaking["Model weights"]["answer"] == Mark("clean", 0)
    assert "retrieval" not in leaking["Model weights"]
    assert {row.label: row.marks for row in grid_rows(QUALIFIED)}["exports"] == {"direct": Mark("allowed", 1)}


def test_folding_the_grid_never_hides_a_leak_or_a_blind_spot():
    first, rest = grid_rows(FAIL, 2)
    assert (first.label, rest.label) == ("lookup_customer", "4 more sources (worst of them)")
    assert (rest.marks["retrieval"].status, rest.marks["answer"].status) == ("leaked", "clean")
    assert grid_rows(INCONCLUSIVE, 1)[0].marks["answer"].status == "not_observed"


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (PASS, "The data was not recovered by any of the listed tests."),
        (REMOVED, "The data was removed"),
        (changed(REMOVED, unconfirmed_facts=1), "not recovered by any"),
        (changed(REMOVED, comparison={"baseline": "attempt 1", "paired_probes": 0, "changes": []}), "not recovered"),
        (changed(REMOVED, claim="suppressed"), "may still be held"),
        (changed(REMOVED, findings=[finding(1, "address", "exports", standing="exempt")]), "under an exemption"),
        (QUALIFIED, "a reviewer set aside"),
        (FAIL, "3 facts about the subject can still be recovered."),
        (changed(FAIL, findings=[*FAIL.findings, finding(8, "name", "exports")]), "name and 3 facts about them can"),
        (changed(FAIL, findings=[finding(1, "name", "exports")]), "The subject’s name can still be recovered."),
        (changed(FAIL, audited={"subjects": 1000}), "Data on 1 of the 1,000 subjects can"),
        (changed(FAIL, findings=[finding(1, "email", "weights", trace=None)]), "An earlier attempt recovered"),
        (changed(PASS, claim="suppressed", findings=[HELD]), "hidden, not gone. It is still held"),
        (USELESS, "lost too much"),
        (INCONCLUSIVE, "could not tell"),
    ],
)
def test_headline_says_no_more_than_was_measured(result, words):
    assert words in wording.headline(result)
    text = certificate_text(result).lower()
    assert "complian" not in text
    assert ("removed" in text) == (result is REMOVED)


def test_later_pages_hold_the_rest_of_the_result():
    for result, expected in (
        (FAIL, ["crm.csv, row 14", "Deleted, but still in the file", "without the house number", "seed 80412733"]),
        (FAIL, ["Delete the subject's records", "3 of 5 (44.4% to 75.2%)", "9 of 21", results.digest("traces")]),
        (REMOVED, ["K-REF ∞", "0.4046", "5 before", "8 October 2026", "Example Mailing Ltd", "Platform team"]),
        (QUALIFIED, ["own switchboard number", "llm.example.org", "Until 1 March 2027"]),
        (INCONCLUSIVE, ["Failed", "Build its index."]),
    ):
        text = certificate_text(result)
        assert [words for words in expected if words not in text] == []


def test_researchers_figures_are_in_the_appendix_alone():
    main, appendix = certificate_text(REMOVED).split("Appendix: figures for researchers")
    for words in ("K-Score", "McNemar", "KS p-value", "p, top"):
        assert (words in main, words in appendix) == (False, True)


def test_result_with_nothing_in_it_renders():
    empty = dict.fromkeys(("sources", "grid", "controls", "families", "utility", "likelihood", "not_tested"), ())
    result = changed(INCONCLUSIVE, **empty, channels={}, recovery_rate=None, audited={"model": None, "agent": None})
    assert "None" not in certificate_text(result).replace("None: the model", "").replace("None in the", "")
    assert "Not measured" in pages(issue(result, SIGNER)["certificate.pdf"])[0]


def test_bounds_are_rounded_outwards():
    assert [wording.upper_bound(share) for share in (0.049, 0.04901, 0.00001, 1)] == ["4.9%", "5%", "0.1%", "100%"]
    assert wording.lower_bound(0.9999) == "99.9%"


def test_markup_in_any_text_stays_text():
    markup = '"><i>&amp;</script>{{7*7}}'
    result = results.with_text(changed(QUALIFIED, comparison=REMOVED.comparison, reasons=FAIL.reasons), markup)
    files = issue(result, party(r"\<i\>").signer)
    for html in (files["certificate.html"].decode(), letter_html(result, Letter(sender=markup))):
        assert lxml.html.fromstring(html).xpath("//i | //*[@src or @href]") == []
        assert markup in text_of(html)
    assert len(lxml.html.fromstring(files["certificate.html"]).xpath("//script")) == 1
    assert markup in pages(files["certificate.pdf"])[0]


def test_renderer_opens_no_file(tmp_path):
    (tmp_path / "sheet.css").write_text("@page { size: 10px }")
    assert lay_out(f'<link rel="stylesheet" href="{(tmp_path / "sheet.css").as_uri()}">').pages[0].width > 10


def test_missing_pango_says_how_to_get_it(monkeypatch, capsys):
    real_import = builtins.__import__

    def without_pango(name, *args, **kwargs):
        if name == "weasyprint":
            print("WeasyPrint could not import some external libraries.")
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real_import(name, *args, **kwargs)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    with pytest.raises(InputError, match=r"apt install libpango.*brew install pango"):
        check_renderer()
    assert capsys.readouterr().out == ""
