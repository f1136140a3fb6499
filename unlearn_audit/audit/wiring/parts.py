"""What trying one part showed, in words that hold no personal data."""

from typing import Literal

from unlearn_audit.attribution.people import People
from unlearn_audit.certificate.wording import listing
from unlearn_audit.schema.base import Record
from unlearn_audit.schema.subjects import NAME

PartOutcome = Literal["ok", "check", "broken"]
"""`broken` would stand in the way of a PASS. One question cannot settle a `check`."""


class TriedPart(Record):
    part: str
    outcome: PartOutcome
    seen: tuple[str, ...]
    fix: str | None = None


def known_in(text: str, people: People, subject: str | None) -> str:
    """Such as "r1's email and phone". The name is left out, since the question gave it."""
    fields = [match.field for match in people.retained.find(text) if match.subject == subject and match.field != NAME]
    return f"{subject}'s {listing(fields, 4)}" if fields else ""
