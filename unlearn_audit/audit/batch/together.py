"""What `certify` and `scan` both do for a group of tickets: follow all at once, and set each up to share searches."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import cache
from typing import Any

from unlearn_audit.audit.batch.everyone import follow_together
from unlearn_audit.audit.batch.pooling import Pool
from unlearn_audit.audit.batch.screening import Crowd, Screen
from unlearn_audit.audit.batch.sharing import SharedSystem
from unlearn_audit.audit.history import with_rulings
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.system import System
from unlearn_audit.evidence import keys, trails
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.following import with_trails
from unlearn_audit.inputs.batches import TicketBatch
from unlearn_audit.inputs.hash_keys import with_keyed_hashes
from unlearn_audit.progress import Progress
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.request import Job
from unlearn_audit.schema.stores import StoreSearch
from unlearn_audit.schema.subjects import Subject
from unlearn_audit.stores.resuming import MemoryShelf


class Together:
    def __init__(self, batch: TicketBatch, system: System, progress: Progress) -> None:
        self._batch, self._system, self._progress = batch, system, progress
        self._shelf = MemoryShelf()
        self._followed: set[str] = set()
        self._searches: dict[str, StoreSearch] = {}

    def follow(self, drafts: Sequence[Case]) -> list[Case]:
        if not drafts:
            return []
        crowd = Crowd(self._batch.people, ())

        @cache
        def screened(ticket: str, text: str) -> str:
            return Screen(crowd, ticket).text(text)

        ruled = list(map(with_rulings, drafts))
        cases, self._searches = follow_together(ruled, self._system.to_follow, self._progress, self._shelf, screened)
        self._followed = {case.ticket for case in cases}
        return cases

    def set_up(
        self, opened: Sequence[tuple[Job, TraceDatabase]], remembering: Callable[[Job], Callable[..., None]]
    ) -> list[tuple[Job, Examiner, System]]:
        """A ticket's own steps are not shown: sixty tickets would print a thousand lines."""
        if not opened:
            return []
        cases = {job.ticket: database.case for job, database in opened}
        any_case = next(iter(cases.values()))
        people = {
            ticket: cases[ticket].forget if ticket in cases else _as_known(ticket, listed, any_case)
            for ticket, listed in self._batch.people.items()
        }
        crowd = Crowd(people, any_case.retain)
        pool = Pool(self._shelf, self._searches if self._followed == cases.keys() else {}, self._progress)
        parts: dict[str, Any] = {part.name: getattr(self._system, part.name) for part in fields(System)}
        shared = SharedSystem(**parts, pool=pool)
        ready: list[tuple[Job, Examiner, System]] = []
        for job, database in opened:
            screen = Screen(crowd, job.ticket)
            examiner = Examiner(database, Progress(), remembering(job), screen)
            pool.join(examiner.evidence, screen)
            ready.append((job, examiner, replace(shared, job=job)))
        return ready


def _as_known(ticket: str, listed: tuple[Subject, ...], like: Case) -> tuple[Subject, ...]:
    """The people of a ticket that is not under way, with what its earlier runs have learned."""
    kept = [] if keys.is_purged(ticket) else trails.read(ticket)
    case = like.model_copy(update={"forget": with_keyed_hashes(listed, like.hash_keys), "rulings": ()})
    return with_trails(case, kept).forget
