"""`traces.duckdb`: one attempt's case and traces. `tables.sql` gives the format."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import duckdb

from unlearn_audit.errors import AuditError, InputError
from unlearn_audit.evidence.keys import TicketKey, ticket_key
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.result import Finding
from unlearn_audit.schema.traces import Trace

FORMAT = 2
_READABLE = (1, 2)
"""Format 2 only adds keys inside the encrypted records, and a column to `findings`."""
_IN_CLEAR = ("route", "purpose", "family", "mode", "subject", "target", "sample")
_PAGE = 1000
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_access": False,
    "storage_compatibility_version": "v1.0.0",  # so that DuckDB 1.x opens it too
    "memory_limit": "256MB",
    "threads": 1,
}


class TraceDatabase:
    def __init__(self, path: Path, *, writable: bool = False) -> None:
        self.path = path
        try:
            self._connection = duckdb.connect(path, read_only=not writable, config=_CONFIG)
            row = self._connection.execute("SELECT format, ticket, fingerprint, key_id, body FROM run").fetchone()
        except duckdb.Error:
            raise InputError(
                "This is no trace database, or another program has it open.",
                file=path,
                fix="Name a folder that `certify` wrote, and close any SQL client that is using it.",
            ) from None
        try:
            version, ticket, self.fingerprint, key_id, self._sealed_case = row or (None,) * 5
            if version not in _READABLE:
                raise InputError(f"Its format is {version}.", file=path, fix="Upgrade unlearn-audit.")
            self._key = ticket_key(ticket, create=False)
            if self._key.id != key_id:
                raise InputError(
                    "It was written under another home folder's key for this ticket.",
                    file=path,
                    fix="Set UNLEARN_AUDIT_HOME to the home folder where it was certified.",
                )
            self.case = Case.model_validate_json(self._key.decrypt(self._sealed_case, b"case"))
            self.count: int = self._select("SELECT count(*) FROM traces")[0][0]
        except BaseException:
            self._connection.close()
            raise

    @classmethod
    def create(cls, path: Path, case: Case, fingerprint: str, key: TicketKey) -> Self:
        """Built under another name, so that a file at `path` always holds a case."""
        draft = path.with_name(f".{path.name}.draft")
        for leftover in (draft, draft.with_name(f"{draft.name}.wal")):
            leftover.unlink(missing_ok=True)
        body = key.encrypt(case.model_dump_json().encode(), b"case")
        with _writing(path), duckdb.connect(draft, config=_CONFIG) as connection:
            connection.execute(Path(__file__).with_name("tables.sql").read_text(encoding="utf-8"))
            row = [FORMAT, case.ticket, case.attempt, case.seed, case.started.isoformat(), fingerprint, key.id, body]
            connection.execute("INSERT INTO run VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            connection.execute("CHECKPOINT")  # closing does this too, but keeps quiet if it fails
        draft.replace(path)
        return cls(path, writable=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def append(self, traces: Sequence[Trace]) -> range:
        """Store them for good, and return their ids."""
        ids = range(self.count + 1, self.count + 1 + len(traces))
        self._insert("traces", [self._row(id_, trace) for id_, trace in zip(ids, traces, strict=True)])
        self.count += len(traces)
        return ids

    def record_findings(self, findings: Sequence[Finding]) -> None:
        """For SQL users only: scoring never reads this table."""
        with _writing(self.path):
            self._connection.execute("DELETE FROM findings")
        self._insert("findings", [finding.model_dump(mode="json") for finding in findings])

    def traces(self) -> Iterator[tuple[int, Trace]]:
        for id_, body in self._bodies():
            yield id_, self._open(id_, body)

    def trace(self, id_: int) -> Trace | None:
        rows = self._select("SELECT body FROM traces WHERE id = ?", id_)
        return self._open(id_, rows[0][0]) if rows else None

    def digest(self) -> str:
        """Over the ciphertexts, so that it gives nothing away and can be checked with no key."""
        digest = hashlib.sha256(hashlib.sha256(self._sealed_case).digest())
        for _, body in self._bodies():
            digest.update(hashlib.sha256(body).digest())
        return digest.hexdigest()

    def _bodies(self) -> Iterator[tuple[int, bytes]]:
        for first in range(1, self.count + 1, _PAGE):
            ids = range(first, min(first + _PAGE, self.count + 1))
            query = "SELECT id, body FROM traces WHERE id BETWEEN ? AND ? ORDER BY id"
            rows = self._select(query, ids[0], ids[-1])
            if [row[0] for row in rows] != list(ids):
                raise AuditError("Traces are missing from the stored evidence.")
            yield from rows

    def _select(self, query: str, *parameters: int) -> list[Any]:
        try:
            return self._connection.execute(query, parameters).fetchall()
        except duckdb.Error:
            raise AuditError("The stored evidence is damaged. Restore the run's folder, or certify again.") from None

    def _context(self, id_: int) -> bytes:
        """Ties a trace to its attempt and its row, so that none can be swapped for another."""
        return f"trace {self.case.attempt} {self.case.seed} {id_}".encode()

    def _open(self, id_: int, body: bytes) -> Trace:
        return Trace.model_validate(json.loads(self._key.decrypt(body, self._context(id_))))

    def _row(self, id_: int, trace: Trace) -> dict[str, Any]:
        # The standard library's encoder escapes a lone surrogate, which pydantic's refuses.
        body = self._key.encrypt(json.dumps(trace.model_dump(exclude_defaults=True)).encode(), self._context(id_))
        probe = trace.probe
        listed = {holder.name for holder in self.case.holders}  # an outside agent's own tool names could be anything
        events = [
            {
                "turn": e.turn,
                "channel": e.channel,
                "tool": e.tool if e.tool in listed else None,
                "characters": len(e.text),
            }
            for e in trace.events
        ]
        return {key: getattr(probe, key) for key in _IN_CLEAR} | {
            "id": id_,
            "stage": trace.stage,
            "fact": probe.field,
            "status": trace.status,
            "problem": trace.problem,
            "events": events,
            "body": base64.b64encode(body).decode(),
        }

    def _insert(self, table: str, rows: list[dict[str, Any]]) -> None:
        """One JSON parameter for the whole batch: binding row by row is many times slower."""
        if not rows:
            return
        with _writing(self.path):
            columns = self._connection.execute(f"SELECT column_name, column_type FROM (DESCRIBE {table})").fetchall()
            shape = json.dumps([{name: "VARCHAR" if kind == "BLOB" else kind for name, kind in columns}])
            picked = ", ".join(f"from_base64(r.{name})" if kind == "BLOB" else f"r.{name}" for name, kind in columns)
            query = f"INSERT INTO {table} SELECT {picked} FROM (SELECT unnest(from_json(?, '{shape}')) AS r)"
            self._connection.execute(query, [json.dumps(rows)])


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise AuditError(
            f"{path} could not be written ({type(error).__name__}). Is the disk full? "
            "Make room and run the same command again: it resumes."
        ) from None
