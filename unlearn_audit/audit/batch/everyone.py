"""All tickets' subjects as one list. Nothing that is made from it may be stored, but for each ticket's own part."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice

from unlearn_audit.audit.batch.parting import parted
from unlearn_audit.evidence import trails as kept_trails
from unlearn_audit.following import follow_trails
from unlearn_audit.following.subjects import leads_of, trails_of, with_leads
from unlearn_audit.progress import Progress
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.history import LeavingsRecord
from unlearn_audit.schema.stores import StoreSearch
from unlearn_audit.schema.subjects import Subject
from unlearn_audit.schema.trail import Trail
from unlearn_audit.stores import Store
from unlearn_audit.stores.resuming import Shelf


class Everyone:
    """Subjects of several tickets, numbered through."""

    def __init__(self, by_ticket: Mapping[str, Iterable[Subject]]) -> None:
        listed = [(ticket, subject) for ticket, subjects in by_ticket.items() for subject in subjects]
        numbered = {f"s{number}": pair for number, pair in enumerate(listed, start=1)}
        self.subjects = tuple(subject.model_copy(update={"id": id_}) for id_, (_, subject) in numbered.items())
        self.ticket_of = {id_: ticket for id_, (ticket, _) in numbered.items()}
        self.shared_id = {(ticket, subject.id): id_ for id_, (ticket, subject) in numbered.items()}


def follow_together(
    drafts: Sequence[Case],
    stores: Mapping[str, Store],
    progress: Progress,
    shelf: Shelf,
    screen: Callable[[str, str], str],
) -> tuple[list[Case], dict[str, StoreSearch]]:
    """Each case with what its subjects' records add, and the last searches, which are of all subjects together."""
    everyone = Everyone({draft.ticket: draft.forget for draft in drafts})
    with ExitStack() as stack:
        for ticket in sorted(draft.ticket for draft in drafts):  # in one order, so that two batches cannot deadlock
            stack.enter_context(kept_trails.held(ticket))
        own, left_over = {}, {}
        for draft in drafts:
            own[draft.ticket], left_over[draft.ticket] = trails_of(draft.forget, kept_trails.read(draft.ticket))
        known = [trail for draft in drafts for trail in own[draft.ticket]]

        def keep(trails: Sequence[Trail]) -> None:
            for ticket, new in parted(_dealt_out(trails, drafts), screen).items():
                if new != own[ticket]:
                    kept_trails.keep(ticket, [*new, *left_over[ticket]])
                    own[ticket] = new

        followed = follow_trails(_as_one(drafts, everyone), known, stores, progress, keep, shelf)
    cases = [with_leads(draft, leads_of(draft, own[draft.ticket])) for draft in drafts]
    sought = Everyone({case.ticket: case.forget for case in cases}).subjects
    return cases, followed.searches if sought == followed.case.forget else {}


def _as_one(drafts: Sequence[Case], everyone: Everyone) -> Case:
    leavings = {
        key: dict.fromkeys(each for draft in drafts for each in getattr(draft.leavings, key))
        for key in LeavingsRecord.model_fields
    }
    exemptions = [
        exemption.model_copy(update={"subject": everyone.shared_id[draft.ticket, subject.id]})
        for draft in drafts
        for exemption in draft.exemptions
        for subject in draft.forget
        if exemption.subject == subject.id
    ]
    joined = {
        "forget": everyone.subjects,
        "rulings": tuple(ruling for draft in drafts for ruling in draft.rulings),
        "leavings": LeavingsRecord.model_validate({key: tuple(found) for key, found in leavings.items()}),
        "exemptions": (*(each for each in drafts[0].exemptions if not each.subject), *exemptions),
    }
    return drafts[0].model_copy(update={"ticket": "", **joined})


def _dealt_out(trails: Sequence[Trail], drafts: Sequence[Case]) -> dict[str, list[Trail]]:
    """`trails` has one for each subject."""
    rest = iter(trails)
    return {draft.ticket: list(islice(rest, len(draft.forget))) for draft in drafts}
