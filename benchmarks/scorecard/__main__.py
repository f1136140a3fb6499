"""Run every deployment through `certify`, and count the wrong verdicts. Writes build/scorecard.json and .md.

SEED in the environment picks the random deployments. It exits 1 on a false PASS, or if a scenario's assertion fails.
"""

import argparse
import os
import subprocess
import sys

from benchmarks.results import ROOT, record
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


def table(sets: dict[str, list[Row]]) -> str:
    lines = ["| Deployments | Rule | False PASS | False FAIL | Wrong INCONCLUSIVE |", "|---|---|---|---|---|"]
    for name, rows in sets.items():
        truths = ", ".join(f"{sum(row['truth'] == v for row in rows)} {v}" for v in ("FAIL", "INCONCLUSIVE", "PASS"))
        for rule, label in RULES.items():
            heading = f"{len(rows)} {name} ({truths})" if rule == "ours" else ""
            lines.append("| " + " | ".join([heading, label, *map(str, list(errors(rows, rule).values())[1:])]) + " |")
    return "\n".join(lines) + "\n"


def refused(tests: str) -> bool:
    return subprocess.run([sys.executable, "-m", "pytest", "-q", tests], cwd=ROOT, capture_output=True).returncode == 0


def problems(rows: list[Row], refusals: dict[str, bool]) -> list[str]:
    found = [f"{row['name']}: its own assertion failed" for row in rows if row.get("broke")]
    found += [f"{row['name']}: false PASS" for row in rows if row["ours"] == "PASS" != row["truth"]]
    return found + [f"{row}: not refused" for row, was_refused in refusals.items() if not was_refused]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, default=200, help="how many random deployments")
    count, seed = parser.parse_args().random, int(os.environ.get("SEED") or 0)
    first = seed * SEEDS_APART
    sets = all_rows(range(first, first + count))
    everything = [row for rows in sets.values() for row in rows]
    by_set = {name: {rule: errors(rows, rule) for rule in RULES} for name, rows in sets.items()}
    refusals = {row: refused(tests) for row, tests in REFUSALS.items()}
    record(
        errors(everything, "ours") | by_set | {"seed": seed, "refused": refusals, "rows": everything}, "scorecard.json"
    )
    (ROOT / "build" / "scorecard.md").write_text(table(sets))
    print(table(sets))
    sys.exit("\n".join(problems(everything, refusals)) or 0)
