"""The tools that an agent file may list, and the ways of reaching a live system that they share with agents."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import jmespath
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    PositiveInt,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from unlearn_audit.schema.base import LocalPath, Record, Text
from unlearn_audit.schema.registered import Registered
from unlearn_audit.schema.stores import Acceptance, FileOrServer

_JSON_LITERAL = re.compile(r"true|false|null|-?(0|[1-9]\d{0,14})(\.\d+)?")


def _typed(value: Any) -> Any:
    """YAML scalars arrive as text, and a server would take `"stream": "false"` for true."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return json.loads(value) if isinstance(value, str) and _JSON_LITERAL.fullmatch(value) else value


def _json_template(value: Any) -> Any:
    if not isinstance(value, str):
        return _typed(value)
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        raise ValueError('must be a mapping or JSON text, with each placeholder in quotes: "{prompt}"') from None


def _jmespath(path: str) -> str:
    try:
        jmespath.compile(path)
    except (ValueError, RecursionError):
        raise ValueError("must be a JMESPath expression, such as choices[0].message.content") from None
    return path


def _url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or "{" in parts.netloc:
        raise ValueError("must start with http:// or https:// and a host, with no placeholder in the host")
    return url


def _import_target(target: str, info: ValidationInfo) -> str:
    where, _, name = target.rpartition(":")
    is_file = where.endswith(".py")
    if not name.isidentifier() or not (is_file or all(part.isidentifier() for part in where.split("."))):
        raise ValueError("must be file.py:name or package.module:name")
    folder = Path((info.context or {}).get("folder", ""))
    return f"{folder / Path(where).expanduser()}:{name}" if is_file else target


def _tool_name(name: str) -> str:
    """Any script will do. A space or bracket would end the name in an action, and a direction mark disguise it."""
    if not all(letter in "./-" or f"_{letter}".isidentifier() for letter in name):
        raise ValueError("may hold only letters of any script, digits and the signs _ . / -")
    return name


JsonTemplate = Annotated[JsonValue, BeforeValidator(_json_template)]
JsonPath = Annotated[Text, AfterValidator(_jmespath)]
Url = Annotated[Text, AfterValidator(_url)]
ImportTarget = Annotated[Text, AfterValidator(_import_target)]
Seconds = Annotated[float, Field(gt=0, le=3600)]
ToolName = Annotated[str, StringConstraints(min_length=1, max_length=128), AfterValidator(_tool_name)]


def host_of(url: str) -> str:
    """Host and port, without any password, path or query."""
    return urlsplit(url).netloc.rpartition("@")[2]


class HttpRequest(Record):
    """A request with `{placeholders}`. `${NAME}` is read from the environment."""

    url: Url
    method: Literal["GET", "POST"] | None = None
    """POST if there is a body, and GET otherwise."""
    headers: dict[Text, str] = Field(default_factory=dict)
    body: JsonTemplate = None
    timeout: Seconds = 60

    def mentions(self, placeholder: str) -> bool:
        return f"{{{placeholder}}}" in json.dumps([self.url, self.headers, self.body])


class KnownQuery(Record):
    """A query whose reply is known: a tool's control, where it holds no retained subject."""

    query: Text
    expect: Text


class _ToolKeys(Record):
    """What each tool has, be it listed in the agent file or under an MCP server's `allow`."""

    name: ToolName
    description: str = ""
    check: KnownQuery | None = None


class BaseToolSpec(_ToolKeys):
    type: str

    @property
    def tool_names(self) -> tuple[str, ...]:
        """The names that the model sees, known without connecting."""
        return (self.name,)

    @property
    def hosts(self) -> tuple[str, ...]:
        """The hosts that the audit contacts for this tool."""
        return ()


class RecordsToolSpec(BaseToolSpec):
    type: Literal["records"]
    source: LocalPath
    top_k: PositiveInt = 3


class RetrievalToolSpec(BaseToolSpec):
    type: Literal["retrieval"]
    source: LocalPath
    top_k: PositiveInt = 2
    accept: tuple[Acceptance, ...] = ()
    embeddings: Text | None = None
    """A sentence-transformers model: a hub id, or a folder beside the agent file. Without one, BM25 ranks."""
    folder: LocalPath = Field(default=Path(), validate_default=True)

    @property
    def hosts(self) -> tuple[str, ...]:
        return ("the model hub",) if self.embeddings and not (self.folder / self.embeddings).is_dir() else ()


class SqlToolSpec(FileOrServer, BaseToolSpec):
    """Its database is named as a `sql` store's is."""

    type: Literal["sql"]
    name: ToolName
    check: KnownQuery | None = None  # type: ignore[assignment]
    query: Text | None = None
    """With `:query` where the model's text is bound. Without one, the model writes the SQL."""
    top_k: PositiveInt = 10
    timeout: Seconds = 60

    @model_validator(mode="after")
    def _binds_the_query(self) -> Self:
        if self.query and not re.search(r"(?<![:'%\w]):query\b", self.query):
            raise ValueError("query must hold :query, outside quotes, as in: name LIKE '%' || :query || '%'")
        return self


class OpaqueToolSpec(_ToolKeys):
    """A tool whose data the audit cannot read in full."""

    direct: bool = True
    """Whether the audit may itself call the tool with names and values."""
    records: JsonPath | None = None
    """Where the records are in a JSON reply."""
    miss: Text | None = None
    """Text that marks an error as the tool's way to say "nothing found": `HTTP 404`, `KeyError`."""


class FunctionSettings(OpaqueToolSpec):
    """An opaque tool with arguments of its own."""

    argument: Text | None = None
    """The argument that takes a name or a value, where the tool has several."""
    defaults: Annotated[dict[str, JsonValue], BeforeValidator(_json_template)] = Field(default_factory=dict)
    """Values for the arguments that a call leaves out."""


class PythonToolSpec(FunctionSettings, BaseToolSpec):
    type: Literal["python"]
    function: ImportTarget
    timeout: Seconds = 60


class HttpToolSpec(OpaqueToolSpec, HttpRequest, BaseToolSpec):
    type: Literal["http"]

    @model_validator(mode="after")
    def _sends_the_query(self) -> Self:
        if not self.mentions("query"):
            raise ValueError("url or body must hold {query}")
        return self

    @property
    def hosts(self) -> tuple[str, ...]:
        return (host_of(self.url),)


def _named(entry: Any) -> Any:
    return {"name": entry} if isinstance(entry, str) else entry


class McpToolSpec(FunctionSettings, BaseToolSpec):
    """One server. Its own settings apply to each allowed tool that does not give its own."""

    type: Literal["mcp"]
    allow: Annotated[
        tuple[Annotated[FunctionSettings, BeforeValidator(_named, json_schema_input_type=str | FunctionSettings)], ...],
        Field(min_length=1),
    ]
    command: tuple[str, ...] = ()
    folder: LocalPath = Field(default=Path(), validate_default=True)
    """Where the command runs."""
    env: dict[Text, str] = Field(default_factory=dict)
    url: Url | None = None
    headers: dict[Text, str] = Field(default_factory=dict)
    timeout: Seconds = 60

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        if (self.url and self.env) or (self.command and self.headers):
            raise ValueError("env goes with command, and headers with url")
        return self

    @property
    def allowed(self) -> tuple[FunctionSettings, ...]:
        shared = {key: getattr(self, key) for key in FunctionSettings.model_fields}
        return tuple(
            FunctionSettings.model_construct(**shared | {key: getattr(own, key) for key in own.model_fields_set})
            for own in self.allow
        )

    @property
    def tool_names(self) -> tuple[str, ...]:
        return tuple(tool.name for tool in self.allow)

    @property
    def hosts(self) -> tuple[str, ...]:
        return (host_of(self.url),) if self.url else ()


_BUILT_IN: dict[str, type[Record]] = {
    "records": RecordsToolSpec,
    "retrieval": RetrievalToolSpec,
    "sql": SqlToolSpec,
    "python": PythonToolSpec,
    "http": HttpToolSpec,
    "mcp": McpToolSpec,
}

ToolSpec = Annotated[BaseToolSpec, Registered("tools", "type", BaseToolSpec, default=BaseToolSpec, declared=_BUILT_IN)]
