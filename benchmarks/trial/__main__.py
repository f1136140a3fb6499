"""Build the company, scan it, erase people, certify, and write build/trial.json. `SEED` picks the cases."""

import argparse
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.results import ROOT, record
from benchmarks.trial import auditing, erasing, rivals, scoring
from benchmarks.trial.company import Company
from benchmarks.trial.servers import serving


def main() -> None:
    options, seed, seconds = _options(), int(os.environ.get("SEED") or 0), {}
    work = options.out.resolve() / "trial"
    shutil.rmtree(work, ignore_errors=True)
    (data := work / "data").mkdir(parents=True)
    os.environ["SHOP_DATA"] = str(data)
    with serving():
        with _step("company", seconds):
            company = Company(data, seed)
            company.live(options.customers)
            erasures = erasing.plan(company, options.erasures)
            auditing.write_inputs(work, company, erasures, options.policy)
        with _step("scan before", seconds):
            before = auditing.run(work, "scan", "before")
        with _step("erasures", seconds):
            erasing.carry_out(company, erasures)
        with _step("rivals", seconds):
            others = rivals.verdicts(company, erasures, data, work / "downloads")
        company.assistant.close()
        with _step(f"{options.after} after", seconds):
            after = auditing.run(work, options.after, "after")
    rows = [
        scoring.row(company, each, before[each.ticket], after[each.ticket], others[each.ticket]) for each in erasures
    ]
    settings = {"seed": seed, "customers": options.customers, "after": options.after, "policy": options.policy}
    record(settings | {"seconds": seconds} | scoring.summary(rows), work.with_suffix(".json"))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.trial", description=__doc__)
    parser.add_argument("--customers", type=int, default=2000)
    parser.add_argument("--erasures", type=int, default=300)
    parser.add_argument("--after", choices=["certify", "scan"], default="certify", help="scan asks no agent")
    parser.add_argument("--policy", default="quick")
    parser.add_argument("--out", type=Path, default=ROOT / "build", help="where trial/ and trial.json are replaced")
    options = parser.parse_args()
    if options.customers < 20 or not 2 <= options.erasures <= options.customers // 2:
        parser.error("It takes at least 20 customers and 2 erasures, and no more than half of them can be erased.")
    return options


@contextmanager
def _step(name: str, seconds: dict) -> Iterator[None]:
    """The CPU time has the commands that ended in it, and not the servers."""
    print(f"Trial: {name}", file=sys.stderr, flush=True)
    wall, cpu = time.monotonic(), sum(os.times()[:4])
    yield
    seconds[name] = {"wall": round(time.monotonic() - wall), "cpu": round(sum(os.times()[:4]) - cpu)}


if __name__ == "__main__":
    main()
