"""`ledger.jsonl` in the home folder: every attempt, announced before it starts.

Each line is one `Entry`, whose `previous` is the SHA-256 of the line before it. It holds no personal data, and
outlives `purge`.
"""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import ValidationError

from unlearn_audit.errors import InputError
from unlearn_audit.evidence.home import home_folder, write_atomically
from unlearn_audit.schema.base import Record, Verdict
from unlearn_audit.schema.result import Attempt, Result


class Entry(Record):
    format: Literal[1] = 1
    previous: str
    time: datetime
    ticket: str
    event: Literal["started", "finished", "purged"]
    attempt: int | None = None
    seed: int | None = None
    verdict: Verdict | None = None
    findings: int = 0
    traces_sha256: str | None = None


def announce(ticket: str, seed: int) -> tuple[Entry, str]:
    """Number a new attempt. Returns its entry, and that entry's hash for the certificate to carry."""
    with _lock():
        return _append(ticket, event="started", attempt=len(_attempts(_read()[0], ticket)) + 1, seed=seed)


def conclude(result: Result) -> None:
    forbidden = sum(finding.standing == "forbidden" for finding in result.findings)
    with _lock():
        _append(
            result.ticket,
            event="finished",
            attempt=result.attempt,
            verdict=result.verdict,
            findings=forbidden,
            traces_sha256=result.traces_sha256,
        )


def record_purge(ticket: str) -> None:
    with _lock():
        _append(ticket, event="purged")


def entries(ticket: str) -> list[Entry]:
    return [entry for entry in _read()[0] if entry.ticket == ticket]


def attempts(ticket: str) -> tuple[Attempt, ...]:
    return _attempts(_read()[0], ticket)


def _attempts(all_entries: list[Entry], ticket: str) -> tuple[Attempt, ...]:
    found: dict[int, Attempt] = {}
    for entry in all_entries:
        if entry.ticket != ticket or entry.attempt is None:
            continue
        if entry.event == "started":
            found[entry.attempt] = Attempt(number=entry.attempt, started=entry.time, outcome="unfinished")
        elif entry.attempt in found:
            ending = {"outcome": entry.verdict, "findings": entry.findings}
            found[entry.attempt] = found[entry.attempt].model_copy(update=ending)
    return tuple(found.values())


def _path() -> Path:
    return home_folder() / "ledger.jsonl"


def _lock() -> FileLock:
    return FileLock(home_folder() / "ledger.lock")


def _read() -> tuple[list[Entry], list[bytes]]:
    lines = _path().read_bytes().splitlines() if _path().exists() else []
    found = []
    for number, line in enumerate(lines):
        try:
            found.append(Entry.model_validate_json(line))
            intact = found[-1].previous == _head(lines, number)
        except ValidationError:
            intact = False
        if not intact:
            raise InputError(
                "The ledger was altered or damaged at or just before this line.",
                file=_path(),
                place=f"line {number + 1}",
                fix="Restore it from a backup of the home folder.",
            )
    return found, lines


def _head(lines: list[bytes], count: int) -> str:
    return hashlib.sha256(lines[count - 1]).hexdigest() if count else ""


def _append(ticket: str, **fields: object) -> tuple[Entry, str]:
    lines = _read()[1]
    now = datetime.now(UTC).replace(microsecond=0)
    entry = Entry.model_validate({"previous": _head(lines, len(lines)), "time": now, "ticket": ticket, **fields})
    lines.append(entry.model_dump_json(exclude_none=True).encode())
    # Replacing the file, rather than appending to it, means that no crash can leave half a line.
    write_atomically(_path(), b"\n".join(lines) + b"\n", private=True)
    return entry, _head(lines, len(lines))
