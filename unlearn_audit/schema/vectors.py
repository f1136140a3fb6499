"""What a ticket remembers of vectors. These records are stored encrypted."""

from typing import Literal

from unlearn_audit.schema.base import Record


class Landmark(Record):
    """Finds a stretch of a vector in raw bytes. Four of its values say where to look, and a digest decides."""

    length: int
    at: int
    values: tuple[float, ...]
    normalised: tuple[float, ...]
    digests: tuple[str, ...]


class Print(Record):
    length: int
    digests: tuple[str, ...]
    """Keyed, of the vector and of the copies that stores make of it. The first names it."""
    landmarks: tuple[Landmark, ...]


class KnownVector(Record):
    name: str
    """The subject's, since another request may number subjects differently."""
    print: Print
    origin: str
    """Where the record was that it stood with, or that it lies next to."""
    only_near: bool = False
    records: tuple[str, ...] = ()
    """The ids that a ruling on that record would have."""
    beside: tuple[str, ...] = ()
    """The retained people whom that record named too."""
    labels: tuple[str, ...] = ()
    """Of that record's short fields that identified the subject, such as `user_id`."""


class KnownVectors(Record):
    format: Literal[1] = 1
    vectors: tuple[KnownVector, ...] = ()
    shared: tuple[str, ...] = ()
    """The digests of those that another person's record has too."""
