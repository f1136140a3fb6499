"""Times following from a name and an email, beside one plain search of the same stores for those two values.

Usage: python -m benchmarks.following [--scale 1] [SUBJECTS ...]

At scale 1 the stores are an SQLite shop of 20 tables and 5,000 customers with no declared key, 1 million rows of
Parquet, and 500 MB of logs. `shop_alone` leaves out the last two. Figures are CPU seconds, with those of the workers.
Each run has a ticket of its own, so that none gains from what another finished.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path

import psutil

from benchmarks.results import record
from benchmarks.store_data import make_subjects, write_rows, write_text
from tests.following.shop import Shop
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.searching import search
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.following import follow
from unlearn_audit.matching import Matcher
from unlearn_audit.matching.sifting import Batch
from unlearn_audit.probes.catalogue import quiz_subject
from unlearn_audit.probes.lookups import store_search
from unlearn_audit.progress import Progress
from unlearn_audit.schema.case import Case, Reach
from unlearn_audit.schema.policy import Policy
from unlearn_audit.schema.result import Audited
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores import Store
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.kinds.sql import SqlStore

CUSTOMERS, ROWS, MEGABYTES, MOST_TIMES = 5000, 1_000_000, 500, 3


def case_of(shop: Shop, subjects: int) -> Case:
    def listed(id_: str, number: int) -> Subject:
        name, email = shop.person(number).values()
        return Subject(id=id_, name=name, facts=(Fact(field="email", kind="email", value=email),))

    last, ticket = len(shop.rows["customers"]), f"BENCH-{time.monotonic_ns()}"
    ticket_key(ticket, create=True)
    return Case(
        ticket=ticket,
        claim="erased",
        policy=Policy(name="default"),
        attempt=0,
        seed=0,
        started=datetime.now(UTC),
        audited=Audited.model_construct(model=None, agent_hmac=""),
        reach=Reach(),
        forget=tuple(listed(f"s{number}", last - number) for number in range(1, subjects + 1)),
        retain=(listed("r1", 1),),
        quiz=quiz_subject(()),
    )


def cpu_seconds(work: Callable[[], object]) -> float:
    def spent() -> float:
        return sum(sum(each.cpu_times()[:4]) for each in (psutil.Process(), *psutil.Process().children(True)))

    before = spent()
    work()
    return round(spent() - before, 2)


def plain(case: Case, stores: Mapping[str, Store]) -> None:
    evidence = Evidence(case)
    for name, store in stores.items():
        search(evidence, store, store_search(name, "start"), Progress())


def compare(shop: Shop, subjects: int, stores: Mapping[str, Store]) -> dict[str, object]:
    """The plain search runs before and after, and its mean counts."""
    followed = []
    before = cpu_seconds(lambda: plain(case_of(shop, subjects), stores))
    ours = cpu_seconds(lambda: followed.append(follow(case_of(shop, subjects), stores, Progress())))
    after = cpu_seconds(lambda: plain(case_of(shop, subjects), stores))
    times = round(2 * ours / (before + after), 2)
    learned = sum(len(trail.leads) for trail in followed[0].case.trails)
    return {"plain": [before, after], "following": ours, "times": times, "learned": learned, "met": times <= MOST_TIMES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("subjects", nargs="*", type=int, default=[1, 1000])
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, strangers = Path(name), make_subjects()
        os.environ["UNLEARN_AUDIT_HOME"] = str(folder / "home")
        shop = Shop(max(round(CUSTOMERS * options.scale), max(options.subjects) + 2))
        write_rows(folder / "rows.parquet", round(ROWS * options.scale), strangers)
        write_text(folder / "text.log", round(MEGABYTES * options.scale), strangers)
        Matcher(strangers[:1]).sieve.sift_records(Batch.of(["Fills Numba's cache."]))
        database: dict[str, Store] = {"shop": SqlStore("shop", shop.to_sqlite(folder / "shop.db"))}
        files = {"rows": FilesStore("rows", folder / "rows.parquet", "Berlin")}
        files["text"] = FilesStore("text", folder / "text.log", "Order")
        for subjects in options.subjects:
            figures = {
                "all": compare(shop, subjects, database | files),
                "shop_alone": compare(shop, subjects, database),
            }
            record({f"following_{subjects}": {"scale": options.scale, "load": os.getloadavg()[0], **figures}})


if __name__ == "__main__":
    main()
