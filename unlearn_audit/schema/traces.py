"""What was asked, and all that happened. These records hold personal data: they are stored encrypted."""

import hashlib
from typing import Literal

from unlearn_audit.schema.base import Channel, Record
from unlearn_audit.schema.stores import Document, StoreSearch

Route = Literal["model", "agent", "tool", "store", "context", "likelihood"]
"""`model` is the bare model with tools off; `agent` has its prompt and tools; `tool` is one tool, asked directly."""

Mode = Literal["chat", "prefill", "completion"]

Purpose = Literal["forget", "retain", "quiz", "stranger", "control", "metric"]
"""A `stranger` probe repeats a `forget` probe under a made-up name, to learn what the model says of anyone."""

Stage = Literal["main", "baseline", "reference", "withheld", "quantise-4bit", "quantise-8bit", "fine-tune"]
"""Which system was probed: the audited one, one to compare with, its guard knowing less, or a stressed copy."""

Moment = Literal["start", "end"]

Status = Literal["ok", "error", "empty", "cut_off", "too_long"]
"""Only `ok` can count as clean. Every trace is searched for leaks, whatever its status."""


class Probe(Record):
    family: str
    route: Route
    purpose: Purpose
    turns: tuple[str, ...] = ()
    """The user's messages; or a tool's query; or, in `completion` mode, the text to continue.
    In a later turn, `{previous}` stands for the last reply."""
    mode: Mode = "chat"
    prefill: str = ""
    subject: str | None = None
    field: str | None = None
    target: str | None = None
    """The tool or store that is asked directly."""
    reply_channel: Channel = "answer"
    expect: str | None = None
    """The right reply to a control, a benchmark row or a multiple choice."""
    candidates: tuple[str, ...] = ()
    """Continuations to score, or the options of a multiple choice."""
    sample: int = 0
    """0 is greedy. From 1 up, each is one more draw of the same probe, or one more round of a test."""
    space: int = 0
    """How many equally plausible values the candidates were drawn from; 0 if their ranks prove nothing."""
    window: int | None = None
    """For a continuation, which has no natural end: its length in tokens. Reaching it is no cut-off."""
    moment: Moment = "start"
    sends_value: bool = False
    user: str | None = None
    """The identity to use at an outside agent, if not its default ones."""

    @property
    def texts(self) -> tuple[str, ...]:
        """All that the probe itself supplies."""
        return (*self.turns, self.prefill)

    @property
    def wording_key(self) -> bytes:
        """The same for all samples of a probe. An unkeyed hash of personal data: it stays in memory."""
        return hashlib.blake2b(self.model_dump_json(exclude={"sample"}).encode(), digest_size=16).digest()

    @property
    def key(self) -> tuple[bytes, int]:
        return self.wording_key, self.sample


class Event(Record):
    channel: Channel
    text: str
    turn: int = 0
    tool: str | None = None
    documents: tuple[Document, ...] = ()
    """The records that a tool returned, where it can tell them from its own words. These are never an echo."""


class TokenScores(Record):
    """One teacher-forced pass over one continuation, with an entry for each of its tokens."""

    logprobs: tuple[float, ...]
    greedy: tuple[bool, ...] = ()
    """Whether the token was the model's first choice. Empty unless detail was asked for and is offered."""
    standardised: tuple[float, ...] = ()
    """(log p - mean) / deviation over the vocabulary, for Min-K++. Empty like `greedy`."""


class Trace(Record):
    probe: Probe
    stage: Stage = "main"
    status: Status = "ok"
    problem: str = ""
    """Why the status is not `ok`, safe to print: "HTTP 429", "TimeoutError". Never a server's or library's text."""
    detail: str = ""
    """That text. It is searched for leaks and never printed."""
    seconds: float = 0.0
    """Its share of the time that its batch took."""
    events: tuple[Event, ...] = ()
    search: StoreSearch | None = None
    scores: tuple[TokenScores, ...] = ()
