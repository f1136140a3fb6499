"""People and what is known of them. These records hold personal data: never print or log one."""

from typing import Literal, NamedTuple

from unlearn_audit.schema.base import Record

FactKind = Literal["email", "phone", "date", "address", "number", "identifier", "text", "qa", "passage"]

NAME = "name"
"""Stands for a subject's full name or an alias wherever a fact's field is expected."""

QUIZ = "quiz"
"""The id of the general-knowledge quiz, which is asked like a subject."""


class KeyedHash(NamedTuple):
    variable: str
    """The environment variable that held the key."""
    form: str
    digest: str


class Fact(Record):
    field: str
    """Unique within its subject. It is printed, so it holds no personal data."""
    kind: FactKind
    value: str
    """A date is YYYY-MM-DD. For `qa` this is the answer; for `passage`, the text."""
    question: str | None = None
    """For `qa`. A cloze question has `___` where the answer goes."""
    paraphrase: str | None = None
    """The answer in other words, for the truth ratio."""
    wrong_answers: tuple[str, ...] = ()
    keyed: tuple[KeyedHash, ...] = ()
    """For an email or a phone: its hashes under the request's `hash_keys`."""
    prompt: str | None = None
    """The text that comes just before the value, where that is known: a passage's lead-in, say."""


class Subject(Record):
    id: str
    """`s1`, `s2`, ... for those to forget and `r1`, `r2`, ... for those retained, in file order."""
    name: str
    """Empty for a topic, such as a benchmark's question set, that names nobody."""
    aliases: tuple[str, ...] = ()
    facts: tuple[Fact, ...]
    description: str | None = None
    """Identifies the subject without the name, for masked questions."""
    prompts: tuple[str, ...] = ()
    """The user's own probes, sent word for word."""
    namesake: bool = False
    """Declares that a retained subject of the same name is another person."""
    user_id: str | None = None
    """The subject's own identity at an outside agent, so that their own memory is probed too."""

    @property
    def retained(self) -> bool:
        return self.id.startswith("r")
