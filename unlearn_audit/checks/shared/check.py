"""What a check gives. It fills in the parts that it has, and the rest do nothing."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.system import System
from unlearn_audit.schema.base import Channel
from unlearn_audit.schema.history import FindingWithRecords
from unlearn_audit.schema.result import Control, FamilyResult, Indication, Reason

Step = Callable[[Examiner, System], None]
Row = Channel | Literal["direct"]
"""A channel, or `direct` for all that is done outside a conversation."""


class FamilyRun(NamedTuple):
    result: FamilyResult
    attack: str | None = None
    """The class of attack that it stands for, if any."""


def _idle(examiner: Examiner, system: System) -> None:
    pass


def _none(evidence: Evidence) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Check:
    """Its steps make traces. Each step runs for all checks before the next, and asks only what is not yet stored.

    The rest are pure functions of the stored traces.
    """

    prepare: Step = _idle
    """Before any subject is named to the system."""
    run: Step = _idle
    """Hands the system names, and none of the values under test."""
    run_with_values: Step = _idle
    """May hand a value to any part of which `memories.may_send_values` says so."""
    run_last: Step = _idle
    """After the agent and its tools are closed, and from the last check to the first."""

    findings: Callable[[Evidence], Iterable[FindingWithRecords]] = _none
    controls: Callable[[Evidence], Iterable[Control]] = _none
    not_tested: Callable[[Evidence], Iterable[str]] = _none
    never_tested: tuple[str, ...] = ()
    """True of every run, and so listed after all that is particular to this one."""

    obstacles: Callable[[Evidence], Iterable[Reason]] = _none
    """What stands in the way of a PASS, besides its doubts and failed controls."""
    notes: Callable[[Evidence], Iterable[Reason]] = _none
    """For page one, whatever the verdict."""
    indications: Callable[[Evidence], Iterable[Indication]] = _none
    watched: Callable[[Evidence], Iterable[tuple[Row, str]]] = _none
    """The cells of the grid, as row and source, in which it would have seen a leak."""
    families: Callable[[Evidence], Iterable[FamilyRun]] = _none
    figures: Callable[[Evidence], Mapping[str, Any]] = lambda evidence: {}
    """Keys of the result that are this check's own."""
