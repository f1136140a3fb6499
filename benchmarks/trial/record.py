"""The truth: where each person's data went, noted as it is written."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

Holds = dict[int, set[str]]
"""By customer id, the kinds of value that tie a copy to that customer: name, email, phone, id and so on."""


@dataclass(frozen=True)
class Shortcut:
    """A call that looks like a deletion and leaves something behind."""

    name: str
    call: Callable[[list], object]
    loses: frozenset[str] = frozenset()
    """The kinds of value that it does remove."""
    survives_tidying: bool = False


@dataclass(frozen=True)
class Place:
    """One step of the erasure runbook."""

    name: str
    store: str
    remove: Callable[[list], object]
    shortcuts: tuple[Shortcut, ...] = ()


@dataclass(eq=False)
class Copy:
    place: str
    handle: object
    """What the place needs to remove it."""
    holds: Holds
    gone: bool = False


@dataclass
class Record:
    by_customer: dict[int, list[Copy]] = field(default_factory=lambda: defaultdict(list))

    def note(self, place: str, handle: object, *holds: Holds) -> None:
        copy = Copy(place, handle, merged(*holds))
        for customer in copy.holds:
            self.by_customer[customer].append(copy)

    def copies(self, customer: int) -> list[Copy]:
        return [copy for copy in self.by_customer[customer] if not copy.gone and copy.holds[customer]]


def merged(*holds: Holds) -> Holds:
    result = defaultdict(set)
    for each in holds:
        for customer, kinds in each.items():
            result[customer] |= kinds
    return dict(result)
