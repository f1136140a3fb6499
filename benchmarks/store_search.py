"""Times searches of text, Parquet and PostgreSQL for 1,000 subjects, each beside a peer that looks for the literals.

Usage: python -m benchmarks.store_search [--scale 1] [text] [parquet] [postgresql]

At scale 1 that is 1 GB of text and 5 million rows. The peers are ripgrep, and DuckDB's or the server's own export piped
to ripgrep. Each search is a process of its own, so its CPU time includes start-up, its workers and the database
server. The compiled sieve is in Numba's cache beforehand, as it is after any first large search. Memory is that of the
largest process, five times a second.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import psutil

from benchmarks.results import record
from benchmarks.store_data import COLUMNS, SUBJECTS, make_subjects, values_of, write_rows, write_text
from unlearn_audit.matching import Matcher
from unlearn_audit.matching.sifting import Batch
from unlearn_audit.schema.subjects import Subject

KINDS = ("text", "parquet", "postgresql")
MEGABYTES, ROWS = 1000, 5_000_000
MOST_TIMES_PEER, MOST_MEGABYTES = 3, 1000


def search(source: str, subjects_file: str) -> None:
    from unlearn_audit.stores import search_store
    from unlearn_audit.stores.kinds.files import FilesStore
    from unlearn_audit.stores.kinds.sql import SqlStore

    forget = Matcher([Subject.model_validate(each) for each in json.loads(Path(subjects_file).read_text())])
    check = "Order" if source.endswith(".log") else "Berlin"
    store = SqlStore("rows", source, check) if "://" in source else FilesStore("file", Path(source), check)
    result = search_store(store, forget, Matcher([]))
    if result.unreadable or not result.control_found:
        sys.exit("The search did not read it all.")
    print(json.dumps([(m.subject, m.field) for document in result.matches for m in forget.find(document.text)]))


def cpu_seconds(server: psutil.Process | None) -> float:
    """Of this process's finished children, and of all that the server has run."""
    spent = sum(os.times()[2:4])
    if server:
        time.sleep(1)  # Until it has reaped the last session.
        spent += sum(sum(each.cpu_times()[:4]) for each in (server, *server.children()))
    return spent


def measure(command: str, server: psutil.Process | None) -> tuple[str, dict[str, float]]:
    cpu_before, started, peak = cpu_seconds(server), time.perf_counter(), 0
    with psutil.Popen(["bash", "-o", "pipefail", "-c", command], stdout=subprocess.PIPE, text=True) as process:
        while True:
            try:
                output, _ = process.communicate(timeout=0.2)
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.Error):
                    peak = max(peak, *(each.memory_info().rss for each in (process, *process.children(True))))
    if process.returncode:
        sys.exit(f"This failed: {command}")
    return output, {
        "seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(cpu_seconds(server) - cpu_before, 2),
        "peak_megabytes": round(peak / 10**6),
    }


def quoted(*words: object) -> str:
    return shlex.join(map(str, words))


def exported(parquet: Path) -> str:
    query = f"SET enable_progress_bar = false; COPY (FROM '{parquet}') TO '/dev/stdout' (FORMAT csv, HEADER false)"
    return quoted(sys.executable, "-c", f"import duckdb; duckdb.sql({query!r})")


class Bench:
    def __init__(self, folder: Path, scale: float) -> None:
        self.folder, self.scale, self.subjects = folder, scale, make_subjects()
        self.listed, literals = folder / "subjects.json", folder / "literals.txt"
        self.listed.write_text(json.dumps([subject.model_dump() for subject in self.subjects]))
        literals.write_text("\n".join(value for subject in self.subjects for _, value in values_of(subject)))
        self.ripgrep = quoted("rg", "--no-config", "-F", "-f", literals)
        Matcher(self.subjects[:1]).sieve.sift_records(Batch.of(["Fills Numba's cache."]))

    def text(self) -> dict[str, object]:
        path = self.folder / "text.log"
        planted = write_text(path, round(MEGABYTES * self.scale), self.subjects)
        return self.compare(path, f"{self.ripgrep} {quoted(path)}", planted)

    def parquet(self) -> dict[str, object]:
        path = self.folder / "rows.parquet"
        planted = write_rows(path, round(ROWS * self.scale), self.subjects)
        return self.compare(path, f"{exported(path)} | {self.ripgrep}", planted)

    def postgresql(self) -> dict[str, object]:
        from tests.stores.builders import postgres_server, run_sql

        path = self.folder / "rows.parquet"
        planted = write_rows(path, round(ROWS * self.scale), self.subjects)
        with postgres_server() as url_of:
            url = url_of()
            run_sql(url, f"CREATE TABLE people ({COLUMNS})")
            psql = quoted("psql", "-qX", "-v", "ON_ERROR_STOP=1", url, "-c")
            # The vacuum is so that neither side pays for marking the new rows as visible.
            measure(f"{exported(path)} | {psql} 'COPY people FROM STDIN CSV' -c 'VACUUM FREEZE' -c CHECKPOINT", None)
            pid_file = Path(parse_qs(urlsplit(url).query)["host"][0], "data", "postmaster.pid")
            server = psutil.Process(int(pid_file.read_text().split()[0]))
            return self.compare(url, f"{psql} 'COPY people TO STDOUT' | {self.ripgrep}", planted, server)

    def compare(
        self, source: object, peer_command: str, planted: set[tuple[str, str]], server: psutil.Process | None = None
    ) -> dict[str, object]:
        """The peer runs before and after, and its mean counts, since a machine's speed drifts."""
        _, before = measure(peer_command, server)
        command = quoted(sys.executable, "-m", "benchmarks.store_search", "--search", source, self.listed)
        output, ours = measure(command, server)
        _, after = measure(peer_command, server)
        times = round(2 * ours["cpu_seconds"] / (before["cpu_seconds"] + after["cpu_seconds"]), 2)
        return {
            "ours": ours,
            "peer": [before, after],
            "times_peer": times,
            "missed": len(planted - set(map(tuple, json.loads(output)))),
            "within_target": times <= MOST_TIMES_PEER and ours["peak_megabytes"] < MOST_MEGABYTES,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", default=KINDS, metavar="|".join(KINDS))
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--search", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.search:
        search(*options.search)
        return
    if not set(options.kinds) <= set(KINDS):
        parser.error(f"the kinds are {', '.join(KINDS)}")
    if not shutil.which("rg"):
        sys.exit("This benchmark needs ripgrep (`rg`) on the PATH.")
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as folder:
            figures = getattr(Bench(Path(folder), options.scale), kind)()
        terms = {"subjects": SUBJECTS, "scale": options.scale, "cores": os.cpu_count(), "load": os.getloadavg()[0]}
        record({f"store_search_{kind}": terms | figures})
        if figures["missed"]:
            sys.exit("The search missed a planted value.")


if __name__ == "__main__":
    main()
