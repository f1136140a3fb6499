"""A run's learned values in clear, each with the way to it, for `show` and `review`."""

from collections.abc import Sequence
from dataclasses import dataclass

from unlearn_audit.following.leads import Leads
from unlearn_audit.following.subjects import Dressed, leads_of
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.history import Ruling
from unlearn_audit.schema.trail import Lead

_STANDINGS = {
    "sure": "",
    "unsure": "It may be someone else's, so it makes only doubts.",
    "shared": "Other people's records have it too, so it is not followed.",
    "struck": "A reviewer struck it out.",
    "dropped": "The way to it no longer holds, so it is not followed.",
}


@dataclass(frozen=True)
class LearnedValue:
    """Personal data in clear."""

    id: str
    """`v3`, or `s2.v3` where the request has several subjects."""
    subject: str
    field: str
    value: str
    way: str
    standing: str
    """In words, and empty for one that is simply sought."""
    before: str | None
    """The id of the one that led to it."""
    record: str
    """What a ruling on it covers."""


def learned_values(case: Case, later_rulings: Sequence[Ruling] = ()) -> list[LearnedValue]:
    if not case.trails:
        return []
    ruled = case.model_copy(update={"rulings": (*case.rulings, *later_rulings)})
    found = []
    for leads in leads_of(ruled, case.trails):
        prefix, fields = f"{leads.subject.id}.v" if case.forget[1:] else "v", Dressed(leads).fields
        found += [_described(lead, leads, prefix, fields[lead.number]) for lead in leads]
    return found


def leading_to(values: Sequence[LearnedValue], subject: str, field: str) -> list[LearnedValue]:
    """Those of a finding's fact, after all that led to them."""
    wanted = {each.id for each in values if (each.subject, each.field) == (subject, field)}
    before = {each.id: each.before for each in values}
    for id_ in list(wanted):
        while earlier := before[id_]:
            wanted.add(id_ := earlier)
    return [each for each in values if each.id in wanted]


def _described(lead: Lead, leads: Leads, prefix: str, field: str) -> LearnedValue:
    origin = lead.origin
    before = f"{prefix}{origin.found_by}" if isinstance(origin.found_by, int) else None
    way = f"the request's {origin.found_by}"
    if origin.store:
        where = ", ".join(filter(None, (origin.store, origin.locator)))
        way = f"“{origin.label}” in {where}, which was found by {before or way}"
    return LearnedValue(
        id=f"{prefix}{lead.number}",
        subject=leads.subject.id,
        field=field,
        value=lead.value,
        way=f"From {way}.",
        standing=_STANDINGS[leads.standing(lead)],
        before=before,
        record=leads.ruling_id(lead),
    )
