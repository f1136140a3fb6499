"""How a job tells whoever is watching what it is doing."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


class Progress:
    """Says nothing. The command line has one that draws bars."""

    def begin(self, step: str, total: int | None = None, unit: str = "probe") -> None:
        """A new step starts, with this many units of work if that is known."""

    def measure(self, total: int | None) -> None:
        """The step turns out to be counted in bytes: this many, if that is known yet."""

    def advance(self, done: int) -> None:
        """That many more are finished."""

    def through(self, tickets: Sequence[T], step: str) -> Iterator[T]:
        """Gives each in turn, for a step that a batch takes a ticket at a time. Other steps may begin inside it."""
        return iter(tickets)

    def note(self, text: str) -> None:
        """Something that the user should know."""
