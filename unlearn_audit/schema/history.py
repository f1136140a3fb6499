"""What one run hands on to the next under the same ticket. These records hold personal data, and are encrypted."""

from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from unlearn_audit.schema.base import Record
from unlearn_audit.schema.request import Exemption, Remedy
from unlearn_audit.schema.result import Finding
from unlearn_audit.schema.subjects import Fact
from unlearn_audit.schema.traces import Probe


class Ruling(Record):
    """A reviewer's word on one fact in one record, as it then read."""

    record: str
    is_the_subjects: bool
    reviewer: str
    reason: str
    time: datetime | None = None


class OverrideScope(Record):
    """What one of a request's `overrides` covers. With neither key, all that this run finds."""

    records: tuple[str, ...] | None = None
    places: tuple[str, ...] | None = None
    """Format 1 kept only these of what was ruled on."""


class SeenRecord(Record):
    id: str
    locator: str = ""
    excerpt: str = ""
    """Kept for a doubt, so that a reviewer can rule on it though the run's folder is gone."""


class FindingWithRecords(Finding):
    """A finding with what a ruling on it would cover. It is never part of a result."""

    records: tuple[SeenRecord, ...] = ()
    """An id of "" stands for records that were too many to keep."""
    tables: tuple[str, ...] = ()
    """Those that the records are in, for an exemption that names some."""

    def for_the_result(self) -> Finding:
        return Finding(**{key: getattr(self, key) for key in Finding.model_fields})


class SaidAround(NamedTuple):
    """The letters on each side of a name or a value, in something that the audit sent or got back."""

    before: str
    after: str
    is_name: bool
    store: str | None = None
    """A reply is looked for only in a store that the system was seen to write to."""
    doubtful: bool = False


class Layout(NamedTuple):
    """The words of a line that the audit's questions left in a store."""

    store: str
    words: str
    doubtful: bool = False


class LeavingsRecord(Record):
    wordings: tuple[SaidAround, ...] = ()
    layouts: tuple[Layout, ...] = ()
    reply_starts: tuple[str, ...] = ()
    filed: tuple[str, ...] = ()
    """The ids of the records that were written under a subject's `user_id` while the audit spoke as them."""


class PastRun(Record):
    """What one attempt or scan saw itself, and the state of the system when it did."""

    format: Literal[1, 2] = 2
    attempt: int
    """0 for a scan."""
    written: datetime | None = None
    sources: tuple[str, ...] = ()
    """Those that it looked at to the end."""
    names: dict[str, str]
    """By subject id, which another request may number differently."""
    values: dict[str, str]
    """The value that each finding recovered, by finding id."""
    findings: tuple[FindingWithRecords, ...]
    overrides: dict[str, tuple[str, ...]] = Field(default={})
    """The records that each of the request's `overrides` was tied to, by a digest of the entry."""
    leavings: LeavingsRecord = LeavingsRecord()
    probes: tuple[Probe, ...]
    model_digest: str | None
    tensors_digest: str | None = None
    """Only where something was found in the weights."""
    agent_hmac: str
    remedies: tuple[Remedy, ...]
    unguessable: tuple[Fact, ...] | None = None
    """The subjects' values that point to nobody else, for `purge --watch-until`. None until the run has finished."""
    exemptions: tuple[Exemption, ...] = ()
