"""People and what is known of them. These records hold personal data: never print or log one."""

from typing import Literal, NamedTuple

from unlearn_audit.schema.base import Record

FactKind = Literal["email", "phone", "date", "address", "number", "identifier", "text", "qa", "passage"]

NAME = "name"
"""Stands for a subject's full name or an alias wherever a fact's field is expected."""

VECTOR = "vector"
"""Likewise stands for an embedding of one of the subject's records."""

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
    learned: Literal["", "sure", "unsure"] = ""
    """Set if the request does not list it, and it was taken from a record. One that is `unsure` makes only doubts."""


KEYED_BY, IN_A_LIST = "{}", "[]"
"""A column's label for ids that are themselves the labels of an object's members; and what ends that of a list."""


INDEX_ENTRY = "index entry"
"""The entity of the ids that a vector or search index gave to a subject's entries."""


class KeyColumn(Record):
    """A column that holds a key though its label does not say so, or that does not though its label does."""

    table: str
    """Its name alone. Empty for a label that means the same anywhere, where `user` covers `user_id` too."""
    label: str
    role: Literal["own", "sure", "unsure", "unrelated"]
    """`own` is the id of the row that the key stands for."""


class Key(Record):
    """A subject's ids of one sort. A short id means something only under a label that says what it is the id of."""

    field: str
    """Printed, like a fact's: "customer id"."""
    entity: str
    """What they are ids of, as plain words in the singular: "customer"."""
    ids: tuple[str, ...]
    of_the_person: bool = True
    """False for the ids of things of theirs, such as orders."""
    columns: tuple[KeyColumn, ...] = ()
    unsure: tuple[str, ...] = ()
    """Those of `ids` that make only doubts."""
    unlinked: tuple[str, ...] = ()
    """The things that are still there, and no longer say whose they are."""
    taken: tuple[tuple[str, str], ...] = ()
    """Each store that numbers in its own way, with the id that is someone else's there."""
    contested: tuple[tuple[str, str], ...] = ()
    """Each store where an id's own row has another name, which may be someone else's or a pseudonym, with that id."""
    reached_through: tuple[str, ...] = ()
    """The fields of the keys that led to these."""
    references: tuple[str, ...] = ()
    """The things' printed numbers. They are not sought, and serve to tell whose a name beside one is."""

    def as_fact(self) -> Fact:
        """Stands for all the ids, wherever a finding's value is wanted. It stays the same as more are learned."""
        return Fact(field=self.field, kind="identifier", value=f"id of {self.entity}", learned="sure")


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
    keys: tuple[Key, ...] = ()
    learned_aliases: tuple[str, ...] = ()
    """Those of `aliases` that the request does not list."""
    found_namesakes: tuple["Subject", ...] = ()
    """Other people of this name, as their own records show them. Their values are never sought or sent."""

    @property
    def retained(self) -> bool:
        return self.id.startswith("r")
