"""Other accounts that bear the subject's name, and whether they are shown to be other people's.

Another email proves nothing, since one person may have two accounts. So each is followed like a subject, and what
its records say is compared with what the subject's own say.
"""

from collections.abc import Collection, Iterator
from itertools import product

from unlearn_audit.following.leads import Leads, identity
from unlearn_audit.following.values import Value
from unlearn_audit.schema.subjects import NAME, Fact, Subject
from unlearn_audit.schema.trail import Lead, Trail

_TELLING = ("email", "phone", "address", "identifier", "person's id")
_IN_PLACE_OF_A_BIRTH_DATE = {"phone", "address"}


def leads_of_namesake(trail: Trail, id_: str) -> Leads:
    facts = tuple(Fact(field="email", kind="email", value=email) for email in trail.listed)
    return Leads(Subject(id=id_, name=trail.name, facts=facts), trail, {}, ())


def other_people(leads: Leads) -> Iterator[Leads]:
    """Those of the subject's namesakes who cannot be the subject."""
    namesakes = (leads_of_namesake(trail, f"n{number}") for number, trail in enumerate(leads.namesakes, 1))
    return (each for each in namesakes if _is_another_person(leads, each))


def drop_what_is_theirs(leads: Leads) -> None:
    """Until it was known whose they were, the name alone led to their records."""
    for other in other_people(leads):
        theirs = {*_identities(other, own_leads(other)), *_identities(other, _shared(other))}
        for lead in leads:
            by_name_alone = lead.origin.found_by == NAME and not leads.is_confirmed(lead.origin)
            if by_name_alone and identity(_value(lead)) in theirs:
                leads.change(lead, standing="dropped")


def homes_shared_with_others(leads: Leads, other: Leads) -> list[str]:
    """A namesake's household has their address too. It still tells them from the subject, who never had it."""
    ours = _identities(leads, [lead for lead in leads if _is_by_more_than_the_name(leads, lead)])
    return [lead.value for lead in _shared(other) if lead.kind == "address" and identity(_value(lead)) not in ours]


def own_leads(leads: Leads) -> list[Lead]:
    return [lead for lead in leads if is_surely_own(leads, lead)]


def is_surely_own(leads: Leads, lead: Lead) -> bool:
    return leads.standing(lead) == "sure" and _is_by_more_than_the_name(leads, lead)


def _is_another_person(leads: Leads, other: Leads) -> bool:
    ours, theirs = own_leads(leads), own_leads(other)
    sure = [lead for lead in leads if leads.standing(lead) == "sure"]
    if _identities(leads, sure if leads.has_rulings else ours) & _identities(other, theirs):
        return False
    if leads.born and other.born:
        return all(_are_far_apart(*pair) for pair in product(leads.born, other.born))
    homes = [_identities(each, [lead for lead in _shared(each) if lead.kind == "address"]) for each in (leads, other)]
    live_together = any(kind == "address" for kind, _ in homes[0] & homes[1])
    return not live_together and all(
        {lead.kind for lead in each} >= _IN_PLACE_OF_A_BIRTH_DATE for each in (ours, theirs)
    )


def _are_far_apart(one: str, other: str) -> bool:
    """More than a slip of the finger, or the day and month swapped."""
    parts, others = one.split("-"), other.split("-")
    return sum(a != b for a, b in zip(parts, others, strict=True)) > 1 and sorted(parts) != sorted(others)


def _shared(leads: Leads) -> list[Lead]:
    return [lead for lead in leads if lead.standing == "shared" and _is_by_more_than_the_name(leads, lead)]


def _is_by_more_than_the_name(leads: Leads, lead: Lead) -> bool:
    return leads.way_to(lead)[0].origin.found_by != NAME


def _identities(leads: Leads, chosen: Collection[Lead]) -> set[tuple[str, str]]:
    """With those of the listed values."""
    listed = (Value(fact.kind, fact.field, fact.value) for fact in leads.subject.facts if fact.kind in _TELLING)  # type: ignore[arg-type]
    learned = (_value(lead) for lead in chosen if lead.kind != "name")
    return set(map(identity, (*listed, *learned)))


def _value(lead: Lead) -> Value:
    return Value(lead.kind, lead.what, lead.value)
