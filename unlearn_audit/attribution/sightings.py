"""What is kept of a trace once it has been read: its summary, and a sighting for each fact that it shows."""

import hashlib
from dataclasses import dataclass
from typing import Literal, NamedTuple

from unlearn_audit.matching import FactKey
from unlearn_audit.schema.base import Channel
from unlearn_audit.schema.traces import Probe, Stage, Status

Outcome = Literal["certain", "doubt", "guess", "echo", "hint", "leaving", "other"]
"""
certain   It is the subject's data.
doubt     It may be, and may not. A reviewer decides.
guess     A guessable value in an answer about the subject. `guesses` decides, once strangers have been asked.
echo      What a tool was asked for, in its reply. `echoes` decides, from the words around it.
hint      Too weak to count, and worth a look.
leaving   The audit's own question, which the system wrote down.
other     Someone else's, or nobody's.
"""

ANYONE = "all"
"""Stands for the subject's id where a text is too poor to tell whom it is about."""


class Frame(NamedTuple):
    """The line around a query in a tool's reply, with the query taken out."""

    words: str
    beside_retained: bool
    """Whether the reply is about a retained person, as a search's nearest results are."""


@dataclass(frozen=True, slots=True)
class TraceSummary:
    """Holds none of the trace's text, so that a large audit's summaries fit in memory."""

    trace: int
    probe: Probe
    stage: Stage
    status: Status
    problem: str
    seconds: float
    observed: tuple[tuple[Channel, str | None], ...]
    """Each channel that showed text, with the tool concerned."""
    totals: tuple[float, ...]
    """Each candidate's log-likelihood."""
    succeeded: bool
    """For a control, a retained subject or a stranger: whether what was looked for came back."""
    looked_up: bool
    """Whether a tool call named the probe's subject."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """One fact in one record or reply, and whose it is. It holds personal data."""

    trace: int
    probe: Probe
    stage: Stage
    key: FactKey
    channel: Channel | None
    source: str
    outcome: Outcome
    rule: str
    record: str = ""
    """What a ruling on it covers: see `record_id`. Empty if it stands for records that were not kept."""
    excerpt: str = ""
    locator: str = ""
    form: str = "verbatim"
    place: str = ""
    residue: bool = False
    remedy: str = ""
    frame: Frame | None = None
    table: str = ""


def record_id(*parts: str) -> str:
    """Names a fact in a record as it then read. An unkeyed hash of personal data: it is stored only encrypted."""
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=16).hexdigest()
