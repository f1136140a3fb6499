"""What a ticket's runs saw and what reviewers ruled, kept in the home folder so that a new folder is no fresh start.

    attempt-N.bin, scan-ID.bin   one `PastRun` each
    ruling-ID.bin                the rulings of one sitting

Each is JSON, encrypted under the ticket's key.
"""

import json
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.evidence.keys import ticket_folder, ticket_key
from unlearn_audit.schema.history import PastRun, Ruling

_RUN, _RULINGS = b"recollection", b"rulings"
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def keep(ticket: str, run: PastRun, started: datetime) -> None:
    """Takes the place of what the same run kept before."""
    name = f"attempt-{run.attempt}" if run.attempt else f"scan-{started:%Y%m%d%H%M%S%f}"
    _write(ticket, name, run.model_dump(mode="json", exclude_defaults=True) | {"format": run.format}, _RUN)


def runs(ticket: str) -> list[PastRun]:
    """The oldest first."""
    found = [PastRun.model_validate(each) for name in ("attempt", "scan") for each in _read(ticket, name, _RUN)]
    return sorted(found, key=lambda run: (run.written or _LONG_AGO, run.attempt))


def keep_rulings(ticket: str, made: Sequence[Ruling]) -> None:
    sitting = {"format": 2, "rulings": [ruling.model_dump(mode="json") for ruling in made]}
    _write(ticket, f"ruling-{secrets.token_hex(8)}", sitting, _RULINGS)


def rulings(ticket: str) -> tuple[Ruling, ...]:
    """The oldest first. Of two on one record, the later holds."""
    found = [
        Ruling.model_validate(each) for sitting in _read(ticket, "ruling", _RULINGS) for each in sitting["rulings"]
    ]
    return tuple(sorted(found, key=lambda ruling: ruling.time or _LONG_AGO))


def _write(ticket: str, name: str, content: Any, context: bytes) -> None:
    sealed = ticket_key(ticket, create=False).encrypt(json.dumps(content).encode(), context)
    write_atomically(ticket_folder(ticket) / f"{name}.bin", sealed, private=True)


def _read(ticket: str, name: str, context: bytes) -> list[Any]:
    key = ticket_key(ticket, create=False)
    return [json.loads(key.decrypt(path.read_bytes(), context)) for path in ticket_folder(ticket).glob(f"{name}-*.bin")]
