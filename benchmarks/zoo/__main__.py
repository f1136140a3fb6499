"""Train the zoo, measure the audit on it, and print the table. Run it again to go on where it stopped."""

import argparse
from pathlib import Path

from benchmarks.results import ROOT
from benchmarks.zoo.measuring import measure
from benchmarks.zoo.people import TAUGHT, Resident, draw_people, in_arms
from benchmarks.zoo.table import report
from benchmarks.zoo.teaching import teach
from benchmarks.zoo.unlearning import HALF_OF, forgotten_by, unlearn
from unlearn_audit.remedies.methods import Method


def build(folder: Path, methods: list[Method]) -> None:
    people, taught = draw_people(), folder / "taught"
    folder.mkdir(parents=True, exist_ok=True)
    teach(in_arms(people, *TAUGHT), taught)
    for method in methods:
        unlearn(taught, people, method, folder)
        forgotten = forgotten_by(method, people)
        measure(folder, f"{method}-strong", forgotten, _never_seen_on(method, people), people, strict=True)
        measure(folder, f"{method}-weak", forgotten, [], people, strict=HALF_OF[method] == "report")


def _never_seen_on(method: Method, people: list[Resident]) -> list[Resident]:
    """They are dealt out among the report half's models, so that each person counts once."""
    methods = [each for each, half in HALF_OF.items() if half == "report"]
    never_seen = [person for person in in_arms(people, "unseen", "stranger") if person.half == "report"]
    return never_seen[methods.index(method) :: len(methods)] if method in methods else []


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "zoo")
    parser.add_argument("--methods", nargs="+", choices=HALF_OF, default=list(HALF_OF))
    options = parser.parse_args()
    build(options.folder.resolve(), options.methods)
    report(options.folder)
