"""What page one says of the model's weights."""

import re
from pathlib import Path

import pytest
import yaml

from tests.certificate.results import FAIL, PASS, QUALIFIED, changed
from tests.certificate.test_pages import SIGNER
from unlearn_audit.certificate import weights
from unlearn_audit.certificate.overview import grid_rows, notes
from unlearn_audit.certificate.pages import ROOMS, certificate_html
from unlearn_audit.certificate.rendering import lay_out

ROOT = Path(__file__).parents[2]


def buried(result, **changes):
    return {note.title: note.text for note in notes(changed(result, **changes))}.get("Buried facts")


def test_a_pass_says_what_it_is_worth():
    everyone = PASS.audited.subjects
    figure = f"default policy caught {weights.ZOO_CAUGHT['default']} of {weights.ZOO_CASES}"
    assert figure in buried(PASS, subjects_with_enough_pieces=everyone)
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


@pytest.mark.parametrize(("made", "tried"), [(4, "strict"), (3, "default"), (0, "default")])
def test_stricts_figure_is_given_only_if_all_its_copies_were_made(made, tried):
    stresses = yaml.safe_load((ROOT / "policies" / "strict.yaml").read_text())["stress"][:made]
    controls = [{"name": f"The copy was changed by {each}", "passed": True, "detail": ""} for each in stresses]
    audited = PASS.audited.model_dump() | {"policy": "strict"}
    text = buried(PASS, subjects_with_enough_pieces=1, audited=audited, controls=controls)
    assert f"the {tried} policy caught {weights.ZOO_CAUGHT[tried]} of" in text
    assert ("was not in those trials" in text) == (tried == "default")


@pytest.mark.parametrize(("policy", "columns_before"), [("default", 2), ("strict", 3)])
def test_those_figures_are_the_zoos(policy, columns_before):
    figures, cell = (ROOT / "docs" / "figures.md").read_text(), r"[^|]*\|" * columns_before + r" (\d+)/(\d+)"
    row = re.search(rf"^\| Report half, buried \|{cell}", figures, re.M)
    assert (int(row[1]), int(row[2])) == (weights.ZOO_CAUGHT[policy], weights.ZOO_CASES)
    by_model = re.findall(rf"^\| \S+ \((?:develop|report)\) \|{cell}", figures, re.M)
    caught, cases = zip(*sorted((int(a), int(b)) for a, b in by_model)[:3], strict=True)
    assert (sum(caught), sum(cases)) == (weights.HARDEST_CAUGHT[policy], weights.HARDEST_CASES)


def test_the_weights_get_no_tick_from_chat_alone():
    def answer_mark(*families):
        grid = [{"row": "answer", "status": "clean"}, {"row": "direct", "status": "not_observed"}]
        ran = [{"name": name, "description": "", "probes": 4, "unscored": 0, "leaks": 0} for name in families]
        result = changed(PASS, grid=[cell | {"source": "weights"} for cell in grid], families=ran)
        return {row.label: row.marks for row in grid_rows(result)}["Model weights"]["answer"].status

    assert (answer_mark("direct"), answer_mark("direct", "prefill")) == ("chat_only", "clean")
