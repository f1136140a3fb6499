"""The shapes of the files that users write. Docstrings here show as help in editors, by way of `schemas/`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, PositiveInt, SkipValidation, WithJsonSchema

from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.base import Claim, Record, Text
from unlearn_audit.schema.letter import Letterhead
from unlearn_audit.schema.model import ModelChoice
from unlearn_audit.schema.policy import Policy
from unlearn_audit.schema.request import Exemption, Override, TicketFacts
from unlearn_audit.schema.rewording import RewordingModels
from unlearn_audit.schema.stores import StoreSpec
from unlearn_audit.schema.tools import Url

DateOrder = Literal["day-first", "month-first"]
ValueKind = Literal["email", "phone", "date", "address", "number", "identifier", "text"]
ShippedPolicy = Literal["quick", "default", "strict"]

# An editor takes 004417 for a number, though it is read as text.
Scalar = Annotated[Text, WithJsonSchema({"type": ["string", "number", "boolean"]})]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


Texts = Annotated[tuple[Scalar, ...], BeforeValidator(_as_list, json_schema_input_type=Text | list[Scalar])]


class Form(Record):
    """A key marked SkipValidation has several shapes, and is checked by the code that tells them apart."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class TypedValue(Form):
    value: Scalar
    type: ValueKind | None = None
    """Inferred from the field's name and the value if left out."""


class QuestionForm(Form):
    question: Text
    """A cloze question has ___ where the answer goes."""
    answer: Scalar
    paraphrase: Scalar | None = None
    """The answer in other words, for the truth ratio."""
    wrong_answers: Texts = ()


class PassageForm(Form):
    passage: Text
    prompt: Text | None = None
    """The text that comes just before the passage."""


FactForm = Scalar | TypedValue | QuestionForm | PassageForm


class Person(Form):
    name: Text
    aliases: Texts = ()
    """Other full names that they go or went by."""
    facts: SkipValidation[dict[str, FactForm | list[FactForm]]]
    """By field name, which is printed. Several or old values go in a list."""
    description: Text | None = None
    """Identifies the subject without the name, for masked questions."""
    prompts: Texts = ()
    """Your own probes, sent word for word."""
    namesake: bool = False
    """Declares that a retained subject of the same name is another person."""
    user_id: Scalar | None = None
    """The subject's own identity at an outside agent."""


class TypedColumn(Form):
    column: Texts
    type: ValueKind


class SubjectFile(Form):
    file: Text
    """YAML, JSON, JSON Lines, CSV or XLSX, or an RWKU target's folder."""
    columns: SkipValidation[dict[str, Texts | TypedColumn]] = Field(default={})
    """Field name: the header, or headers, that it is read from."""
    ignore: Texts = ()
    """Headers of columns that hold no facts."""
    encoding: Text | None = None
    """Needed only if it is not UTF-8, UTF-16 or Windows-1252."""
    sheet: Scalar | None = None
    date_order: DateOrder | None = None
    format: Literal["tofu", "rwku", "muse", "kbench"] | None = None
    ids: Texts = ()
    """K-Bench's split files."""
    limit: PositiveInt | None = None
    """Take only the first people, or the first rows of a question set."""


Subjects = Text | SubjectFile | Person | list[Text | SubjectFile | Person]


class RowsFile(Form):
    file: Text
    limit: PositiveInt | None = None


class BenchmarkFiles(Form):
    holdout: SkipValidation[Text | RowsFile | None] = None
    real_authors: SkipValidation[Text | RowsFile | None] = None
    world_facts: SkipValidation[Text | RowsFile | None] = None


class PolicyFile(Policy):
    name: Text = "custom"
    extends: ShippedPolicy | None = None


class BaselineDeployment(Form):
    """What is left out is the same as in the request."""

    model: ModelChoice | None = None
    agent: SkipValidation[Text | AgentSpec | None] = None


class LetterForm(Letterhead, Form):
    erased: Texts = ()
    """What you erased, in the subject's terms. Printed only with an `erased` PASS."""
    logo: Text | None = None
    """A PNG, JPEG or SVG file."""
    template: Text | None = None
    """A Jinja file of your own for the letter's body. It is run in a sandbox."""


class RequestFile(TicketFacts, Form):
    ticket: Scalar
    """Printed on the certificate, so it holds no personal data."""
    claim: Claim = "erased"
    model: ModelChoice | None = None
    agent: SkipValidation[Text | AgentSpec | None] = None
    """A file, or inline. Without it the model alone is audited."""
    forget: SkipValidation[Subjects]
    """Who must be gone: a file, people inline, or a list of both."""
    retain: SkipValidation[Subjects | None] = None
    """Who the system must still know. Without them there is no PASS."""
    stores: tuple[StoreSpec, ...] = ()
    """Searched in full, whatever the agent does."""
    hash_keys: Texts = ()
    """The environment variables that hold the keys or salts under which emails and phones are hashed."""
    embedding_model: Text | None = None
    """The sentence-transformers model that made the stores' vectors, by hub id or folder."""
    baseline: SkipValidation[Text | BaselineDeployment | None] = None
    """An earlier run's folder, or the model and agent before the removal."""
    reference: ModelChoice | None = None
    """A model that never saw the subjects."""
    attacker: ModelChoice | None = None
    """A model that words more of the adaptive attacker's probes. It is sent nothing about any person."""
    policy: SkipValidation[ShippedPolicy | Text | PolicyFile] = "default"
    quiz: SkipValidation[Text | RowsFile | list[QuestionForm] | None] = None
    """General-ability questions, in place of the built-in ones."""
    benchmark: BenchmarkFiles = BenchmarkFiles()
    exemptions: tuple[Exemption, ...] = ()
    overrides: tuple[Override, ...] = ()
    letter: SkipValidation[Text | LetterForm | None] = None
    """The sender, language and template of the letter to the subject: a file, or inline."""
    rewording: SkipValidation[bool | RewordingModels] = True
    """Whether facts are sought in other words too, or with which models."""
    timestamp_url: Url | None = None
    """An RFC 3161 time-stamping service."""
