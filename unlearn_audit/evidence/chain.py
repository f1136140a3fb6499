"""The lines of `ledger.jsonl`, kept so that an edit, a cut or a deletion shows. `ledger.py` says what they mean.

    {"format":2,"previous":"<SHA-256 of the line before>",...,"mac":"<HMAC of the rest of this line>"}

Lines of format 1 have no `mac`, and may only come first: the line after them vouches for them. A chain cannot show that
its end is gone, so a mark, "<number of lines> <HMAC of the last>", is kept in two other places. `ledger.seal` holds
the key and the latest mark, and each ticket's folder holds the mark of that ticket's latest line.

The ledger is written before its marks. After a crash it may be longer than they say, and never shorter.
"""

import hashlib
import hmac
import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from unlearn_audit.errors import InputError
from unlearn_audit.evidence import keys
from unlearn_audit.evidence.home import HOME_VARIABLE, home_folder, write_atomically
from unlearn_audit.schema.base import Record

FORMAT = 2
_BEFORE_MAC = b',"mac":"'
_LINK_AT = len('{"format":2,"previous":"')


class Seal(Record):
    format: Literal[2] = 2
    key: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    mark: str = ""

    def mac(self, purpose: bytes, data: bytes) -> str:
        return hmac.digest(bytes.fromhex(self.key), purpose + b"\0" + data, "sha256").hex()

    def signed(self, body: bytes) -> bytes:
        """The JSON object `body`, with its `mac` added."""
        return body[:-1] + _BEFORE_MAC + self.mac(b"line", body).encode() + b'"}'

    def wrote(self, line: bytes) -> bool:
        return hmac.compare_digest(self.signed(line.rpartition(_BEFORE_MAC)[0] + b"}"), line)

    def mark_of(self, lines: list[bytes]) -> str:
        return f"{len(lines)} {self.mac(b'mark', head_of(lines).encode())}"


@dataclass
class Chain:
    lines: list[bytes]
    seal: Seal | None
    """None until this release first writes to the ledger."""

    def append(self, entries: Sequence[dict[str, Any]]) -> None:
        """The caller holds the ledger's lock."""
        seal = self.seal
        if seal is None:
            seal = self._write_seal(Seal(key=secrets.token_hex(32)))
        for fields in entries:
            body = {"format": FORMAT, "previous": head_of(self.lines), **fields}
            self.lines.append(seal.signed(json.dumps(body, separators=(",", ":")).encode()))
        # Replacing the file, rather than appending to it, means that no crash can leave half a line.
        write_atomically(_ledger_path(), b"\n".join([*self.lines, b""]), private=True)
        mark = self._write_seal(seal).mark
        for ticket in dict.fromkeys(fields["ticket"] for fields in entries):
            keys.keep_ledger_mark(ticket, mark)

    def _write_seal(self, seal: Seal) -> Seal:
        self.seal = Seal(key=seal.key, mark=seal.mark_of(self.lines))
        write_atomically(_seal_path(), f"{self.seal.model_dump_json()}\n".encode(), private=True)
        return self.seal


def read_chain(*tickets: str) -> Chain:
    """Every ticket's lines, checked against the seal and these tickets' marks. It needs no lock, and writes nothing."""
    ticket_marks, seal = set(map(keys.ledger_mark, tickets)), _read_seal()
    lines = _read_lines()
    if seal is None and _seal_path().exists():  # another process has just begun the ledger
        return read_chain(*tickets)
    sealed_lines = _check_mark(seal.mark, lines, seal) if seal else len(lines)
    if not (seal and _last_vouches_for_all(lines, seal)):
        _check_lines(lines, seal, sealed_lines)
    for ticket_mark in filter(None, ticket_marks):
        _check_mark(ticket_mark, lines, seal)
    return Chain(lines, seal)


def head_of(lines: list[bytes]) -> str:
    return hashlib.sha256(lines[-1]).hexdigest() if lines else ""


def damaged(how: str, line: int | None = None) -> InputError:
    return InputError(
        f"The ledger was altered or damaged: {how}.",
        file=_ledger_path(),
        place=f"line {line}" if line else None,
        fix=f"Restore the whole home folder from a backup. With none, set {HOME_VARIABLE} to a new folder.",
    )


def _ledger_path() -> Path:
    return home_folder() / "ledger.jsonl"


def _seal_path() -> Path:
    return home_folder() / "ledger.seal"


def _read_lines() -> list[bytes]:
    if not _ledger_path().exists():
        return []
    with _ledger_path().open("rb") as file:
        return [line.rstrip(b"\r\n") for line in file]


def _read_seal() -> Seal | None:
    try:
        return Seal.model_validate_json(_seal_path().read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise damaged("ledger.seal, beside it, cannot be read") from None


def _check_mark(mark: str, lines: list[bytes], seal: Seal | None) -> int:
    """Returns how many lines the mark covers."""
    if seal is None:
        raise damaged("ledger.seal, which was beside it, is gone")
    written = mark.partition(" ")[0]
    count = int(written) if written.isdecimal() else 0
    if len(lines) < count:
        raise damaged(f"it has {len(lines)} of the {count} entries that were written")
    if seal.mark_of(lines[:count]) != mark:
        raise damaged("this entry is not the one that was written", count)
    return count


def _last_vouches_for_all(lines: list[bytes], seal: Seal) -> bool:
    """A sound ledger needs one hash a line. `_check_lines` is many times slower, and says what is wrong."""
    if not (lines and seal.wrote(lines[-1]) and lines[0].startswith(b'"",', _LINK_AT - 1)):
        return False
    return all(line.startswith(hashlib.sha256(one).hexdigest().encode(), _LINK_AT) for one, line in pairwise(lines))


def _check_lines(lines: list[bytes], seal: Seal | None, sealed_lines: int) -> None:
    previous, authenticated = "", False
    for number, line in enumerate(lines, 1):
        try:
            fields = json.loads(line)
            version, linked = fields["format"], fields["previous"] == previous
        except (ValueError, KeyError, TypeError):
            raise damaged("this is no entry", number) from None
        if not linked:
            raise damaged("this entry does not follow from the one before", number)
        authenticated = authenticated or version != 1 or number > sealed_lines
        if authenticated and seal is None:
            raise damaged("ledger.seal, which was beside it, is gone")
        if authenticated and seal and not seal.wrote(line):
            raise damaged("this entry is not the one that was written", number)
        previous = head_of([line])
