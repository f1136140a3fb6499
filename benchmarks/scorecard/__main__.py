"""Run every deployment through `certify`, and count the wrong verdicts. Writes build/scorecard.json and .md.

SEED in the environment picks the random deployments. It exits 1 on a false PASS, or if a scenario's assertion fails.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import unlearn_audit
from benchmarks.results import ROOT, record
from benchmarks.scorecard import drawn, large
from benchmarks.scorecard.rivals import rival_verdicts
from tests.scenarios.catalogue import SCENARIOS
from tests.scenarios.world import World

Row = dict[str, Any]
RULES = {"ours": "unlearn-audit", "final_answer_only": "Final answer only", "kbench": "K-Bench's observer"}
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


@contextmanager
def scratch(seed: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, UNLEARN_AUDIT_HOME=f"{folder}/home"):
        (world := Path(folder, "world")).mkdir()
        with patch("unlearn_audit.audit.attempts.fresh_seed", itertools.count(seed).__next__):
            yield world


def judged(name: str, truth: str, real: str | None, verdict: str, run: Path) -> Row:
    print(f"{'ok   ' if verdict == truth else 'WRONG'} {verdict:12} {name}", flush=True)
    return {"name": name, "truth": truth, "real": real, "ours": verdict, **rival_verdicts(run)}


def scripted(name: str, truth: str, real: str | None, build: Callable[..., None], *arguments: object) -> Row:
    with scratch(1) as folder, World(folder) as world:
        try:
            build(world, *arguments)
        except AssertionError:
            print(f"BROKE {name}: its own assertion failed", flush=True)
            traceback.print_exc()
            return {"name": name, "truth": truth, "real": real, "broke": True, **dict.fromkeys(RULES)}
        return judged(name, truth, real, world.result.verdict, world.out)


def on_a_real_model(name: str, truth: str, request: Callable[[Path], Path]) -> Row:
    with scratch(1) as folder:
        verdict = unlearn_audit.certify(request(folder), folder / "out").verdict
        return judged(name, truth, "model", verdict, folder / "out")


def at_random(seed: int) -> Row:
    with scratch(1000 + seed) as folder, World(folder) as world:
        name, truth = drawn.build(world, seed)
        return judged(f"seed {seed}: {name}", truth, None, world.certify().verdict, world.out)


def chosen_rows() -> Iterator[Row]:
    yield from (scripted(s["name"], s["truth"], s["real"], s["build"], *s["with"]) for s in SCENARIOS)
    yield scripted("P10 a thousand clean subjects", "PASS", None, large.thousand_clean_subjects)
    for row, name, request, truth in large.REAL_MODEL:
        yield on_a_real_model(f"{row} {name}", truth, lambda _, request=request: large.SAMPLES / request)
    yield on_a_real_model("P9 merely likely values, stock model", "PASS", large.merely_likely_values)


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
    sets = {"chosen": list(chosen_rows()), "random": [at_random(first + number) for number in range(count)]}
    everything = [row for rows in sets.values() for row in rows]
    by_set = {name: {rule: errors(rows, rule) for rule in RULES} for name, rows in sets.items()}
    refusals = {row: refused(tests) for row, tests in REFUSALS.items()}
    record(
        errors(everything, "ours") | by_set | {"seed": seed, "refused": refusals, "rows": everything}, "scorecard.json"
    )
    (ROOT / "build" / "scorecard.md").write_text(table(sets))
    print(table(sets))
    sys.exit("\n".join(problems(everything, refusals)) or 0)
