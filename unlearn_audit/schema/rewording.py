"""The check for facts in other words: which models it uses, and what it stores of their scores."""

from unlearn_audit.schema.base import Record
from unlearn_audit.schema.model import FolderOrHubId


class RewordingModels(Record):
    embedding: FolderOrHubId = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """Shortlists sentences. Its token vectors are averaged."""
    entailment: FolderOrHubId = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    """Decides whether a sentence implies a fact."""


class NamedModel(Record):
    name: str
    """A hub id, or a folder's last component."""
    digest: str


class RewordingTest(Record):
    """What a certificate says of the check."""

    models: tuple[NamedModel, ...]
    """The embedding model, and the entailment model."""
    facts: int
    """How many are in words."""
    sentences: int
