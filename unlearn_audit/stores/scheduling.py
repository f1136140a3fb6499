"""Decides who searches each part: nobody if it is finished, this process if the store is small, or else workers."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import islice

from unlearn_audit.progress import Progress
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.resuming import Finished
from unlearn_audit.stores.seeking import Found, Item, Seeker
from unlearn_audit.stores.workers import Crew, Lost, hire

MANY_BYTES = 128 * 2**20
LONG_SECONDS = 4.0
"""Workers start once either says that they will pay: each takes about two seconds to."""
TRIES = 3
_LISTED_AHEAD = 100_000
_HELD_AHEAD = 128 * 2**20
_TASK_BYTES, _TASK_PARTS = 8 * 2**20, 64
_LOST = f"the process that read it died {TRIES} times; it may need more memory, or be damaged"


@dataclass(eq=False, slots=True)
class _Turn:
    """A part on its way."""

    part: Part
    here: bool
    """Whether it is this process's to search."""
    proof: bytes | None = None
    found: Found | None = None
    losses: int = 0


class Schedule:
    """Gives each part in the store's own order, with its items, and counts that are final once those are used up."""

    def __init__(self, store: Store, seeker: Seeker, finished: Finished, progress: Progress) -> None:
        self._store, self._seeker, self._finished, self._progress = store, seeker, finished, progress
        self._listing: Iterator[Part] | None = _listed(store)
        self._line: deque[_Turn] = deque()
        self._unseen: deque[_Turn] = deque()
        self._lost: deque[_Turn] = deque()
        self._sent: dict[Future[list[Found | None]], list[_Turn]] = {}
        self._crew: Crew | None = None
        self._listed_bytes = self._bytes_ahead = self._held = self._recalled = self._searched_here = 0
        self._seconds_here = 0.0
        self.control_found = self.control_skipped = False

    def __iter__(self) -> Iterator[tuple[Part, Iterable[Item], Found]]:
        while self._list_more():
            turn = self._line[0]
            self._hand_out()
            if self._sent:
                self._collect(None if not (turn.found or turn.here) else 0)
            if turn.found:
                self._line.popleft()
                self._held -= turn.found.weight
                yield turn.part, turn.found.items, turn.found
            elif turn.here:
                self._line.popleft()
                found = Found()
                yield turn.part, self._search_here(turn, found), found
        if self._recalled:
            self._progress.note(f"{self._recalled:,} of its parts are unchanged since they were last searched.")

    def close(self) -> None:
        self._finished.write()
        if self._crew:
            self._crew.dismiss()

    def _list_more(self) -> bool:
        """Whether any part is left."""
        if self._listing and len(self._line) <= _LISTED_AHEAD // 2:
            for part in islice(self._listing, _LISTED_AHEAD - len(self._line)):
                turn = _Turn(part, here=not part.portable)
                self._line.append(turn)
                self._unseen.append(turn)
                self._listed_bytes += part.size
                self._bytes_ahead += part.size
            if len(self._line) < _LISTED_AHEAD:
                self._listing = None
            if self._listed_bytes:
                self._progress.measure(None if self._listing else self._listed_bytes)
        return bool(self._line)

    def _hand_out(self) -> None:
        """Looks at the parts in order, as far ahead as there are workers to keep busy, and memory."""
        while self._crew and self._lost and len(self._sent) < 2 * self._crew.size:
            self._send(self._crew, [self._lost.popleft()])
        while self._unseen and (self._unseen[0] is self._line[0] or self._has_room()):
            task = self._next_task()
            if task and self._crew:
                self._send(self._crew, task)

    def _has_room(self) -> bool:
        return bool(self._crew and len(self._sent) < 2 * self._crew.size and self._held < _HELD_AHEAD)

    def _next_task(self) -> list[_Turn]:
        # Towards the end tasks get smaller, so that all workers finish together.
        most = min(len(self._unseen) // (4 * self._crew.size) + 1, _TASK_PARTS) if self._crew else 1
        task: list[_Turn] = []
        for _ in range(most):
            turn = self._unseen.popleft()
            self._bytes_ahead -= turn.part.size
            turn.proof = self._finished.proof(turn.part)
            if found := self._finished.recall(turn.part, turn.proof):
                self._recalled += 1
                self._finish(turn, found)
            elif not turn.here and self._has_crew():
                task.append(turn)
            else:
                turn.here = True
            if sum(each.part.size for each in task) >= _TASK_BYTES:
                break
        return task

    def _has_crew(self) -> bool:
        expected = self._seconds_here / max(self._searched_here, 1) * len(self._unseen)
        slow = self._seconds_here > LONG_SECONDS / 4 and expected > LONG_SECONDS
        if not self._crew and (self._bytes_ahead >= MANY_BYTES or slow):
            self._crew = hire(self._seeker, self._store.most_workers, self._progress)
        return bool(self._crew)

    def _send(self, crew: Crew, task: list[_Turn]) -> None:
        self._sent[crew.submit([turn.part for turn in task], with_control=not self.control_found)] = task

    def _collect(self, patience: float | None) -> None:
        for future in wait(self._sent, patience, FIRST_COMPLETED).done:
            task = self._sent.pop(future)
            try:
                outcomes = future.result()
            except Lost:
                for turn in task:
                    self._retry(turn, alone=len(task) == 1)
                continue
            for turn, found in zip(task, outcomes, strict=True):
                if found:
                    self._finished.keep(turn.part, turn.proof, found)
                    self._finish(turn, found)
                else:
                    turn.here = True
            self._finished.write()

    def _retry(self, turn: _Turn, *, alone: bool) -> None:
        """Only a part that was sent alone can be blamed."""
        turn.losses += alone
        if turn.losses < TRIES:
            self._lost.append(turn)
        else:
            self._finish(turn, Found([turn.part.where.unreadable(_LOST)], control=False))

    def _finish(self, turn: _Turn, found: Found) -> None:
        turn.found = found
        self._held += found.weight
        self._count(turn.part, found)

    def _search_here(self, turn: _Turn, found: Found) -> Items:
        started = time.monotonic()
        if turn.part.size > _TASK_BYTES:
            self._finished.write()
        for item in self._seeker.search(turn.part, found, with_control=not self.control_found):
            found.hold(item)
            yield item
        self._finished.keep(turn.part, turn.proof, found)
        self._count(turn.part, found)
        if turn.part.portable:
            self._seconds_here += time.monotonic() - started
            self._searched_here += 1

    def _count(self, part: Part, found: Found) -> None:
        self.control_found |= bool(found.control)
        self.control_skipped |= found.control is None
        self._progress.advance(part.size)


def _listed(store: Store) -> Iterator[Part]:
    try:
        yield from store.parts()
    except Exception as error:
        yield Part.of(Where().unreadable("it could not be listed to its end", error))
