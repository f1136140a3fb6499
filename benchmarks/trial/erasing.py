"""Who asks to be erased, and what the team then does: all of the runbook, all but a step, or a shortcut in one."""

from collections import Counter
from dataclasses import dataclass

from benchmarks.trial.company import Company
from benchmarks.trial.people import Customer
from benchmarks.trial.record import Copy, Place, Shortcut
from benchmarks.trial.systems.database import STYLES

# Under the other styles, foreign keys would take that step for the team.
STYLES_THAT_LEAVE = {
    "addresses": ["account blanked"],
    "payments": ["orders kept, unlinked", "account blanked"],
    "shipments": ["orders kept, unlinked", "account blanked"],
}


@dataclass(frozen=True)
class Erasure:
    ticket: str
    customer: Customer
    style: str
    place: str | None = None
    """Where it goes wrong."""
    shortcut: Shortcut | None = None

    @property
    def fault(self) -> str:
        if not self.place:
            return "none"
        return f"{self.place}: {self.shortcut.name if self.shortcut else 'missed'}"


def plan(company: Company, count: int) -> list[Erasure]:
    """Every second one is complete. The others get the fault that has been drawn least, of those that they can have."""
    rng, drawn, erasures = company.rng, Counter(), []
    for number, customer in enumerate(rng.sample(company.people.everyone, count)):
        place = shortcut = None
        if number % 2:
            held = dict.fromkeys(copy.place for copy in company.record.copies(customer.id))
            faults = [(name, each) for name in held for each in (None, *company.places[name].shortcuts)]
            faults.remove(("account", None))  # Nobody forgets that one.
            rng.shuffle(faults)
            place, shortcut = min(faults, key=lambda fault: drawn[fault])
            drawn[place, shortcut] += 1
        style = rng.choice(STYLES_THAT_LEAVE.get(place, list(STYLES)))
        erasures.append(Erasure(f"PRIV-{number + 101}", customer, style, place, shortcut))
    return erasures


def carry_out(company: Company, erasures: list[Erasure]) -> None:
    """Shortcuts that the monthly vacuuming would make good are taken after it."""
    company.database.styles = {erasure.customer.id: erasure.style for erasure in erasures}
    for place in company.places.values():
        _remove(place, _copies(company, place, [erasure for erasure in erasures if erasure.place != place.name]))
        _take_shortcuts(company, place, erasures, before_tidying=True)
    for system in company.systems:
        system.tidy()
    for place in company.places.values():
        _take_shortcuts(company, place, erasures, before_tidying=False)


def _remove(place: Place, copies: list[Copy]) -> None:
    if copies:
        place.remove(_handles(copies))
    for copy in copies:
        copy.gone = True


def _take_shortcuts(company: Company, place: Place, erasures: list[Erasure], *, before_tidying: bool) -> None:
    for shortcut in place.shortcuts:
        copies = _copies(company, place, [erasure for erasure in erasures if erasure.shortcut is shortcut])
        if copies and shortcut.survives_tidying == before_tidying:
            shortcut.call(_handles(copies))
            for copy in copies:
                copy.holds = {customer: kinds - shortcut.loses for customer, kinds in copy.holds.items()}


def _copies(company: Company, place: Place, erasures: list[Erasure]) -> list[Copy]:
    return [copy for each in erasures for copy in company.record.copies(each.customer.id) if copy.place == place.name]


def _handles(copies: list[Copy]) -> list:
    return list(dict.fromkeys(copy.handle for copy in copies))
