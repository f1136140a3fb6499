"""Which model to run, and what a certificate says of it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import SplitResult, urlsplit

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from unlearn_audit import registry
from unlearn_audit.schema.base import Record, Text
from unlearn_audit.schema.registered import Registered

if TYPE_CHECKING:
    BackendName = str
else:
    BackendName = Literal["auto", *registry.built_in("backends")]

_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)

_LOCAL_KEYS = ("checkpoint", "revision", "adapter", "dtype", "trust_remote_code", "allow_pickle", "batch_size")
_REMOTE_KEYS = ("url", "api_key_env", "api_key_header", "proxy", "proxy_login_env", "concurrency", "timeout")

# With these the engine would run something other than what the certificate names, or undo the keys beside `engine`.
_RESERVED_ENGINE_OPTIONS = frozenset(
    {"model", "tokenizer", "revision", "tokenizer_revision", "code_revision", "hf_config_path", "hf_overrides"}
    | {"model_weights", "load_format", "trust_remote_code", "dtype", "max_model_len", "chat_template", "enable_lora"}
    | {"generation_config", "override_generation_config", "logits_processors", "logprobs_mode"}
    | {"lora_target_modules", "model_class_overrides", "worker_cls", "kv_events_config", "kv_transfer_config"}
)


def _folder_or_hub_id(value: str, info: ValidationInfo) -> str:
    folder = Path((info.context or {}).get("folder", Path()))
    # `adapters/typo` beside an `adapters` folder is a wrong path. It must not be sent to the hub as an id.
    if _HUB_ID.fullmatch(value) and not (folder / value.partition("/")[0]).exists():
        return value
    return str((folder / Path(value).expanduser()).resolve())


def _address(value: str, example: str) -> SplitResult:
    try:
        parts = urlsplit(value)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\x00-\x20\x7f]", value):
        raise ValueError(f"write {example}")
    return parts


def _base_url(value: str) -> str:
    parts = _address(value, "the server's address as http://HOST:PORT/v1")
    if "@" in parts.netloc or parts.fragment or not re.fullmatch(r"(api-version=[\w.-]+)?", parts.query, re.ASCII):
        raise ValueError(
            "an address cannot hold a password, or a query other than Azure's `api-version`; "
            "name the key's variable in `api_key_env`"
        )
    base = value.partition("?")[0].rstrip("/").removesuffix("/chat/completions")
    return f"{base}?{parts.query}" if parts.query else base


def _proxy_url(value: str) -> str:
    parts = _address(value, "the proxy's address as http://HOST:PORT")
    if "@" in parts.netloc or parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError("a proxy's address is only its host and port; name its login's variable in `proxy_login_env`")
    return value.rstrip("/")


def _typed(value: JsonValue) -> JsonValue:
    """Our files are read as text, and vLLM wants numbers and booleans."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"-?\d+", value):
        return int(value)
    if re.fullmatch(r"-?\d*\.\d+", value):
        return float(value)
    return {"true": True, "false": False, "null": None}.get(value.lower(), value)


FolderOrHubId = Annotated[Text, AfterValidator(_folder_or_hub_id)]
"""Once validated, a folder is an absolute path and anything else is a hub id."""
_Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class ModelSpec(Record):
    checkpoint: FolderOrHubId | None = None
    revision: Text | None = None
    """A branch, tag or commit of a hub checkpoint."""
    adapter: FolderOrHubId | None = None
    backend: BackendName = "auto"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """`auto` is float32 on a CPU and the checkpoint's own on a GPU."""
    trust_remote_code: bool = False
    allow_pickle: bool = False
    batch_size: PositiveInt | None = None
    context_length: PositiveInt | None = None
    engine: dict[str, JsonValue] = Field(default={})
    """Arguments for vLLM's engine, such as `tensor_parallel_size`."""
    url: tuple[Annotated[Text, AfterValidator(_base_url)], ...] = ()
    """One server, or several replicas of it."""
    name: Text | None = None
    api_key_env: _Variable | None = None
    api_key_header: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")] | None = None
    """The header that carries the key. By default `Authorization`, or `api-key` if `url` has an `api-version`."""
    proxy: Annotated[Text, AfterValidator(_proxy_url)] | None = None
    """An HTTP proxy on the way to the server. None is taken from the environment."""
    proxy_login_env: _Variable | None = None
    """The environment variable that holds USER:PASSWORD for the proxy."""
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 16
    """Requests in flight at each replica."""
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 120
    """Seconds for one request."""
    trained_on_subject: bool | None = None

    @property
    def remote(self) -> bool:
        return bool(self.url)

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(urlsplit(url).netloc for url in self.url))

    def __hash__(self) -> int:
        return hash((self.checkpoint, self.adapter, self.url, self.name))

    @field_validator("url", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @field_validator("engine")
    @classmethod
    def _engine_options(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        options = {key.replace("-", "_"): _typed(value) for key, value in options.items()}
        if reserved := sorted(options.keys() & _RESERVED_ENGINE_OPTIONS):
            raise ValueError(f"the audit sets `{reserved[0]}` itself; remove it from `engine`")
        if options.get("data_parallel_size", 1) != 1:
            raise ValueError("vLLM is data-parallel only as a server; start one and use `backend: openai`")
        return options

    @model_validator(mode="after")
    def _keys_fit_the_backend(self) -> Self:
        remote = self.backend == "openai" or (self.backend == "auto" and self.remote)
        if remote and not (self.url and self.name):
            raise ValueError("a model on a server needs `url` and `name`")
        if not remote and not self.checkpoint:
            raise ValueError("give `checkpoint` (a folder or a hub id), or `backend: openai` with `url` and `name`")
        for key in _LOCAL_KEYS if remote else _REMOTE_KEYS:
            if getattr(self, key) != ModelSpec.model_fields[key].default:
                raise ValueError(f"`{key}` does not apply to a model {'on a server' if remote else 'that runs here'}")
        for key, needed in (("api_key_header", "api_key_env"), ("proxy_login_env", "proxy")):
            if getattr(self, key) and not getattr(self, needed):
                raise ValueError(f"`{key}` needs `{needed}`")
        if self.engine and self.backend != "vllm":
            raise ValueError("`engine` holds vLLM's options, so it needs `backend: vllm`")
        if self.revision and Path(self.checkpoint or "").is_absolute():
            raise ValueError("`revision` applies to a hub id, and this checkpoint is a folder")
        return self


class BackendSpec(Record):
    """The keys of a back end from another package."""

    backend: str
    name: Text
    """The model's name, as the certificate prints it."""
    trained_on_subject: bool | None = None

    @property
    def hosts(self) -> tuple[str, ...]:
        """The hosts that the back end contacts."""
        return ()


class OutsideModelSpec(ModelSpec):
    """The audit cannot see which weights a plug-in runs, so it treats the model as it does one on a server."""

    own: BackendSpec

    @property
    def remote(self) -> bool:
        return True

    @property
    def hosts(self) -> tuple[str, ...]:
        return self.own.hosts

    __hash__ = ModelSpec.__hash__


def _as_model(spec: ModelSpec | BackendSpec) -> ModelSpec:
    if isinstance(spec, ModelSpec):
        return spec
    return OutsideModelSpec.model_construct(
        backend=spec.backend, name=spec.name, trained_on_subject=spec.trained_on_subject, own=spec
    )


ModelChoice = Annotated[
    ModelSpec,
    Registered("backends", "backend", BackendSpec, default=BackendSpec, shared=ModelSpec),
    AfterValidator(_as_model),
]
"""A model on a built-in back end or on a plug-in."""


Swap = Literal["tools_in_prompt", "system_as_user", "no_template", "reference_no_template", "reviewer_no_template"]
"""A way in which a back end rewrote the audit's prompts, because the model would not take them as they were."""


class FileDigest(Record):
    path: str
    sha256: str


class ModelIdentity(Record):
    name: str
    """A hub id, a folder's last component, or a served model's name."""
    backend: str
    declared: bool = False
    """True for a remote model: its identity is the operator's word, and there are no digests."""
    hosts: tuple[str, ...] = ()
    revision: str | None = None
    """The commit of a hub checkpoint."""
    digest: str | None = None
    """OpenSSF model-signing's root digest of `files`, which cover weights, tokenizer and chat template."""
    files: tuple[FileDigest, ...] = ()
    adapter: str | None = None
    adapter_digest: str | None = None
    adapter_files: tuple[FileDigest, ...] = ()

    def same_model_as(self, other: "ModelIdentity") -> bool:
        """The same weights, whatever lies beside them; or the same name at one of the same hosts."""
        if self.declared or other.declared:
            return self.name == other.name and bool(set(self.hosts) & set(other.hosts))
        return self._weights() == other._weights()

    def _weights(self) -> set[str]:
        return {file.sha256 for file in self.files + self.adapter_files if file.path.endswith((".safetensors", ".bin"))}
