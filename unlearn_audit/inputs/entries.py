"""A subject as it was read, with the places that errors point to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from unlearn_audit.inputs.documents import Node
from unlearn_audit.inputs.tables import numbered
from unlearn_audit.schema.subjects import Fact, Subject


@dataclass(frozen=True, repr=False)
class ListedSubject:
    subject: Subject
    """Its id is given once all files are read."""
    where: Node
    places: tuple[Node, ...]
    """One for each fact."""
    published_id: str | None = None
    """Set for a benchmark's subjects, whose rows are taken as they are. It tells namesakes apart."""


def entry(
    where: Node, facts: Iterable[tuple[Fact, Node]], published_id: str | None = None, **subject: Any
) -> ListedSubject:
    """Drops a value that is given twice, and numbers the fields that have several."""
    places: dict[Fact, Node] = {}
    for fact, node in facts:
        places.setdefault(fact, node)
    if not places:
        fix = "Give at least one, such as an email address: with nothing to look for, an audit would prove nothing."
        raise where.error("This subject has no facts.", fix)
    fields = numbered(fact.field for fact in places)
    unique = tuple(fact.model_copy(update={"field": field}) for fact, field in zip(places, fields, strict=True))
    return ListedSubject(Subject(id="", facts=unique, **subject), where, tuple(places.values()), published_id)
