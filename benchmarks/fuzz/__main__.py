"""Fuzz the readers under a cap on time and memory. Writes build/fuzz.json, and faulty cases to build/fuzz/faults.

SEED in the environment picks the damage. It exits 1 on any fault.
"""

import argparse
import os
import shutil
import sys
from dataclasses import asdict

from benchmarks.fuzz.supervisor import TARGETS, Plan, Supervisor
from benchmarks.results import ROOT, record

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="parts of their names; by default all")
    parser.add_argument("--cases", type=int, default=1000, help="the most for each target")
    parser.add_argument("--seconds", type=float, default=2, help="the most CPU time for each target")
    options = parser.parse_args()
    plan = Plan(int(os.environ.get("SEED") or 0), options.cases, options.seconds, ROOT / "build" / "fuzz")
    shutil.rmtree(plan.folder, ignore_errors=True)
    names = [name for name in TARGETS if any(part in name for part in options.targets or [""])]
    supervisor, faults = Supervisor(plan), []
    for fault in supervisor.faults(names):
        print(f"{fault.target}, case {fault.case} ({fault.how}): {fault.what}", flush=True)
        faults.append(asdict(fault))
    totals = {"seed": plan.seed, "targets": len(names), "cases": supervisor.cases.total(), "faults": len(faults)}
    record(totals | {"rows": {"cases": supervisor.cases, "faults": faults}}, "fuzz.json")
    sys.exit(int(bool(faults)))
