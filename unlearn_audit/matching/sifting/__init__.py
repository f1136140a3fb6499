"""Picks, from many texts, the few that are worth a close look. It may pick too many, and never too few.

`plain` does it with the matcher's own steps. `compiled` is several times faster but takes a second or two to load, so
it takes over only once there is enough text.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from unlearn_audit import installation
from unlearn_audit.matching.needles import Needle
from unlearn_audit.matching.sifting.batch import Batch
from unlearn_audit.matching.sifting.plain import PlainSieve

if TYPE_CHECKING:
    from unlearn_audit.matching.sifting.compiled import CompiledSieve

__all__ = ["Batch", "Sieve"]

ENOUGH_TO_COMPILE = 24 * 2**20
_CAN_COMPILE = installation.has("numba")
"""The slim distribution leaves it out, and finds the same more slowly."""


class Sieve:
    def __init__(self, needles: Iterable[Needle]) -> None:
        self.needles = list(needles)
        self._met = 0

    def __reduce__(self) -> tuple[type["Sieve"], tuple[list[Needle]]]:
        return Sieve, (self.needles,)

    @cached_property
    def _plain(self) -> PlainSieve:
        return PlainSieve({key for needle in self.needles for key in needle.keys})

    @cached_property
    def _compiled(self) -> "CompiledSieve":
        from unlearn_audit.matching.sifting.compiled import CompiledSieve

        return CompiledSieve(self.needles)

    def expect(self, characters: int) -> bool:
        """Notes that as much work as this is coming. Whether there has been enough for the compiled sieve."""
        self._met += characters
        return self._met >= ENOUGH_TO_COMPILE and _CAN_COMPILE

    def sift(self, texts: Sequence[str]) -> set[int]:
        if not self.needles or not texts:
            return set()
        return (self._compiled if self.expect(sum(map(len, texts))) else self._plain).sift(texts)

    def sift_records(self, batch: Batch, field_marks: str = "") -> set[int]:
        """Also picks a text with no letter or digit, and one in which the halves of a name stand apart.

        With `field_marks`, halves count only as values: after a colon or `=`, or in a line that has any other mark.
        """
        return self._compiled.sift_records(batch, field_marks) if len(batch) else set()
