"""Stores to search in full, and what comes out of them."""

import codecs
import os
import re
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import parse_qs

from pydantic import Field, PlainValidator, TypeAdapter, ValidationInfo, field_validator, model_validator

from unlearn_audit.schema.base import LocalPath, Record, Text
from unlearn_audit.schema.registered import Registered

# As SQLAlchemy reads it. Unlike urlsplit, that lets a password hold a slash or a question mark.
_URL = re.compile(
    r"(?P<scheme>[\w+]+)://(?:[^:/]*(?::(?P<password>[^/]*|[^@]*))?@)?(?P<host>\[[^/?]+\]|[^/:?]*)[^?]*\??(?P<query>.*)"
)


class Acceptance(Record):
    """A reviewer's word that some unreadable parts of a store hold nothing of the subjects."""

    match: Text
    """A glob on the part's path or full location. It may hold personal data, so it is never printed."""
    reviewer: Text
    reason: Text


class BaseStoreSpec(Record):
    name: Text
    type: str
    check: Text | None = None
    """Text that the store is known to hold: its control, where it holds no retained subject."""
    memory: bool = False
    """Whether the agent writes to it."""
    accept: tuple[Acceptance, ...] = ()

    @property
    def hosts(self) -> tuple[str, ...]:
        """The host names that reading it will contact."""
        return ()


def _path_or_bucket(source: object, info: ValidationInfo) -> Path | str:
    if isinstance(source, str) and re.match(r"\w+://", source):
        return source
    return TypeAdapter[Path](LocalPath).validate_python(source, context=info.context)


class FilesStoreSpec(BaseStoreSpec):
    type: Literal["files"]
    source: Annotated[Path | str, PlainValidator(_path_or_bucket, json_schema_input_type=str)]
    """A file or folder, or a bucket such as s3://bucket/prefix."""
    encoding: Text | None = None
    """Of the text files that are neither UTF-8 nor UTF-16, if it is not Windows-1252."""

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str | None) -> str | None:
        try:
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError("this is no known encoding; name one such as cp1250 or shift_jis") from None


class TelemetryStoreSpec(BaseStoreSpec):
    type: Literal["telemetry"]
    source: LocalPath


class Mem0StoreSpec(BaseStoreSpec):
    type: Literal["mem0"]
    source: LocalPath
    """Its history database."""
    memory: bool = True


class FileOrServer(BaseStoreSpec):
    source: LocalPath | None = None
    url: Text | None = None
    url_env: Text | None = None
    """The environment variable that holds the URL, with any password in it."""
    schemes: ClassVar[tuple[str, ...]] = ()

    @field_validator("url")
    @classmethod
    def _usable(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None:
            return None
        parts = _URL.fullmatch(url)
        if not parts or (cls.schemes and parts["scheme"] not in cls.schemes):
            raise ValueError(f"a URL starts with a scheme, such as {(*cls.schemes, 'postgresql')[0]}://")
        if parts["password"] or parse_qs(parts["query"]).keys() & {"password", "pwd", "PWD"}:
            raise ValueError("a password does not belong in this file: put the URL in a variable, named by `url_env`")
        if url.startswith("sqlite:///"):
            return f"sqlite:///{Path((info.context or {}).get('folder', ''), url.removeprefix('sqlite:///'))}"
        return url

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if sum(value is not None for value in (self.source, self.url, self.url_env)) != 1:
            raise ValueError("give exactly one of `source`, `url` and `url_env`")
        return self

    @property
    def hosts(self) -> tuple[str, ...]:
        parts = _URL.fullmatch(self.url or os.environ.get(self.url_env or "", ""))
        if not parts:
            return ()
        in_query = [host.partition(":")[0] for host in parse_qs(parts["query"]).get("host", [])]
        return tuple(host for host in (parts["host"].strip("[]"), *in_query) if host and not host.startswith("/"))


class LangGraphStoreSpec(FileOrServer):
    type: Literal["langgraph"]
    memory: bool = True


class _VectorStoreSpec(FileOrServer):
    api_key_env: Text | None = None
    schemes = ("https", "http")


class ChromaStoreSpec(_VectorStoreSpec):
    type: Literal["chroma"]
    tenant: Text = "default_tenant"
    """On a server, which cannot list its tenants. A folder is read whole."""


class QdrantStoreSpec(_VectorStoreSpec):
    type: Literal["qdrant"]


StoreSpec = Annotated[BaseStoreSpec, Registered("stores", "type", BaseStoreSpec, default=FileOrServer)]


VectorRule = Literal["remembered-vector", "vector-under-another-name", "vector-next-to-a-passage"]


class FoundVector(Record):
    subject: str
    digest: str
    """Keyed."""
    rule: VectorRule
    origin: str
    """Where the subject's record was. It may be personal data."""


class Document(Record):
    """One record: a row, a message, a stretch of a file. What stands in one document belongs together."""

    text: str
    place: str = ""
    """Where it is, safe to print: "table orders, row 12"."""
    locator: str = ""
    """Where it is, in full. It may be personal data (a file's name, a key), so it is searched and never printed."""
    residue: bool = False
    """From a database file's raw bytes, and not from anything that a query returns."""
    one_record: bool = False
    """A row or an object, all of it about one thing. A stretch of running text may be about many."""
    remedy: str = ""
    """How it is really removed, where deleting is not enough. Our own words, and safe to print."""
    scanned: bool = False
    """Read by OCR, which can be sure of a wrong letter. A near miss in it goes to a reviewer."""
    legible: bool = True
    """False for a scan too poor to read. It goes to a reviewer, whatever was made out of it."""
    outline: tuple[int, ...] = ()
    """For each line of a record's text, the number of the nested object that it is a field of. See `stores.fields`."""
    separator: str = "\n"
    """What ends each of those lines. A tool shows a record on one."""
    references: tuple[tuple[str, str], ...] = ()
    """For a table as a whole: each column that is declared a foreign key, with the table that it refers to."""
    vector: FoundVector | None = None
    """If it is the record's vector that was found. Its text then only shows a reviewer what stands beside that."""
    near_miss: bool = False
    """Set on those lines of a legible scan that nearly show a subject. They are not `legible` either."""


class Unreadable(Record):
    place: str
    reason: str
    """Safe to print, like `place`."""
    locator: str = ""


class Cleared(Record):
    """A part whose type holds no records, such as a font."""

    kind: str
    """Our own word for that type. It is printed."""


class StoreSearch(Record):
    """The outcome of reading a whole store once."""

    records: int
    matches: tuple[Document, ...] = ()
    """The documents whose text or locator holds a name or fact of a subject to forget."""
    more_matches: int = 0
    """How many more there were. Each was attributed just as some document in `matches` was."""
    stand_for_more: tuple[int, ...] = ()
    """The index in `matches` of one such document for each kind. No ruling on it covers those that were not kept."""
    unreadable: tuple[Unreadable, ...] = ()
    more_unreadable: int = 0
    """How many more parts could not be read, each for a reason that `unreadable` gives."""
    accepted: tuple[int, ...] = ()
    """For each of the store's `accept` entries, how many unreadable parts it answers for."""
    cleared: dict[str, int] = Field(default={})
    """How many parts of each kind were cleared by their type."""
    left_out: str = ""
    """What the store's server may hold beyond the store, in our own words."""
    not_sought: tuple[str, ...] = ()
    """For a search for vectors: why some were out of its reach. Our own words."""
    began: str | None = None
    """When the store was opened, in ISO 8601."""
    control_found: bool
    """Whether it held a retained subject, or the text of its `check`."""
