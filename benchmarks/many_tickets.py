"""Times `scan` for 60 tickets, and `watch` for 100,000, each beside `scan` for one ticket over the same stores.

Usage: python -m benchmarks.many_tickets [--scale 1] [--watched 100000]

At scale 1 the stores are 700 MB of text and 2 million rows of Parquet, which unpack to 300 MB. Each command is a
process of its own with a new home folder, so its CPU time includes start-up, its workers, and each ticket's key, traces
and ledger entries. Both compiled sieves are in Numba's cache beforehand. Memory is that of the largest process.
"""

import argparse
import csv
import json
import os
import random
import sys
import tempfile
from datetime import date
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import numpy as np
import yaml

from benchmarks.results import record
from benchmarks.store_data import PLANTED, make_subjects, write_rows, write_text
from benchmarks.store_search import measure, quoted
from unlearn_audit.audit.watches import Watch, row_for
from unlearn_audit.evidence import keys, watch_list
from unlearn_audit.evidence.chain import read_chain
from unlearn_audit.evidence.home import HOME_VARIABLE
from unlearn_audit.evidence.watch_list import WatchRow
from unlearn_audit.matching import Matcher
from unlearn_audit.matching.sifting import Batch
from unlearn_audit.schema.subjects import Subject
from unlearn_audit.watching.digests import Digester
from unlearn_audit.watching.marks import MARK_BITS, Marker
from unlearn_audit.watching.sieve import MarkSieve

TICKETS, MEGABYTES, ROWS = 60, 700, 2_000_000
MOST_TIMES_FOR_A_BATCH, MOST_TIMES_FOR_WATCH, MOST_MEGABYTES = 2, 3, 1000


def run(folder: Path, home: str, *arguments: object) -> tuple[str, dict[str, float]]:
    command = quoted("env", f"{HOME_VARIABLE}={folder / home}", sys.executable, "-m", "unlearn_audit", *arguments)
    return measure(f"{command} --json; case $? in 0|1|3) ;; *) false;; esac", None)


def scan(folder: Path, subjects: list[Subject], name: str) -> tuple[set[tuple[str, str]], dict[str, float]]:
    with (folder / "tickets.csv").open("w", newline="") as file:
        rows = ([f"T-{each.id[1:]}", each.name, *(fact.value for fact in each.facts)] for each in subjects)
        csv.writer(file).writerows([["ticket", "name", *(fact.field for fact in subjects[0].facts)], *rows])
    output, figures = run(
        folder,
        name,
        "scan",
        folder / "system.yaml",
        "--tickets",
        folder / "tickets.csv",
        "--out",
        folder / f"{name}-out",
    )
    scans = [json.loads(line) for line in output.splitlines()]
    return {(f"s{each['ticket'][2:]}", f["fact"]) for each in scans for f in each.get("findings", ())}, figures


def like(row: WatchRow, ticket: str) -> WatchRow:
    """Of somebody who is in no store, whose marks and digests are therefore as good as random."""
    values = tuple(
        value.model_copy(update={"digests": tuple(random.randbytes(16).hex() for _ in value.digests)})
        for value in row.entry.values
    )
    marks = [random.getrandbits(MARK_BITS) for _ in row.marks]
    return WatchRow(ticket, row.until, marks, row.entry.model_copy(update={"values": values}))


def fill_watch_list(home: Path, subjects: list[Subject], count: int) -> None:
    """As `purge` would, but all at once. Each ticket has the five entries that it would have in the ledger."""
    os.environ[HOME_VARIABLE] = str(home)
    digester, until = Digester(keys.watch_key(create=True)), Watch(date.max, "A benchmark.")
    rows = [row_for(f"T-{each.id[1:]}", each.facts, until, digester) for each in subjects]
    watch_list.keep(chain(rows, (like(rows[0], f"T-{number + 1}") for number in range(len(rows), count))))
    events = [
        {"event": "started", "attempt": 1, "seed": 2**30},
        {"event": "finished", "attempt": 1, "verdict": "PASS", "traces_sha256": "0" * 64},
        {"event": "watching", "until": date.max.isoformat()},
        {"event": "purging"},
        {"event": "purged"},
    ]
    lines = [
        {"time": "2026-01-01T00:00:00Z", "ticket": f"T-{n}"} | each for n in range(1, count + 1) for each in events
    ]
    with patch.object(keys, "keep_ledger_mark"):  # a file in each ticket's folder, which `watch` does not read
        read_chain().append(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--watched", type=int, default=100_000)
    options = parser.parse_args()
    subjects = make_subjects()[:PLANTED]
    for sieve in (Matcher(subjects[:1]).sieve, MarkSieve(Marker(3), np.zeros(1, np.uint64))):
        sieve.sift_records(Batch.of(["Fills Numba's cache."]))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        planted = write_text(folder / "text.log", round(MEGABYTES * options.scale), subjects)
        planted |= write_rows(folder / "rows.parquet", round(ROWS * options.scale), subjects)
        stores = [
            {"name": "text", "type": "files", "source": "text.log", "check": "Order"},
            {"name": "rows", "type": "files", "source": "rows.parquet", "check": "Berlin"},
        ]
        (folder / "system.yaml").write_text(yaml.safe_dump({"stores": stores}))
        fill_watch_list(folder / "watching", subjects, options.watched)

        _, before = scan(folder, subjects[:1], "before")
        found, batch = scan(folder, subjects[:TICKETS], "batch")
        output, watch = run(folder, "watching", "watch", folder / "system.yaml")
        _, after = scan(folder, subjects[:1], "after")

    one = (before["cpu_seconds"] + after["cpu_seconds"]) / 2
    back = [each for each in json.loads(output)["findings"] if each["standing"] in ("forbidden", "review")]
    returns = {(f"s{each['ticket'][2:]}", field) for each in back for field in each["facts"]}
    values = {pair for pair in planted if pair[1] != "name"}
    batch |= {"times_one": round(batch["cpu_seconds"] / one, 2)}
    batch |= {"missed": len({pair for pair in planted if int(pair[0][1:]) <= TICKETS} - found)}
    watch |= {"times_one": round(watch["cpu_seconds"] / one, 2), "missed": len(values - returns)}
    watch |= {"planted": len(values), "false_hits": len(returns - values)}
    batch["within_target"] = batch["times_one"] <= MOST_TIMES_FOR_A_BATCH
    watch["within_target"] = watch["times_one"] <= MOST_TIMES_FOR_WATCH and watch["peak_megabytes"] < MOST_MEGABYTES
    terms = {"scale": options.scale, "watched": options.watched, "cores": os.cpu_count(), "load": os.getloadavg()[0]}
    record({"many_tickets": terms | {"one_ticket": [before, after], "batch": batch, "watch": watch}})
    if batch["missed"] or watch["missed"]:
        sys.exit("A planted value was missed.")


if __name__ == "__main__":
    main()
