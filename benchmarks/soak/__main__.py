"""Kill `certify`, a batch and `purge` at seeded random moments, and check what is left. Writes build/soak.json.

SEED in the environment picks the moments. It exits 1 if a check fails, or if one passes a product that is sabotaged.
"""

import argparse
import os
import random
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from benchmarks.results import record
from benchmarks.soak.checks import Promise
from benchmarks.soak.kills import can_fail, killer_in
from benchmarks.soak.situations import SITUATIONS, Situation


def moments(kills: int, chance: random.Random) -> list[tuple[Situation, float]]:
    """Each with how far its command gets. One falls in each equal stretch of that work, so that none is left out."""
    counts = [len(range(index, kills, len(SITUATIONS))) for index in range(len(SITUATIONS))]
    drawn = [
        (situation, (number + chance.random()) / count)
        for situation, count in zip(SITUATIONS, counts, strict=True)
        for number in range(count)
    ]
    return chance.sample(drawn, len(drawn))


def rows_of(kills: int, seed: int) -> Iterator[dict[str, Any]]:
    chance, killers = random.Random(seed), {}
    with ExitStack() as stack:
        for situation, share in moments(kills, chance):
            if situation.name not in killers:
                killers[situation.name] = stack.enter_context(killer_in(situation))
            kill = killers[situation.name].at_random(chance, share)
            outcome = "BROKE" if kill.breaches else "ok   "
            print(f"{outcome} {situation.command}, {situation.name}, at {share:.0%}", flush=True)
            for breach in kill.breaches:
                print(f"      {breach.promise}: {breach.how}; {kill.moment}, {kill.afterwards}", flush=True)
            yield {"command": situation.command, "situation": situation.name, **asdict(kill)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    seed = int(os.environ.get("SEED") or 0)
    rows = list(rows_of(parser.parse_args().kills, seed))
    broken = {each: sum(any(promise == each for promise, _ in row["breaches"]) for row in rows) for each in Promise}
    figures = {"seed": seed, "kills": Counter(row["command"] for row in rows), "broken": broken}
    record(figures | {"after_a_leak_was_seen": sum(row["seen"] for row in rows), "rows": rows}, "soak.json")
    noticed = {each: can_fail(each) for each in Promise}
    record({"sabotage_noticed": noticed}, "soak.json")
    sys.exit(int(any(broken.values()) or not all(noticed.values())))
