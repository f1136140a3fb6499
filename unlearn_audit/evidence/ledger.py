"""`ledger.jsonl` in the home folder: what happened under each ticket. It holds no personal data, and outlives `purge`.

    started    an attempt is announced, before its first probe
    seen       an attempt or a scan has just seen the data, or something that may be it
    finished   an attempt's verdict; a second one, after a reviewer's rulings, takes the place of the first
    purging    `purge` is about to destroy the key
    purged     it has done so
    watching   digests of the ticket's values are kept until a date
    unwatched  they are destroyed

`chain.py` authenticates the lines.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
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
    event: Literal["started", "seen", "finished", "purging", "purged", "watching", "unwatched"]
    attempt: int | None = None
    """None for what a scan saw."""
    seed: int | None = None
    standing: Seen | None = None
    verdict: Verdict | None = None
    findings: int = 0
    doubts: int = 0
    traces_sha256: str | None = None
    until: date | None = None
    by_watch: bool = False
    """For what `watch` saw, after the purge."""
    mac: str | None = None
    sha256: str = ""
    """Of its line, and so not part of it. A certificate carries that of the entry that announced its attempt."""


def announce(ticket: str, seed: int) -> tuple[LedgerEntry, str]:
    """Number a new attempt. Returns its entry, and that entry's hash for the certificate to carry."""
    with _lock():
        chain, earlier = _read(ticket)
        entry = _append(chain, ticket, event="started", attempt=len(attempts_in(earlier)) + 1, seed=seed)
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


def record_watch(ticket: str, until: date) -> None:
    _record(ticket, event="watching", until=until)


def record_end_of_watch(tickets: Iterable[str]) -> None:
    _record_for_each(tickets, event="unwatched")


def record_returns(tickets: Iterable[str]) -> None:
    _record_for_each(tickets, event="seen", standing="forbidden", by_watch=True)


def watched_until() -> dict[str, str]:
    """The date of each ticket whose watch has not ended. It parses little, since there may be a great many."""
    dates = {}
    for line in read_chain().lines:
        if b'"event":"watching"' in line or b'"event":"unwatched"' in line:
            fields = json.loads(line.decode())
            dates[fields["ticket"]] = fields.get("until")
    return {ticket: until for ticket, until in dates.items() if until}


def by_ticket() -> dict[str, list[LedgerEntry]]:
    """Every ticket's entries."""
    found = defaultdict(list)
    for number, line in enumerate(read_chain().lines, 1):
        entry = _parse(line, number)
        found[entry.ticket].append(entry)
    return found


def entries(ticket: str) -> list[LedgerEntry]:
    """In the order in which they were written. Raises InputError if the ledger was altered."""
    return _read(ticket)[1]


def attempts(ticket: str) -> tuple[Attempt, ...]:
    return attempts_in(entries(ticket))


def attempts_in(of_ticket: Sequence[LedgerEntry]) -> tuple[Attempt, ...]:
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
    escaped, plain = (json.dumps(ticket, ensure_ascii=way).encode(errors="replace") for way in (True, False))
    parsed = [_parse(line, number) for number, line in enumerate(chain.lines, 1) if escaped in line or plain in line]
    of_ticket = [entry for entry in parsed if entry.ticket == ticket]
    if len(attempts_in(of_ticket)) < known:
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


def _record_for_each(tickets: Iterable[str], **fields: object) -> None:
    if lines := [_line(ticket, fields) for ticket in tickets]:
        with _lock():
            read_chain(*(str(line["ticket"]) for line in lines)).append(lines)


def _append(chain: Chain, ticket: str, **fields: object) -> LedgerEntry:
    chain.append([_line(ticket, fields)])
    return _parse(chain.lines[-1], len(chain.lines))


def _line(ticket: str, fields: dict[str, object]) -> dict[str, object]:
    given = {"format": 2, "previous": "", "time": _now(), "ticket": ticket, **fields}
    entry = LedgerEntry.model_validate(given)  # a line that could not be read back would spoil the whole ledger
    return entry.model_dump(mode="json", exclude={"format", "previous"}, exclude_defaults=True)
