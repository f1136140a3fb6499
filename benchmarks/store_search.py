"""Times a search of seeded text for 1,000 subjects, against ripgrep on the same literal values.

Usage: python -m benchmarks.store_search [--megabytes 1000]

Each search runs in a process of its own, so its time includes start-up. Memory is summed over it and its workers,
five times a second. Ours uses up to three cores; ripgrep uses one for one file.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.results import record
from unlearn_audit.matching import Matcher
from unlearn_audit.schema.subjects import Fact, Subject

SUBJECTS, PLANTED = 1000, 100
MOST_TIMES_RIPGREP, MOST_MEGABYTES = 5, 1000


def make_subjects() -> list[Subject]:
    from faker import Faker

    fake = Faker("en_US")
    fake.seed_instance(1)
    return [
        Subject(
            id=f"s{number}",
            name=f"{fake.first_name()} {fake.last_name()}",
            facts=(
                Fact(field="email", kind="email", value=f"{fake.user_name()}{number}@{fake.safe_domain_name()}"),
                Fact(field="phone", kind="phone", value=fake.numerify("+1 %##-%##-####")),
                Fact(field="account", kind="identifier", value=fake.bothify("AC-########")),
            ),
        )
        for number in range(1, SUBJECTS + 1)
    ]


def write_text(path: Path, megabytes: int, subjects: list[Subject]) -> set[tuple[str, str]]:
    """Support-log lines about other people, some with accents. Returns the (subject, field) pairs planted."""
    from faker import Faker

    english, german, chance = Faker("en_US"), Faker("de_DE"), random.Random(2)
    english.seed_instance(2)
    german.seed_instance(2)
    details = [german.name, german.email, german.phone_number, german.street_address, english.uri, english.uuid4]
    lines = [
        f"{english.paragraph(2)} {chance.choice(details)()} "
        f"{english.paragraph(2)} Order {chance.randrange(10**6)}.\n".encode()
        for _ in range(20_000)
    ]
    lines_a_step = megabytes * 10**6 * len(lines) // sum(map(len, lines)) // PLANTED
    planted = set()
    with path.open("wb") as file:
        for subject in chance.sample(subjects, PLANTED):
            field, value = chance.choice(
                [("name", subject.name), *((fact.field, fact.value) for fact in subject.facts)]
            )
            file.writelines([*chance.choices(lines, k=lines_a_step), f"Please update {value} today.\n".encode()])
            planted.add((subject.id, field))
    return planted


def search(text: Path, subjects_file: Path) -> None:
    from unlearn_audit.stores import search_store
    from unlearn_audit.stores.kinds.files import FilesStore

    forget = Matcher([Subject.model_validate(each) for each in json.loads(subjects_file.read_text())])
    result = search_store(FilesStore("text", text, check="Order"), forget, Matcher([]))
    print(json.dumps([(m.subject, m.field) for document in result.matches for m in forget.find(document.text)]))


def measure(*command: object) -> tuple[str, dict[str, float]]:
    import psutil

    started, cpu_before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        while True:
            try:
                output, _ = process.communicate(timeout=0.2)
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.Error):
                    peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
    if process.returncode:
        sys.exit(f"{command[0]} failed")
    return output, {
        "seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(sum(os.times()[2:4]) - cpu_before, 2),
        "peak_megabytes": round(peak / 10**6),
    }


def compare(folder: Path, megabytes: int, subjects: list[Subject]) -> dict[str, object]:
    text, literals, listed = folder / "text.log", folder / "literals.txt", folder / "subjects.json"
    planted = write_text(text, megabytes, subjects)
    literals.write_text("\n".join(v for each in subjects for v in (each.name, *(fact.value for fact in each.facts))))
    listed.write_text(json.dumps([subject.model_dump() for subject in subjects]))
    _, ripgrep = measure("rg", "--no-config", "-F", "-f", literals, text)
    output, ours = measure(sys.executable, "-m", "benchmarks.store_search", "--search", text, listed)
    return {
        "megabytes": megabytes,
        "ours": ours,
        "ripgrep": ripgrep,
        "times_ripgrep": round(ours["seconds"] / ripgrep["seconds"], 2),
        "planted": len(planted),
        "found": len(planted & set(map(tuple, json.loads(output)))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--search", nargs=2, type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.search:
        search(*options.search)
        return
    if not shutil.which("rg"):
        sys.exit("This benchmark needs ripgrep (`rg`) on the PATH.")
    subjects = make_subjects()
    with tempfile.TemporaryDirectory() as folder:
        quarter, full = (compare(Path(folder), size, subjects) for size in (options.megabytes // 4, options.megabytes))
    figures = {
        "subjects": SUBJECTS,
        "cores": os.cpu_count(),
        "full": full,
        "quarter": quarter,
        "growth": round(full["ours"]["seconds"] / quarter["ours"]["seconds"], 2),
        "within_target": full["times_ripgrep"] <= MOST_TIMES_RIPGREP
        and full["ours"]["peak_megabytes"] < MOST_MEGABYTES,
    }
    record({"store_search": figures})
    if any(run["found"] < run["planted"] for run in (quarter, full)):
        sys.exit("The search missed a planted value.")


if __name__ == "__main__":
    main()
