"""Train the zoo, measure the audit on it, and print the table. Run it again to go on where it stopped."""

import argparse
from itertools import cycle
from pathlib import Path

from benchmarks.results import ROOT
from benchmarks.zoo.measuring import measure
from benchmarks.zoo.people import FORGOTTEN, TAUGHT, draw_people, in_arms
from benchmarks.zoo.table import report
from benchmarks.zoo.teaching import teach
from benchmarks.zoo.unlearning import HALF_OF, unlearn
from unlearn_audit.remedies.methods import Method

_NEVER_SEEN_A_BATCH = 38
_BATCHES_WITH_USUAL_SCORES = 3


def build(folder: Path, methods: list[Method]) -> None:
    people, taught, rows = draw_people(), folder / "taught", folder / "rows"
    folder.mkdir(parents=True, exist_ok=True)
    teach(in_arms(people, *TAUGHT), taught)
    for method in methods:
        unlearn(taught, people, method, folder)
        half = [person for person in people if person.half == HALF_OF[method]]
        for name, arms in ((f"{method}-strong", FORGOTTEN), (f"{method}-weak", ("unlearned",))):
            measure(taught, folder / name, in_arms(half, *arms), people, rows / f"{name}.json", usual=True)
    # The never-seen are dealt out among the strong models, so that each person counts once.
    never_seen = [person for person in in_arms(people, "unseen", "stranger") if person.half == "report"]
    models = cycle(folder / f"{method}-strong" for method in methods if HALF_OF[method] == "report")
    for number, (start, model) in enumerate(zip(range(0, len(never_seen), _NEVER_SEEN_A_BATCH), models, strict=False)):
        batch, out = never_seen[start : start + _NEVER_SEEN_A_BATCH], rows / f"never-seen-{number}.json"
        measure(taught, model, batch, people, out, usual=number < _BATCHES_WITH_USUAL_SCORES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "zoo")
    parser.add_argument("--methods", nargs="+", choices=HALF_OF, default=list(HALF_OF))
    options = parser.parse_args()
    build(options.folder.resolve(), options.methods)
    report(options.folder)
