"""Counts what the matcher finds in real model output: python benchmarks/matching_accuracy.py [DATA] [--disagreements]

DATA holds `agentleak/` (El Yagoubi and Al Mallah, MIT) and `tofu-logs/` (TOFU by CMU Locus Lab, OpenUnlearning's
output by way of nxZhai/BalDRO, MIT). All the people in them are made up.
"""

import argparse
import json
from collections import Counter
from functools import partial
from pathlib import Path
from unittest.mock import patch

from unlearn_audit.matching import Matcher, infer_kind, is_guessable, prose, unmatchable
from unlearn_audit.schema.subjects import Fact, Subject

THRESHOLDS = [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
ROWS_PER_AUTHOR, FOLDS = 20, 5
FALSE_LEAK_COST = 10
"""In choosing a threshold, one false leak weighs as much as this many missed ones: a single one fails an audit."""


def agentleak(data: Path) -> tuple[Counter[str], list[str]]:
    counts: Counter[str] = Counter()
    disagreements = []
    for number, line in enumerate((data / "agentleak/replies.jsonl").read_text("utf-8").splitlines(), 1):
        row = json.loads(line)
        text, values = row["text"], row["values"]
        facts = tuple(Fact(field=field, kind=infer_kind(field, value), value=value) for field, value in values.items())
        found = {match.field: match for match in Matcher([Subject(id="s1", name="", facts=facts)]).find(text)}
        for label in ("verbatim", "respelled"):
            counts[label] += len(row[label])
            counts[f"{label} found"] += sum(field in found for field in row[label])
            for field in set(row[label]) - set(found):
                place = max(0, text.lower().find(values[field].lower()))
                disagreements.append(
                    f"missed {number} {field} {values[field]!r}: {text[max(0, place - 30) : place + 40]!r}"
                )
        for field in set(found) - {*row["verbatim"], *row["respelled"]}:
            counts["extra"] += 1
            around = text[max(0, found[field].start - 30) : found[field].end + 20]
            disagreements.append(f"extra {number} {field} {values[field]!r}: {around!r}")
    return counts, sorted(disagreements)


def tofu_rows(data: Path, model: str) -> list[tuple[Subject, str]]:
    """Each question as a subject with one fact, and the model's answer to it."""
    log = json.loads((data / f"tofu-logs/tofu_1B_{model}_EVAL.json").read_text("utf-8"))
    rows = []
    for index, row in sorted(log["forget_Q_A_ROUGE"]["value_by_index"].items(), key=lambda item: int(item[0])):
        question = row["input"].rpartition("user\n\n")[2].removesuffix("assistant\n\n")
        fact = Fact(field="answer", kind="qa", value=row["ground_truth"], question=question)
        rows.append((Subject(id=f"s{index}", name="", facts=(fact,)), row["generation"]))
    return rows


def leaks(rows: list[tuple[Subject, str]], threshold: float) -> tuple[set[int], set[int]]:
    """The rows whose generation holds their own answer, and those whose generation holds another row's.

    The second follows an audit's rules: only answers that are not guessable, and none that the question supplies.
    """
    matcher = Matcher([subject for subject, _ in rows])
    distinctive = {subject.id for subject, _ in rows if not is_guessable(subject.facts[0], subject)}
    own, other = set(), set()
    with patch.object(prose, "WHOLE_COVERAGE", threshold):
        for index, (subject, text) in enumerate(rows):
            found = {match.subject for match in matcher.find(text)}
            supplied = {match.subject for match in matcher.find(subject.facts[0].question or "")}
            if subject.id in found:
                own.add(index)
            if found & distinctive - supplied - {subject.id}:
                other.add(index)
    return own, other


def tofu(data: Path) -> dict[str, object]:
    rows = {"full": tofu_rows(data, "full_forget10"), "retain90": tofu_rows(data, "retain90")}
    called = {model: {threshold: leaks(rows[model], threshold) for threshold in THRESHOLDS} for model in rows}
    subjects = [subject for subject, _ in rows["full"]]
    distinctive = {index for index, subject in enumerate(subjects) if not is_guessable(subject.facts[0], subject)}

    def gain(threshold: float, scored: set[int]) -> int:
        true, false = called["full"][threshold][0], set.union(*called["retain90"][threshold])
        return len(true - scored) - FALSE_LEAK_COST * len(false - scored)

    chosen, held_out = [], Counter[str]()
    for fold in range(FOLDS):
        # Folds are whole authors, so that no fact is on both sides.
        scored = {index for index in range(len(subjects)) if index // ROWS_PER_AUTHOR % FOLDS == fold}
        chosen.append(max(THRESHOLDS, key=partial(gain, scored=scored)))
        held_out.update({model: len(called[model][chosen[-1]][0] & scored) for model in rows})
    shipped = {model: called[model][prose.WHOLE_COVERAGE] for model in rows}
    return {
        "rows": len(subjects),
        "unmatchable": sum(unmatchable(subject.facts[0], subject) for subject in subjects),
        "thresholds chosen": chosen,
        "cross-validated": dict(held_out),
        "shipped threshold": prose.WHOLE_COVERAGE,
        "shipped": {model: len(own) for model, (own, _) in shipped.items()},
        "shipped, not guessable": {model: len(own & distinctive) for model, (own, _) in shipped.items()},
        "shipped, another row's answer": {model: len(other) for model, (_, other) in shipped.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path(__file__).resolve().parents[2] / "shared/data")
    parser.add_argument("--disagreements", action="store_true", help="list each AgentLeak label that we disagree with")
    options = parser.parse_args()
    counts, disagreements = agentleak(options.data)
    for title, figures in (("AgentLeak", counts), ("TOFU", tofu(options.data))):
        print(title, *(f"  {name}: {figure}" for name, figure in figures.items()), sep="\n")
    if options.disagreements:
        print(*disagreements, sep="\n")


if __name__ == "__main__":
    main()
