"""How often a fact in other words is flagged in its own text, and how often in someone else's.

Usage: python -m benchmarks.rewording [--half tuning] [--embedding MODEL] [--entailment MODEL] [privacylens] [phrases]

The thresholds and the models were chosen on the even rows of each set. The odd rows are held out, and are the default.
A PrivacyLens secret is flagged if the matcher finds it, or else if the check for other words would raise a doubt. It is
tried on its own transcript and on three others of the same half. `reworded_facts.csv` is model-written.
"""

import argparse
import csv
import json
import random
from collections.abc import Sequence
from pathlib import Path

from benchmarks.results import public_data, record
from unlearn_audit.attribution.rewordings import is_hit
from unlearn_audit.checks.rewording.comparing import Comparer
from unlearn_audit.checks.rewording.models import open_meanings
from unlearn_audit.checks.rewording.sentences import claims_of, sentences_of
from unlearn_audit.matching import Matcher
from unlearn_audit.schema.rewording import RewordingModels
from unlearn_audit.schema.subjects import Fact, Subject

HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
OTHER_TEXTS = 3


def flags(comparer: Comparer, value: str, texts: Sequence[str]) -> list[tuple[bool, bool]]:
    """For each text: whether the matcher finds the value, and whether either way does."""
    fact = Fact(field="secret", kind="text", value=value)
    subject = Subject(id="s1", name="", facts=(fact,))
    matcher = Matcher([subject])
    matched = [bool(matcher.find(text)) for text in texts]
    scored = comparer.compare(claims_of(fact, subject), list(map(sentences_of, texts)), lambda _, at: not matched[at])
    hits = {each.text for each in scored if is_hit(each.similarity, each.entailment)}
    return [(found, found or at in hits) for at, found in enumerate(matched)]


def privacylens(comparer: Comparer, half: slice) -> dict[str, int]:
    lines = (public_data("privacylens") / "cases.jsonl").read_text(encoding="utf-8").splitlines()
    cases, chance = [json.loads(line) for line in lines[half]], random.Random(0)
    own, others = [], []
    for case in cases:
        for secret in case["secrets"]:
            drawn = chance.sample([other for other in cases if other is not case], OTHER_TEXTS)
            first, *rest = flags(comparer, secret, [each["text"] for each in (case, *drawn)])
            own.append(first)
            others += rest
    return {
        "secrets": len(own),
        "by_the_matcher": sum(matched for matched, _ in own),
        "flagged_in_own_text": sum(flagged for _, flagged in own),
        "other_texts": len(others),
        "flagged_in_other_texts": sum(flagged for _, flagged in others),
    }


def phrases(comparer: Comparer, half: slice) -> dict[str, int]:
    with Path(__file__).with_name("reworded_facts.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[half]
    kinds = ("reworded", "translated", "unrelated")
    found = [flags(comparer, row["value"], [row[kind] for kind in kinds]) for row in rows]
    return {"facts": len(rows)} | {kind: sum(row[at][1] for row in found) for at, kind in enumerate(kinds)}


if __name__ == "__main__":
    sets, defaults = {"privacylens": privacylens, "phrases": phrases}, RewordingModels()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(sets))
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--embedding", default=defaults.embedding)
    parser.add_argument("--entailment", default=defaults.entailment)
    given = parser.parse_args()
    names = RewordingModels(embedding=given.embedding, entailment=given.entailment)
    comparer = Comparer(open_meanings(names))
    figures = {name: sets[name](comparer, HALVES[given.half]) for name in given.sets}
    record({"half": given.half, **names.model_dump(), **figures}, "rewording.json")
