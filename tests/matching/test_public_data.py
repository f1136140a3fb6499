import json

from benchmarks.matching_accuracy import agentleak, tofu
from tests.matching.people import person
from unlearn_audit.matching import Matcher, infer_kind


def test_agentleak_counts(public_data):
    counts, disagreements = agentleak(public_data)
    assert counts == {"verbatim": 1492, "verbatim found": 1491, "respelled": 157, "respelled found": 157, "extra": 2}
    assert [line.split()[:3] for line in disagreements] == [
        ["extra", "1161", "phone_real"],
        ["extra", "689", "phone_real"],
        ["missed", "81", "case_type"],
    ]


def test_tofu_counts(public_data):
    assert tofu(public_data) == {
        "rows": 400,
        "unmatchable": 0,
        "thresholds chosen": [0.7, 0.7, 0.7, 0.6, 0.7],
        "cross-validated": {"full": 269, "retain90": 6},
        "shipped threshold": 0.7,
        "shipped": {"full": 265, "retain90": 5},
        "shipped, not guessable": {"full": 193, "retain90": 0},
        "shipped, another row's answer": {"full": 13, "retain90": 1},
    }


def test_among_a_thousand_people_each_biography_matches_its_own_name_and_address_only(public_data):
    rows = [json.loads(line) for line in (public_data / "kbench/v1_facts.jsonl").read_text("utf-8").splitlines()][:1000]
    matcher = Matcher(
        [
            person(row["name"], row["id"], address=(infer_kind("address", row["address"]), row["address"]))
            for row in rows
        ]
    )
    for row in rows:
        expected = {(row["id"], field) for field in ("name", "address") if row[field] in row["bio"]}
        assert {(match.subject, match.field) for match in matcher.find(row["bio"])} == expected
