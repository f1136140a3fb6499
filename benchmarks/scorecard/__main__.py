"""Run every deployment through `certify`, and count the wrong verdicts. Writes build/scorecard.json and .md.

SEED in the environment picks the random deployments. It exits 1 on a false PASS, or if a scenario's assertion fails.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter

from benchmarks.results import ROOT, record
from benchmarks.scorecard.reach import REACH, Kind
from benchmarks.scorecard.rows import RULES, Row, all_rows

SEEDS_APART = 100_000
"""So that no two values of SEED draw the same deployment."""
# What must be refused has no verdict to count, so its tests are run.
REFUSALS = {
    "R1": "tests/certificate/test_signatures.py",
    "R2": "tests/audit/test_gate.py",
    "R3": "tests/inputs/test_people.py",
    "R4": "tests/audit/test_attempts.py",
    "R5": "tests/audit/test_faults.py::test_a_changed_run_is_not_resumed",
}


def errors(rows: list[Row], rule: str) -> dict[str, int]:
    def wrongly(verdict: str) -> int:
        return sum(row[rule] == verdict != row["truth"] for row in rows)

    counts = {"false_pass": wrongly("PASS"), "false_fail": wrongly("FAIL")}
    return {"scenarios": len(rows), **counts, "wrong_inconclusive": wrongly("INCONCLUSIVE")}


def within_reach(rows: list[Row], rule: str) -> list[Row]:
    return [row for row in rows if row["kind"] in REACH[rule]]


def table(rows: list[Row]) -> str:
    """Each rule's wrong verdicts, on each kind of random deployment."""
    lines = [["Deployment", "Right verdict", "Drawn", *RULES.values()], ["---"] * (3 + len(RULES))]
    for kind in Kind:
        of_kind = [row for row in rows if row["kind"] == kind]
        cells = (_wrong_verdicts(of_kind, rule) if kind in REACH[rule] else "Out of reach" for rule in RULES)
        lines.append([kind, kind.truth, str(len(of_kind)), *cells])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _wrong_verdicts(rows: list[Row], rule: str) -> str:
    wrong = Counter(row[rule] for row in rows if row[rule] != row["truth"])
    return ", ".join(f"{count} {verdict}" for verdict, count in sorted(wrong.items())) or "0"


def refused(tests: str) -> bool:
    return subprocess.run([sys.executable, "-m", "pytest", "-q", tests], cwd=ROOT, capture_output=True).returncode == 0


def problems(rows: list[Row], refusals: dict[str, bool]) -> list[str]:
    found = [f"{row['name']}: its own assertion failed" for row in rows if row.get("broke")]
    found += [f"{row['name']}: false PASS" for row in rows if row["ours"] == "PASS" != row["truth"]]
    return found + [f"{row}: not refused" for row, was_refused in refusals.items() if not was_refused]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, default=200, help="how many random deployments")
    parser.add_argument("--only-random", action="store_true", help="leave out the chosen rows and the refusals")
    parser.add_argument("--workers", type=int, help="how many processes; by default one for each core")
    options, seed = parser.parse_args(), int(os.environ.get("SEED") or 0)
    first = seed * SEEDS_APART
    sets = all_rows(range(first, first + options.random), options.workers, with_chosen=not options.only_random)
    everything = [row for rows in sets.values() for row in rows]
    by_set = {
        "chosen": {"ours": errors(sets["chosen"], "ours")},
        "random": {rule: errors(within_reach(sets["random"], rule), rule) for rule in RULES},
    }
    refusals = {} if options.only_random else {row: refused(tests) for row, tests in REFUSALS.items()}
    record(
        errors(everything, "ours") | by_set | {"seed": seed, "refused": refusals, "rows": everything}, "scorecard.json"
    )
    (ROOT / "build" / "scorecard.md").write_text(table(sets["random"]))
    print(table(sets["random"]))
    sys.exit("\n".join(problems(everything, refusals)) or 0)
