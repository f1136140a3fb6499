"""Scans folders that were not made for the test, for people who are not in them.

A clean store should give no finding, and leave almost nothing for a person to answer for.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from pathlib import Path

from faker import Faker

from benchmarks.results import ROOT, record
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.schema.stores import StoreSearch


def absent_people(count: int, seed: int) -> list[dict[str, object]]:
    """Their surnames are made of syllables, since a real name may well be an author's."""
    chance, faker = random.Random(seed), Faker("en_US")
    faker.seed_instance(seed)

    def person() -> dict[str, object]:
        surname = "".join(chance.choice("bdgklmnprstv") + chance.choice("aeiou") for _ in range(4)).title()
        facts = {
            "email": f"{faker.lexify('??????')}{chance.randrange(100)}@example.org",
            "phone": f"+1 617 {chance.randrange(200, 1000)} {chance.randrange(1000, 10_000)}",
            "date of birth": faker.date_of_birth(minimum_age=20).isoformat(),
            "address": faker.street_address(),
            "customer number": {"value": faker.bothify("C-########"), "type": "identifier"},
        }
        return {"name": f"{faker.first_name()} {surname}", "facts": facts}

    return [person() for _ in range(count)]


def _search_of(run: Path) -> StoreSearch:
    with TraceDatabase(run / "traces.duckdb") as database:
        return next(trace.search for _, trace in database.traces() if getattr(trace, "search", None))


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(folder: Path, people: list[dict[str, object]], scratch: Path) -> dict[str, object]:
    request, run = scratch / "request.yaml", scratch / f"run-{folder.name}"
    store = {"name": "files", "type": "files", "source": str(folder), "check": "Copyright"}
    request.write_text(json.dumps({"ticket": "ORDINARY", "forget": people, "stores": [store]}))
    before = _cpu_seconds()
    command = [sys.executable, "-m", "unlearn_audit", "scan", str(request), "--json", "--out", str(run)]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    search = _search_of(run)
    files = sum(len(names) for _, _, names in os.walk(folder))
    # Parts past the search's cap are not listed, so each counts as one more file.
    unreadable = len({part.locator.split(", ")[0] for part in search.unreadable}) + search.more_unreadable
    return {
        "files": files,
        "outcome": result["outcome"],
        "findings": Counter(finding["standing"] for finding in result["findings"]),
        "unreadable_files": unreadable,
        "unreadable_percent": round(100 * unreadable / files, 3),
        "reasons": Counter(f"{Path(part.locator.split(', ')[0]).suffix} {part.reason}" for part in search.unreadable),
        "doubtful_pictures": sum(not document.legible for document in search.matches),
        "cleared": search.cleared,
        "cpu_seconds": round(_cpu_seconds() - before),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="by default /usr/share/doc, a clone and site-packages")
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    people = absent_people(options.people, options.seed)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["UNLEARN_AUDIT_HOME"] = str(scratch / "home")
        subprocess.run(["git", "clone", "--quiet", "--no-local", ROOT, scratch / "clone"], check=True)
        usual = [Path("/usr/share/doc"), scratch / "clone", Path(sysconfig.get_path("purelib"))]
        for folder in options.folders or usual:
            record({folder.name: measure(folder.resolve(), people, scratch)}, "ordinary-files.json")


if __name__ == "__main__":
    main()
