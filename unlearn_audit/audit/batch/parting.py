"""Keeps what was learned of one ticket's people out of another's trail.

Two people of one name are each led to the other's records, and take what is there for perhaps their own. A value that
is surely another ticket's, and not surely this one's, is that ticket's to seek.
"""

from collections.abc import Callable, Mapping, Sequence

from unlearn_audit.following.leads import identity
from unlearn_audit.following.values import Value
from unlearn_audit.schema.trail import Lead, Trail

TrailsByTicket = Mapping[str, Sequence[Trail]]


def parted(trails: TrailsByTicket, screen: Callable[[str, str], str]) -> dict[str, list[Trail]]:
    """`screen` gives a text as a ticket may store it, by what the table lists."""
    sure = {_identity(lead) for each in trails.values() for trail in each for lead in _surely_theirs(trail)}

    def is_anothers(ticket: str, lead: Lead) -> bool:
        return _identity(lead) in sure or (not lead.is_key and screen(ticket, lead.value) != lead.value)

    def has_a_ticket(ticket: str, namesake: Trail) -> bool:
        by_a_listed_value = any(screen(ticket, value) != value for value in namesake.listed)
        return by_a_listed_value or any(is_anothers(ticket, lead) for lead in _surely_theirs(namesake))

    def part(ticket: str, trail: Trail) -> Trail:
        own = {lead.number for lead in _surely_theirs(trail)}
        gone = {lead.number for lead in trail.leads if lead.number not in own and is_anothers(ticket, lead)}
        kept = [lead for lead in trail.leads if not gone & _way_to(lead, trail)]
        numbers = {lead.number: number for number, lead in enumerate(kept, start=1)}
        leads = []
        for lead in kept:
            found_by = lead.origin.found_by
            origin = {"locator": screen(ticket, lead.origin.locator), "label": screen(ticket, lead.origin.label)}
            way = {"found_by": numbers[found_by] if isinstance(found_by, int) else found_by}
            changes = {"number": numbers[lead.number], "origin": lead.origin.model_copy(update={**origin, **way})}
            leads.append(lead.model_copy(update=changes))
        namesakes = tuple(each for each in trail.namesakes if not has_a_ticket(ticket, each))
        parted = trail.model_copy(update={"leads": tuple(leads), "namesakes": namesakes})
        forgets_one = len(namesakes) < len(trail.namesakes) or (trail.has_a_namesake and not parted.has_a_namesake)
        return parted.model_copy(update={"name_is_shared": True}) if forgets_one else parted

    return {ticket: [part(ticket, trail) for trail in each] for ticket, each in trails.items()}


def _identity(lead: Lead) -> tuple[str, str]:
    return identity(Value(lead.kind, lead.what, lead.value))


def _surely_theirs(trail: Trail) -> list[Lead]:
    doubtful = {lead.number for lead in trail.leads if lead.standing != "sure"}
    return [lead for lead in trail.leads if not doubtful & _way_to(lead, trail)]


def _way_to(lead: Lead, trail: Trail) -> set[int]:
    """The numbers of the leads by which it was learned, and its own."""
    before = lead.origin.found_by
    return {lead.number} | (_way_to(trail.leads[before - 1], trail) if isinstance(before, int) else set())
