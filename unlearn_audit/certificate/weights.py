"""What page one says of how far the audit saw into the model's weights."""

from collections.abc import Iterator

from unlearn_audit.certificate.wording import count
from unlearn_audit.schema.base import WEIGHTS
from unlearn_audit.schema.result import Result

ZOO_CAUGHT, ZOO_CASES = 38, 43
"""On the zoo's report half, under `default`. docs/figures.md has the table, and a test holds these to it."""
HARDEST_CAUGHT, HARDEST_CASES = 11, 24
"""On the zoo's three worst models, in either half."""

_BURIED = "A model can hold a fact and not say it."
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
    text = (
        f"{_BURIED} In our trials on one small model (135 million parameters), "
        f"the default policy caught {ZOO_CAUGHT} of {ZOO_CASES} such cases, "
        f"and {HARDEST_CAUGHT} of the {HARDEST_CASES} hardest. Larger models were not tried."
    )
    if result.audited.policy not in ("default", "custom (based on default)"):
        text += " This audit’s policy was not in those trials."
    if reached < subjects:
        text += f" The values of {count(subjects - reached, 'subject')} have too few random digits for this test."
    yield text
