"""What runs inside a worker, and how the main process talks to it.

All that passes between the two is encrypted under a key that lives only in their memory, for one search.
"""

import logging
import os
import pickle
import secrets
from contextlib import suppress
from typing import Any, Protocol

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.resuming import code_digest
from unlearn_audit.stores.seeking import HEAVIEST, Found, Seeker

_NONCE_BYTES = 12


class Lost(Exception):
    """The worker died, or cannot be reached."""


class Worker(Protocol):
    def call(self, method: str, argument: bytes) -> bytes:
        """Calls a method of the worker's `Hand`, and waits for it. May raise `Lost`."""

    def stop(self) -> None: ...


class Sealed:
    def __init__(self, key: bytes | None = None) -> None:
        self.key = key or secrets.token_bytes(32)

    def pack(self, value: object) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + AESGCM(self.key).encrypt(nonce, pickle.dumps(value), None)

    def unpack(self, data: bytes) -> Any:
        return pickle.loads(AESGCM(self.key).decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None))


def looks_of(part: Part) -> list[tuple[int, int] | None]:
    """The size and time of its files. Another machine may have another file at the same path."""
    looks: list[tuple[int, int] | None] = []
    for path in part.files:
        try:
            status = path.stat()
            looks.append((status.st_size, status.st_mtime_ns))
        except OSError:
            looks.append(None)
    return looks


class Hand:
    """It raises nothing that could quote data, since a cluster writes errors to its logs."""

    def unlock(self, key: bytes) -> bytes:
        _leave_no_trace()
        self._sealed = Sealed(key)
        return b""

    def prepare(self, orders: bytes) -> bytes:
        with suppress(Exception):
            self._seeker: Seeker = self._sealed.unpack(orders)
            return code_digest().encode()
        return b""

    def search(self, task: bytes) -> bytes:
        pickled, looks, with_control = self._sealed.unpack(task)
        outcomes: list[Found | None] = [None] * len(looks)
        elsewhere, weight = False, 0
        try:
            for index, part in enumerate(pickle.loads(pickled)):
                if looks_of(part) != looks[index]:
                    elsewhere = True
                elif weight <= HEAVIEST and (found := self._seeker.gather(part, with_control=with_control)):
                    outcomes[index] = found
                    weight += found.weight
                    with_control = with_control and not found.control
        except Exception:  # A plug-in may be missing on this machine.
            elsewhere = True
        return self._sealed.pack((outcomes, elsewhere))


def _leave_no_trace() -> None:
    """A parser's warning may quote what it reads, and a core dump holds all of it."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    # Ray gives the logging module files of its own.
    logging.disable()
    if os.name == "posix":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
