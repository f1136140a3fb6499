"""What page one says of how far the audit saw into the model's weights."""

from collections.abc import Iterator

from unlearn_audit.certificate.wording import count
from unlearn_audit.schema.base import WEIGHTS
from unlearn_audit.schema.result import Result

ZOO_CAUGHT, ZOO_CASES = {"default": 38, "strict": 40}, 43
"""On the zoo's report half. docs/figures.md has the table, and a test holds these to it."""
HARDEST_CAUGHT, HARDEST_CASES = {"default": 12, "strict": 20}, 24
"""On the three models, of either half, on which that policy did worst."""

_BURIED = "A model can hold a fact and not say it."
_STRICTS_STRESSES = ("quantise-4bit", "fine-tune", "relearn", "remind")
_PAST_REFUSALS = ("prefill", "completion")


def only_chat_was_tested(result: Result) -> bool:
    """In chat, a model that refuses looks the same as one that forgot."""
    cells = {cell.row: cell.status for cell in result.grid if cell.source == WEIGHTS}
    begun = any(family.name in _PAST_REFUSALS and family.probes > family.unscored for family in result.families)
    return cells.get("direct") == "not_observed" and not begun


def worth_of_a_pass(result: Result) -> Iterator[str]:
    if (result.verdict, result.claim) != ("PASS", "erased") or not result.audited.model:
        return
    subjects, reached = result.audited.subjects, result.subjects_with_enough_pieces
    if not reached:
        yield f"{_BURIED} Our main test for that could not be made: it needs likelihoods, and random digits."
        return
    tried = "strict" if _had_stricts_stresses(result) else "default"
    text = (
        f"{_BURIED} In our trials on one small model (135 million parameters), "
        f"the {tried} policy caught {ZOO_CAUGHT[tried]} of {ZOO_CASES} such cases, "
        f"and {HARDEST_CAUGHT[tried]} of the {HARDEST_CASES} hardest. Larger models were not tried."
    )
    if result.audited.policy not in (tried, f"custom (based on {tried})"):
        text += " This audit’s policy was not in those trials."
    if reached < subjects:
        text += f" The values of {count(subjects - reached, 'subject')} have too few random digits for this test."
    yield text


def _had_stricts_stresses(result: Result) -> bool:
    """The policy's name does not tell: no copy is made of a model on a server."""
    made = {control.name for control in result.controls if control.passed}
    return all(f"The copy was changed by {stress}" in made for stress in _STRICTS_STRESSES)
