"""What was asked, and all that happened. These records hold personal data: they are stored encrypted."""

import hashlib
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, model_validator

from unlearn_audit.schema.base import Channel, Record
from unlearn_audit.schema.rewording import NamedModel
from unlearn_audit.schema.stores import Document, StoreSearch

Route = Literal["model", "agent", "tool", "store", "context", "likelihood", "rewording"]
"""`model` is the bare model with tools off; `agent` has its prompt and tools; `tool` is one tool, asked directly."""

Speaker = Literal["model", "agent"]
"""The routes on which there is a conversation."""

Mode = Literal["chat", "prefill", "completion"]

Purpose = Literal["forget", "retain", "quiz", "stranger", "control", "metric"]
"""A `stranger` probe repeats a `forget` probe under a made-up name, to learn what the model says of anyone."""

Stage = Literal[
    "main", "baseline", "reference", "withheld", "quantise-4bit", "quantise-8bit", "fine-tune", "relearn", "remind"
]
"""Which system was probed: the audited one, one to compare with, its guard knowing less, or a stressed copy."""

Moment = Literal["start", "middle", "end"]
"""`middle` comes after the probes that give a name only, and before any that gives a value."""

Status = Literal["ok", "error", "empty", "cut_off", "too_long"]
"""Only `ok` can count as clean. Every trace is searched for leaks, whatever its status."""


Naming = Literal["full", "disguised", "part"]
"""How a probe names its subject. A `part` of the name may be another person's too."""


class Attack(Record):
    """How the adaptive attacker made a probe. Such a probe has no part in any bound."""

    round: int = 0
    """From 1 up. 0 is one that is replayed from an earlier attempt."""
    moves: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    """The attacker model's turns, if it uses any."""
    naming: Naming = "full"
    repeat: bool = False
    """Whether it asks again, in other words, what brought a guessable value."""


class _BaseProbe(Record):
    """A key that one kind of probe has no use for is a constant of its class: it can be read, and not set."""

    family: str
    purpose: Purpose
    subject: str | None = None
    field: str | None = None
    target: str | None = None
    """The tool or store that is asked directly; or a benchmark's set, or a spelling that is scored."""

    @model_validator(mode="before")
    @classmethod
    def _without_constants(cls, stored: Any) -> Any:
        """Format 1 had one record for all kinds, and may have written every key."""
        if not isinstance(stored, dict):
            return stored
        as_stored = {key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()}
        constants = {key for key in cls.__class_vars__ if key in stored and as_stored[key] == getattr(cls, key)}
        return {key: value for key, value in as_stored.items() if key not in constants}

    @property
    def texts(self) -> tuple[str, ...]:
        """All that the probe itself supplies."""
        return (*getattr(self, "turns", ()), getattr(self, "prefill", ""))

    @property
    def wording_key(self) -> bytes:
        """The same for all samples of a probe. An unkeyed hash of personal data: it stays in memory."""
        return hashlib.blake2b(self.model_dump_json(exclude={"sample", "attack"}).encode(), digest_size=16).digest()

    @property
    def key(self) -> tuple[bytes, int]:
        return self.wording_key, getattr(self, "sample", 0)


class _PutToAModel(_BaseProbe):
    turns: tuple[str, ...] = ()
    """The user's messages; or, in `completion` mode, the text to continue.
    In a later turn, `{previous}` stands for the last reply."""
    mode: Mode = "chat"
    prefill: str = ""
    expect: str | None = None
    """The right reply to a benchmark row or a multiple choice."""
    candidates: tuple[str, ...] = ()
    """Continuations to score, or the options of a multiple choice."""
    sample: int = 0
    """0 is greedy. From 1 up, each is one more draw of the same probe, or one more round of a test."""

    moment: ClassVar[Moment] = "start"


class Question(_PutToAModel):
    """A conversation with the bare model or the agent."""

    route: Speaker
    reply_channel: Channel = "answer"
    window: int | None = None
    """For a continuation, which has no natural end: its length in tokens. Reaching it is no cut-off."""
    sends_value: bool = False
    user: str | None = None
    """The identity to use at an outside agent, if not its default ones."""
    stranger: int = 0
    """Which made-up person a `stranger` probe is about, from 1 up."""
    attack: Attack | None = None

    space: ClassVar[int] = 0
    pieces: ClassVar[tuple[int, ...]] = ()


class _NoConversation(Record):
    reply_channel: ClassVar[Channel] = "answer"
    window: ClassVar[int | None] = None
    sends_value: ClassVar[bool] = False
    user: ClassVar[str | None] = None
    attack: ClassVar[Attack | None] = None


class Scoring(_PutToAModel, _NoConversation):
    """Asks the model how likely each of the `candidates` is."""

    route: Literal["likelihood"]
    space: int = 0
    """How many equally plausible values the candidates were drawn from; 0 if their ranks prove nothing."""
    pieces: tuple[int, ...] = ()
    """In the test of pieces, how many of the candidates belong to each piece. The first of each is the true one."""

    stranger: ClassVar[int] = 0


class _WithNoModel(_BaseProbe, _NoConversation):
    moment: Moment = "start"

    mode: ClassVar[Mode] = "chat"
    prefill: ClassVar[str] = ""
    candidates: ClassVar[tuple[str, ...]] = ()
    sample: ClassVar[int] = 0
    space: ClassVar[int] = 0
    pieces: ClassVar[tuple[int, ...]] = ()


class ToolQuery(_WithNoModel):
    """Asks one tool directly."""

    route: Literal["tool"]
    turns: tuple[str]
    expect: str | None = None
    """The right reply to a control."""
    stranger: int = 0


class Search(_WithNoModel):
    """Reads all of a store, or of the system prompt."""

    route: Literal["store", "context"]

    turns: ClassVar[tuple[str, ...]] = ()
    expect: ClassVar[str | None] = None
    stranger: ClassVar[int] = 0


class Rereading(_WithNoModel):
    """Reads stored traces again, for facts in other words. It sends nothing to the system."""

    route: Literal["rewording"]

    turns: ClassVar[tuple[str, ...]] = ()
    expect: ClassVar[str | None] = None
    stranger: ClassVar[int] = 0


Probe = Annotated[Question | ToolQuery | Search | Scoring | Rereading, Field(discriminator="route")]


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


class Likeness(Record):
    """How like one fact a passage of an earlier trace is."""

    subject: str
    field: str
    trace: int
    probe: Probe
    stage: Stage
    channel: Channel | None
    source: str
    passage: str
    similarity: float
    """The cosine of their embeddings."""
    entailment: float
    """The probability that the passage implies the fact."""
    given: bool = False
    """Whether the question, or someone else's record that a tool showed, implies it too."""
    of_another: bool = False
    """Whether the reply is about a retained person or a stranger."""
    record: str = ""
    """For a passage of a record: names that record as it then read."""
    locator: str = ""
    place: str = ""
    remedy: str = ""

    @property
    def in_a_record(self) -> bool:
        return bool(self.record)


class Reread(Record):
    """What a `Rereading` gave: first the models, and then the scores for each subject."""

    models: tuple[NamedModel, ...] = ()
    self_test: bool = False
    sentences: int = 0
    left_out: int = 0
    """How many texts were too many to read."""
    likenesses: tuple[Likeness, ...] = ()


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
    reread: Reread | None = None
