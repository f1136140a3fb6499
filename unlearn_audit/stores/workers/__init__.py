"""The processes that search parts: one a core on this machine, or those of a Ray cluster."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, LifoQueue

import cloudpickle

from unlearn_audit.errors import InputError
from unlearn_audit.progress import Progress
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.resuming import code_digest
from unlearn_audit.stores.seeking import Found, Seeker
from unlearn_audit.stores.workers.hand import Lost, Sealed, Worker, looks_of

__all__ = ["Crew", "Lost", "cluster_address", "hire"]

WORKERS_VARIABLE = "UNLEARN_AUDIT_WORKERS"
RAY_VARIABLE = "UNLEARN_AUDIT_RAY"
_NO_START = "Workers do not start, or have another version of unlearn-audit. The search goes on without more of them."


def cluster_address() -> str | None:
    return os.environ.get(RAY_VARIABLE) or None


def _most_wanted() -> int | None:
    given = os.environ.get(WORKERS_VARIABLE)
    if given and not (given.isascii() and given.isdigit() and int(given)):
        raise InputError(f"{WORKERS_VARIABLE} is no number of processes.", fix="Set it to 1 or more, or unset it.")
    return int(given) if given else None


def hire(seeker: Seeker, most: int | None, progress: Progress) -> "Crew | None":
    """None if the main process alone would do as well."""
    from unlearn_audit.stores.workers import cluster, local

    wanted, address = _most_wanted(), cluster_address()
    if address:
        offered = cluster.connect(address)
        size = min(offered, wanted or offered, most or offered)
        progress.note(f"Searching with {size:,} of the Ray cluster's workers.")
        return Crew(cluster.RayWorker, size, seeker, progress)
    size = wanted or local.room_for_workers()
    size = min(size, most or size)
    return Crew(local.LocalWorker, size, seeker, progress) if size > 1 else None


class Crew:
    """Each worker is started when first needed, and again after it is lost. It has one task at a time."""

    def __init__(self, start: Callable[[], Worker], size: int, seeker: Seeker, progress: Progress) -> None:
        self.size, self._start, self._progress = size, start, progress
        self._sealed = Sealed()
        self._orders = self._sealed.pack(seeker)
        self._threads = ThreadPoolExecutor(size)
        self._idle: LifoQueue[Worker] = LifoQueue()
        self._started: list[Worker] = []
        self._dismissed = False
        self._failed_starts = 0
        self._said: set[str] = set()

    def submit(self, parts: list[Part], *, with_control: bool) -> Future[list[Found | None]]:
        """None for each part that the main process has to search itself. The future may raise `Lost`."""
        return self._threads.submit(self._run, parts, with_control)

    def dismiss(self) -> None:
        self._dismissed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._started:
            worker.stop()

    def _run(self, parts: list[Part], with_control: bool) -> list[Found | None]:
        looks = [looks_of(part) for part in parts]
        try:
            task = self._sealed.pack((cloudpickle.dumps(parts), looks, with_control))
        except Exception:  # Pickling raises whatever the object does.
            return [None] * len(parts)
        worker = self._free_worker()
        if not worker:
            return [None] * len(parts)
        try:
            outcomes, elsewhere = self._sealed.unpack(worker.call("search", task))
        except Lost:
            worker.stop()
            self._say("A worker was lost. What it was reading is read again.")
            raise
        self._idle.put(worker)
        if elsewhere:
            self._say("A worker does not see some parts as this process does, so they are read here.")
        return list(outcomes)

    def _free_worker(self) -> Worker | None:
        try:
            return self._idle.get_nowait()
        except Empty:
            pass
        if self._dismissed or _NO_START in self._said:
            return None
        try:
            worker = self._start()
            self._started.append(worker)
            # Apart, since a cluster never puts so small an argument in its object store, which can spill to disk.
            worker.call("unlock", self._sealed.key)
            if worker.call("prepare", self._orders).decode() == code_digest() and not self._dismissed:
                return worker
            worker.stop()
        except (Lost, OSError):
            pass
        self._failed_starts += 1
        if self._failed_starts > self.size:
            self._say(_NO_START)
        return None

    def _say(self, text: str) -> None:
        if text not in self._said and not self._dismissed:
            self._said.add(text)
            self._progress.note(text)
