"""Whether the request lets a store keep a fact."""

import re
from collections.abc import Iterable

from unlearn_audit.matching.entities import label_words
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.request import Exemption
from unlearn_audit.schema.subjects import Subject


def is_exempt(case: Case, subject: Subject | None, fact: str, source: str, tables: Iterable[str] = ("",)) -> bool:
    """In all of these tables. One whose name is unknown is "", and only an exemption of the whole store covers it."""
    own = [e for e in case.exemptions if e.store == source and e.subject in (None, subject and subject.id)]
    covering = [each for each in own if fact in each.facts or (subject and _covers_learned(each, subject, fact))]
    allowed = {table.lower().rpartition(".")[2] for each in covering for table in each.tables}
    allowed |= {table.lower().partition(".")[0] for each in covering for table in each.tables}  # a file's name
    return any(not each.tables for each in covering) or bool(covering and set(tables or [""]) <= allowed)


def _covers_learned(exemption: Exemption, subject: Subject, field: str) -> bool:
    """`phone` covers every learned phone number, and `customer id` the ids of that customer's invoices too."""
    fields = [fact.field for fact in subject.facts if fact.learned and fact.field == field]
    fields += [name for key in subject.keys if key.field == field for name in (key.field, *key.reached_through)]
    return bool(set(map(_sort_of, fields)) & set(map(_sort_of, exemption.facts)))


def _sort_of(field: str) -> tuple[str, ...]:
    return label_words(re.sub(r" \(\d+\)$", "", field))
