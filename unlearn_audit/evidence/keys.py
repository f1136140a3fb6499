"""The secret keys in the home folder. A key file holds 32 random bytes in hex.

    gate.key                 ties a certificate to an agent and a request; decrypts nothing
    watch.key                keys the digests of purged tickets that are still watched, and encrypts their list
    tickets/NAME/ticket.key  encrypts one ticket's evidence
    tickets/NAME/files/      that ticket's encrypted files, and `ledger.mark`, which says how far the ledger reaches
    tickets/NAME/purged      takes their place once the key is destroyed: the time, and on a second line the mark

Ciphertext is a version byte, a 12-byte nonce, then AES-256-GCM's output.
"""

import hashlib
import hmac
import os
import re
import secrets
import shutil
from datetime import UTC, datetime
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from filelock import FileLock

from unlearn_audit.errors import AuditError, InputError
from unlearn_audit.evidence.home import HOME_VARIABLE, home_folder, write_atomically

GATE_KEY_VARIABLE = "UNLEARN_AUDIT_GATE_KEY"

_KEY_BYTES = 32
_NONCE_BYTES = 12
_VERSION = b"\x01"


class PurgedError(InputError):
    """The ticket's key was destroyed on purpose."""


class TicketKey:
    """One ticket's key. Encryption, the HMAC and the public `id` each use a key of their own, derived from it."""

    def __init__(self, secret: bytes) -> None:
        self._cipher = AESGCM(_derive(secret, "encrypt"))
        self._hmac_key = _derive(secret, "hmac")
        self.id = _derive(secret, "id")[:8].hex()

    def encrypt(self, data: bytes, context: bytes = b"") -> bytes:
        """`context` is not stored, and must be given again to decrypt: it ties a ciphertext to its place."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return _VERSION + nonce + self._cipher.encrypt(nonce, data, _VERSION + context)

    def decrypt(self, data: bytes, context: bytes = b"") -> bytes:
        version, nonce, sealed = data[:1], data[1 : 1 + _NONCE_BYTES], data[1 + _NONCE_BYTES :]
        try:
            return self._cipher.decrypt(nonce, sealed, version + context)
        except (InvalidTag, ValueError):
            raise AuditError("The stored evidence was altered, or was written under another key.") from None

    def hmac(self, data: bytes) -> str:
        return hmac.digest(self._hmac_key, data, "sha256").hex()


def ticket_key(ticket: str, *, create: bool) -> TicketKey:
    folder = _ticket_root(ticket)
    path = folder / "ticket.key"
    with _lock():
        if is_purged(ticket):
            raise PurgedError(
                f"Ticket {ticket} was purged: its key is destroyed, so its evidence cannot be read or added to.",
                fix="Its certificates still verify. To audit the same subject again, open a new ticket.",
            )
        if not path.exists():
            if not create:
                raise InputError(
                    f"This home folder holds no key for ticket {ticket}.",
                    file=home_folder(),
                    fix=f"Run this where the ticket was certified, or set {HOME_VARIABLE} to that home folder.",
                )
            _create_key(path)
        return TicketKey(_parse_key(path.read_bytes(), path))


def ticket_folder(ticket: str) -> Path:
    """A private folder for the ticket's encrypted files. It is emptied when the key is destroyed."""
    root = _ticket_root(ticket)
    for folder in (root.parent, root, root / "files"):
        folder.mkdir(mode=0o700, exist_ok=True)
    return root / "files"


def destroy_ticket_key(ticket: str) -> bool:
    """Whether there was a key to destroy. A ticket that never had one, a mistyped one say, is left unmarked."""
    folder = _ticket_root(ticket)
    path = folder / "ticket.key"
    with _lock():
        if not path.exists():
            return False
        # The marker comes first and the key goes last, so that an interrupted purge can be run again.
        write_atomically(folder / "purged", f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}\n".encode(), private=True)
        shutil.rmtree(ticket_folder(ticket))
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
            file.flush()
            os.fsync(file.fileno())
        path.unlink()
    return True


def holds_key(ticket: str) -> bool:
    return (_ticket_root(ticket) / "ticket.key").exists()


def is_purged(ticket: str) -> bool:
    """Also true of a purge that was cut short."""
    return (_ticket_root(ticket) / "purged").exists()


def ledger_mark(ticket: str) -> str:
    """What `keep_ledger_mark` was last given; empty if nothing."""
    root = _ticket_root(ticket)
    try:
        if is_purged(ticket):
            return (root / "purged").read_text("ascii", "replace").partition("\n")[2].strip()
        return (root / "files" / "ledger.mark").read_text("ascii", "replace").strip()
    except FileNotFoundError:
        return ""


def keep_ledger_mark(ticket: str, mark: str) -> None:
    with _lock():
        if is_purged(ticket):
            marker = _ticket_root(ticket) / "purged"
            time = marker.read_bytes().partition(b"\n")[0]
            write_atomically(marker, time + f"\n{mark}\n".encode(), private=True)
        else:
            write_atomically(ticket_folder(ticket) / "ledger.mark", f"{mark}\n".encode(), private=True)


def latest_attempt_kept(ticket: str) -> int:
    """The highest number among the attempts whose findings are in the ticket's folder; 0 if there is none."""
    numbers = (path.stem.removeprefix("attempt-") for path in _ticket_root(ticket).glob("files/attempt-*.bin"))
    return max((int(number) for number in numbers if number.isdecimal()), default=0)


def watch_key(*, create: bool) -> TicketKey:
    path = home_folder() / "watch.key"
    with _lock():
        if not path.exists():
            if not create:
                problem = "The key of the watch list is gone, so its digests cannot be compared with anything."
                raise InputError(problem, file=path, fix="Restore the whole home folder from a backup.")
            _create_key(path)
        return TicketKey(_parse_key(path.read_bytes(), path))


def gate_hmac(text: str, *, create: bool) -> str:
    message = text.encode(errors="surrogatepass")
    return hmac.digest(_derive(_gate_key(create), "gate"), message, "sha256").hex()


def _gate_key(create: bool) -> bytes:
    if given := os.environ.get(GATE_KEY_VARIABLE):
        return _parse_key(os.fsencode(given), GATE_KEY_VARIABLE)
    path = home_folder() / "gate.key"
    if not path.exists():
        if not create:
            raise InputError(
                "There is no gate key here, so the certificate cannot be compared with the request.",
                fix=f"Set {GATE_KEY_VARIABLE} to the content of gate.key, in the home folder where `certify` ran.",
            )
        with _lock():
            if not path.exists():
                _create_key(path)
    return _parse_key(path.read_bytes(), path)


def _ticket_root(ticket: str) -> Path:
    # The digest keeps apart tickets that differ only in case or punctuation; the slug is for people.
    slug = re.sub(r"[^A-Za-z0-9]+", "-", ticket).strip("-")[:40] or "ticket"
    digest = hashlib.sha256(ticket.encode(errors="surrogatepass")).hexdigest()[:16]
    return home_folder() / "tickets" / f"{slug}-{digest}"


def _lock() -> FileLock:
    return FileLock(home_folder() / "keys.lock")


def _create_key(path: Path) -> None:
    path.parent.parent.mkdir(mode=0o700, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    write_atomically(path, f"{secrets.token_hex(_KEY_BYTES)}\n".encode(), private=True)


def _parse_key(text: bytes, origin: object) -> bytes:
    if not re.fullmatch(rb"\s*[0-9a-fA-F]{64}\s*", text):
        raise InputError(
            "This is not a key: a key is 64 hex digits.",
            file=origin,
            fix="Copy the key again from the home folder where it was made, or from its backup.",
        )
    return bytes.fromhex(text.decode())


def _derive(secret: bytes, purpose: str) -> bytes:
    return HKDFExpand(SHA256(), _KEY_BYTES, f"unlearn-audit/1/{purpose}".encode()).derive(secret)
