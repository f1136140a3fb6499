"""Runs the matcher's pre-filter over batches: here for a small store, and on several cores for a large one."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from itertools import chain, islice

from unlearn_audit.matching import Sieve
from unlearn_audit.schema.stores import Document

BATCHES_ALONE = 12
"""About as many as are sifted in the time that workers take to start."""
MOST_WORKERS = 3
"""Each holds an automaton of its own: about 150 MB for 1,000 subjects."""

Sifted = tuple[list[Document], list[int]]

_sieve: Sieve


def _start_worker(sieve: Sieve) -> None:
    global _sieve
    _sieve = sieve


def _sift_in_worker(texts: list[str]) -> list[int]:
    return sorted(_sieve.sift(texts))


def sifted(batches: Iterator[list[Document]], sieve: Sieve) -> Iterator[Sifted]:
    """Each batch, in order, with the indices of the documents whose text is worth a close look."""
    # Unlike multiprocessing, loky neither forks a process that has threads nor runs the user's script again.
    import loky

    workers = min(loky.cpu_count(), MOST_WORKERS)
    for batch in islice(batches, BATCHES_ALONE if workers > 1 else None):
        yield batch, sorted(sieve.sift([document.text for document in batch]))
    if (following := next(batches, None)) is None:
        return
    pending: deque[tuple[list[Document], Future[list[int]]]] = deque()
    with loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(sieve,)) as pool:
        for batch in chain([following], batches):
            pending.append((batch, pool.submit(_sift_in_worker, [document.text for document in batch])))
            if len(pending) > 2 * workers:
                oldest, hits = pending.popleft()
                yield oldest, hits.result()
        yield from ((batch, hits.result()) for batch, hits in pending)
