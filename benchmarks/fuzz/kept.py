"""What the product itself stored. Damaged, it is refused, or reads just as it did: never as something else."""

import gzip
import os
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.fuzz.target import Files, Input, Target, files_in
from benchmarks.results import ROOT
from tests.stores.builders import write_files
from unlearn_audit.audit import runs
from unlearn_audit.audit.statuses import all_statuses
from unlearn_audit.certificate import verify
from unlearn_audit.evidence import known_vectors, ledger, past_runs, trails, watch_list
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.signer import load_signer

TICKET, _ITS = "PRIV-1", "tickets/PRIV-1-3220f401aba342df"


def _sample(path: str) -> Files:
    files = files_in(ROOT / "tests" / path)
    files |= {name.removesuffix(".gz"): gzip.decompress(data) for name, data in files.items() if name.endswith(".gz")}
    has_home = any(name.startswith("home/") for name in files)
    return files if has_home else {f"home/{name}": data for name, data in files.items()}


def _read_in(folder: Path, read: Callable[[Path], object]) -> object:
    with patch.dict(os.environ, UNLEARN_AUDIT_HOME=str(folder / "home")):
        return read(folder)


@cache
def _when_whole(path: str, read: Callable[[Path], object]) -> object:
    with tempfile.TemporaryDirectory() as folder:
        return _read_in(write_files(Path(folder), _sample(path)), read)


def _the_same(path: str, read: Callable[[Path], object], given: Input) -> str | None:
    return None if _read_in(given.folder, read) == _when_whole(path, read) else "it reads as something else"


def _ledger(_folder: Path) -> object:
    return ledger.entries(TICKET), all_statuses(), ledger.watched_until()


def _past(_folder: Path) -> object:
    return past_runs.runs(TICKET), past_runs.rulings(TICKET)


def _watched(_folder: Path) -> object:
    """As `watch`, `history` and `purge` read it."""
    from unlearn_audit.audit.watch import whole_list

    watch_list.due()
    listed = whole_list(0)
    for ticket in listed.tickets:
        watch_list.row_of(ticket)
    return listed.tickets, listed.marks.tolist(), listed.entries


def _traces(folder: Path) -> object:
    with TraceDatabase(folder / "run" / "traces.duckdb") as database:
        return database.case, list(database.traces()), database.digest()


def _result(folder: Path) -> None:
    """It is not signed, so only its form can be checked."""
    runs.read_result(folder / "run")


def _signer(_folder: Path) -> None:
    load_signer()


def _certificate(trust: str, given: Input) -> str | None:
    (certificate,) = given.folder.glob("**/certificate.*")
    is_genuine = verify(certificate, [given.folder / trust]).genuine
    if given.damaged.data == given.before:
        return None if is_genuine else "the whole sample is refused"
    return "genuine" if is_genuine and given.name != trust else None


def _target(name: str, path: str, read: Callable[[Path], object], *to_damage: str, quick: bool = True) -> Target:
    return Target(name, partial(_sample, path), partial(_the_same, path, read), to_damage, quick)


_HOME = "evidence/format-2"
_LEDGER = "home/ledger.jsonl", "home/ledger.jsonl", "home/ledger.seal", f"home/{_ITS}/files/ledger.mark"
_PAST = f"home/{_ITS}/ticket.key", f"home/{_ITS}/files/attempt-1.bin"
_VECTORS = f"home/{_ITS}/files/vectors-5f9bed2d88455015.bin"
_PEM, _ENVELOPE = "home/signer.pem", "run/certificate.dsse.json"
TARGETS = [
    _target("the ledger", _HOME, _ledger, *_LEDGER),
    _target("past runs", _HOME, _past, *_PAST),
    _target("the signing key", _HOME, _signer, "home/signer.key"),
    _target("the trace database", _HOME, _traces, "run/traces.duckdb", quick=False),
    _target("result.json", _HOME, _result, "run/result.json"),
    _target(
        "the watch list", "watching/format-1", _watched, "home/watch.sqlite", "home/watch.sqlite", "home/watch.key"
    ),
    _target("learned values", "following/format-1", lambda _: trails.read(TICKET), f"home/{_ITS}/files/trail.bin"),
    _target("remembered vectors", "evidence/vectors-format-1", lambda _: known_vectors.read(TICKET), _VECTORS),
    Target("a signed envelope", partial(_sample, _HOME), partial(_certificate, _PEM), (_ENVELOPE, _PEM)),
    Target("a signed PDF", partial(_sample, "certificate/format-1"), partial(_certificate, _PEM), quick=False),
]
