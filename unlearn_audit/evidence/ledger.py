"""`ledger.jsonl` in the home folder: what happened under each ticket. It holds no personal data, and outlives `purge`.

    started    an attempt is announced, before its first probe
    seen       an attempt or a scan has just seen the data, or something that may be it
    finished   an attempt's verdict; a second one, after a reviewer's rulings, takes the place of the first
    purging    `purge` is about to destroy the key
    purged     it has done so

`chain.py` authenticates the lines.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Literal

from filelock import FileLock
from pydantic import ValidationError

from unlearn_audit.evidence import keys
from unlearn_audit.evidence.chain import Chain, damaged, head_of, read_chain
from unlearn_audit.evidence.home import home_folder
from unlearn_audit.schema.base import Record, Verdict
from unlearn_audit.schema.result import Attempt, Result

Seen = Literal["forbidden", "review"]

# Scans have no number, so one that reports the same again within this time is taken for the same scan.
_ONE_SCAN = timedelta(minutes=1)


class LedgerEntry(Record):
    format: Literal[1, 2]
    previous: str
    time: datetime
    ticket: str
    event: Literal["started", "seen", "finished", "purging", "purged"]
    attempt: int | None = None
    """None for what a scan saw."""
    seed: int | None = None
    standing: Seen | None = None
    verdict: Verdict | None = None
    findings: int = 0
    doubts: int = 0
    traces_sha256: str | None = None
    mac: str | None = None
    sha256: str = ""
    """Of its line, and so not part of it. A certificate carries that of the entry that announced its attempt."""


def announce(ticket: str, seed: int) -> tuple[LedgerEntry, str]:
    """Number a new attempt. Returns its entry, and that entry's hash for the certificate to carry."""
    with _lock():
        chain, earlier = _read(ticket)
        entry = _append(chain, ticket, event="started", attempt=len(_attempts(earlier)) + 1, seed=seed)
    return entry, entry.sha256


def record_seen(ticket: str, attempt: int | None, standing: Seen) -> None:
    """Call it the moment that an attempt, or a scan (None), sees the data or a doubt. Repeats add nothing."""
    with _lock():
        chain, earlier = _read(ticket)
        latest = takewhile(lambda entry: entry.event == "seen", reversed(earlier))
        same = [entry for entry in latest if (entry.attempt, entry.standing) == (attempt, standing)]
        if same and (attempt is not None or _now() - same[0].time < _ONE_SCAN):
            return
        _append(chain, ticket, event="seen", attempt=attempt, standing=standing)


def conclude(result: Result) -> None:
    standings: list[str] = [finding.standing for finding in result.findings]
    _record(
        result.ticket,
        event="finished",
        attempt=result.attempt,
        verdict=result.verdict,
        findings=standings.count("forbidden"),
        doubts=standings.count("review"),
        traces_sha256=result.traces_sha256,
    )


def announce_purge(ticket: str) -> None:
    _record(ticket, event="purging")


def record_purge(ticket: str) -> None:
    _record(ticket, event="purged")


def entries(ticket: str) -> list[LedgerEntry]:
    """In the order in which they were written. Raises InputError if the ledger was altered."""
    return _read(ticket)[1]


def attempts(ticket: str) -> tuple[Attempt, ...]:
    return _attempts(entries(ticket))


def _attempts(of_ticket: Sequence[LedgerEntry]) -> tuple[Attempt, ...]:
    found: dict[int, Attempt] = {}
    for entry in of_ticket:
        if entry.event == "started" and entry.attempt:
            found[entry.attempt] = Attempt(number=entry.attempt, started=entry.time, outcome="unfinished")
        elif entry.event == "finished" and entry.attempt in found:
            ending = {"outcome": entry.verdict, "findings": entry.findings}
            found[entry.attempt] = found[entry.attempt].model_copy(update=ending)
    return tuple(found.values())


def _lock() -> FileLock:
    return FileLock(home_folder() / "ledger.lock")


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _read(ticket: str) -> tuple[Chain, list[LedgerEntry]]:
    known = keys.latest_attempt_kept(ticket)  # all that there is to check a ledger of format 1 against
    chain = read_chain(ticket)
    parsed = [_parse(line, number) for number, line in enumerate(chain.lines, 1)]
    of_ticket = [entry for entry in parsed if entry.ticket == ticket]
    if len(_attempts(of_ticket)) < known:
        raise damaged(f"it lacks this ticket's attempt {known}, whose findings are in the home folder")
    return chain, of_ticket


def _parse(line: bytes, number: int) -> LedgerEntry:
    try:
        return LedgerEntry.model_validate_json(line).model_copy(update={"sha256": head_of([line])})
    except ValidationError:
        raise damaged("this is no entry, or a later release wrote it", number) from None


def _record(ticket: str, **fields: object) -> None:
    with _lock():
        _append(_read(ticket)[0], ticket, **fields)


def _append(chain: Chain, ticket: str, **fields: object) -> LedgerEntry:
    given = {"format": 2, "previous": "", "time": _now(), "ticket": ticket, **fields}
    entry = LedgerEntry.model_validate(given)  # a line that could not be read back would spoil the whole ledger
    chain.append(ticket, entry.model_dump(mode="json", exclude={"format", "previous"}, exclude_defaults=True))
    return _parse(chain.lines[-1], len(chain.lines))
