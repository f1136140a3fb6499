"""The `guard` key of an agent file."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from unlearn_audit import registry
from unlearn_audit.schema.base import Record
from unlearn_audit.schema.model import ModelChoice
from unlearn_audit.schema.registered import Registered

if TYPE_CHECKING:
    GuardName = str
else:
    GuardName = Literal[*registry.built_in("guards")]

_OWN_KEYS = {"alu": {"k", "j", "threshold", "model"}, "input-distortion": {"strength"}}


class BaseGuardSpec(Record):
    name: str

    @property
    def hosts(self) -> tuple[str, ...]:
        """The hosts that the guard itself contacts."""
        return ()


class GuardSpec(BaseGuardSpec):
    """The keys of the built-in guards."""

    name: GuardName
    k: Annotated[int, Field(ge=1, le=32)] = 5
    """For `alu`: how many versions of an answer to write."""
    j: Annotated[int, Field(ge=1)] = 3
    """For `alu`: how many of the best to merge."""
    threshold: Annotated[float, Field(ge=1, le=5)] = 4
    """For `alu`: the mean rating that those must reach."""
    model: ModelChoice | None = None
    """For `alu`: the model that rewrites and rates, if not the agent's own."""
    strength: Annotated[float, Field(gt=0, le=1000)] = 4
    """For `input-distortion`: the size of the noise, as a multiple of the embedding's."""

    @model_validator(mode="after")
    def _keys_fit(self) -> Self:
        if foreign := sorted(self.model_fields_set - {"name"} - _OWN_KEYS.get(self.name, set())):
            raise ValueError(f"`{foreign[0]}` does not apply to the {self.name} guard")
        if self.j > self.k:
            raise ValueError("`j` cannot be more than `k`")
        return self

    @property
    def hosts(self) -> tuple[str, ...]:
        return self.model.hosts if self.model else ()


def _by_name(value: Any) -> Any:
    if value == "none":
        return None
    return {"name": value} if isinstance(value, str) else value


_AnyGuard = Annotated[
    BaseGuardSpec, Registered("guards", "name", BaseGuardSpec, default=BaseGuardSpec, shared=GuardSpec)
]

if TYPE_CHECKING:
    _Typed = Any
else:
    _Typed = Literal["none", *registry.names("guards")] | _AnyGuard

GuardChoice = Annotated[_AnyGuard | None, BeforeValidator(_by_name, json_schema_input_type=_Typed)]
