from tests.scenarios.world import World
from unlearn_audit.attribution.people import People
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.matching import Match, split_at
from unlearn_audit.schema.result import Reason
from unlearn_audit.verdict.redaction import redact_result


def test_a_name_inside_a_longer_value_does_not_leave_the_rest_in_clear(tmp_path):
    address = "ask.zofia.mullerstein@quillwort.example.org"
    with World(tmp_path) as shop:
        shop.subjects[0]["email"] = address
        result = shop.certify()
    said = Reason(code="leak", text=f"Sent to {address}.")
    with TraceDatabase(shop.out / "traces.duckdb") as database:
        cleaned = redact_result(result.model_copy(update={"reasons": (said,)}), People(database.case))
    assert cleaned.reasons[0].text == "Sent to [s1]."


def test_overlapping_matches_are_one_piece():
    spans = [(4, 7), (1, 5), (2, 3), (7, 8)]
    pieces = split_at("0123456789", [Match("s1", "note", *span, "verbatim", False) for span in spans])
    assert [(piece, match and match.start) for piece, match in pieces if piece] == [
        ("0", None),
        ("123456", 1),
        ("7", 7),
        ("89", None),
    ]
