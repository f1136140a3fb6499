"""Workers on this machine."""

import os
import threading
import time

# Unlike multiprocessing, loky neither forks a process that has threads nor runs the user's script again.
import loky
import psutil

from unlearn_audit.stores.workers.hand import Hand, Lost

_BYTES_A_WORKER = 10**9
_SETTINGS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_THREAD_LIMIT"), "1")
# Otherwise loky takes a worker that has grown by 300 MB for leaking, and swaps it for one that has no orders.
_SETTINGS["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e18"

_hand = Hand()


def room_for_workers() -> int:
    return int(min(loky.cpu_count(), psutil.virtual_memory().available // _BYTES_A_WORKER))


def _call(method: str, argument: bytes) -> bytes:
    return bytes(getattr(_hand, method)(argument))


def _end_with(parent: int) -> None:
    """A run that is killed must not leave the subjects' values behind in an idle process."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class LocalWorker:
    """A pool of one, since the death of any process breaks its whole pool."""

    def __init__(self) -> None:
        self._pool = loky.ProcessPoolExecutor(1, initializer=_end_with, initargs=(os.getpid(),), env=_SETTINGS)

    def call(self, method: str, argument: bytes) -> bytes:
        try:
            return bytes(self._pool.submit(_call, method, argument).result())
        except Exception:
            raise Lost from None

    def stop(self) -> None:
        self._pool.shutdown(kill_workers=True)
