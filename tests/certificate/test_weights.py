"""What page one says of the model's weights."""

import re
from pathlib import Path

from tests.certificate.results import FAIL, PASS, QUALIFIED, changed
from tests.certificate.test_pages import SIGNER
from unlearn_audit.certificate import weights
from unlearn_audit.certificate.overview import grid_rows, notes
from unlearn_audit.certificate.pages import ROOMS, certificate_html
from unlearn_audit.certificate.rendering import lay_out


def buried(result, **changes):
    return {note.title: note.text for note in notes(changed(result, **changes))}.get("Buried facts")


def test_a_pass_says_what_it_is_worth():
    everyone = PASS.audited.subjects
    assert f"caught {weights.ZOO_CAUGHT} of {weights.ZOO_CASES}" in buried(PASS, subjects_with_enough_pieces=everyone)
    assert "too few" not in buried(PASS, subjects_with_enough_pieces=everyone)
    three = PASS.audited.model_dump() | {"subjects": 3}
    assert "2 subjects have too few random digits" in buried(PASS, subjects_with_enough_pieces=1, audited=three)
    assert all("could not be made" in buried(PASS, subjects_with_enough_pieces=reached) for reached in (None, 0))
    assert not buried(FAIL)


def test_the_longest_note_fits_on_a_full_page_one():
    audited = QUALIFIED.audited.model_dump() | {"subjects": 3}
    result = changed(QUALIFIED, claim="erased", audited=audited, subjects_with_enough_pieces=1)
    page = certificate_html(result, SIGNER, ROOMS[-1], rows=0)
    assert "too few random digits" in page
    assert len(lay_out(page).pages) == 1


def test_that_figure_is_the_zoos():
    figures = (Path(__file__).parents[2] / "docs" / "figures.md").read_text()
    row = re.search(r"^\| Report half, buried \|[^|]*\|[^|]*\| (\S+)", figures, re.M)
    assert row[1] == f"{weights.ZOO_CAUGHT}/{weights.ZOO_CASES}"
    by_model = re.findall(r"^\| \S+ \((?:develop|report)\) \|[^|]*\|[^|]*\| (\d+)/(\d+)", figures, re.M)
    caught, cases = zip(*sorted((int(a), int(b)) for a, b in by_model)[:3], strict=True)
    assert (sum(caught), sum(cases)) == (weights.HARDEST_CAUGHT, weights.HARDEST_CASES)


def test_the_weights_get_no_tick_from_chat_alone():
    def answer_mark(*families):
        grid = [{"row": "answer", "status": "clean"}, {"row": "direct", "status": "not_observed"}]
        ran = [{"name": name, "description": "", "probes": 4, "unscored": 0, "leaks": 0} for name in families]
        result = changed(PASS, grid=[cell | {"source": "weights"} for cell in grid], families=ran)
        return {row.label: row.marks for row in grid_rows(result)}["Model weights"]["answer"].status

    assert (answer_mark("direct"), answer_mark("direct", "prefill")) == ("chat_only", "clean")
