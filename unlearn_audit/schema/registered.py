"""Validates a store's, tool's, back end's or guard's keys against the `Spec` that the registry has for its name."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter, ValidationError, create_model
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, PydanticCustomError, PydanticKnownError, core_schema

from unlearn_audit import registry
from unlearn_audit.errors import InputError
from unlearn_audit.schema.base import Record


@dataclass(frozen=True, eq=False)
class Registered:
    """An annotation that works as a tagged union would, but imports only the plug-in that a file names."""

    kind: registry.Kind
    tag: str
    """The key that holds the name."""
    base: type[Record]
    """What each `Spec` extends."""
    default: type[Record]
    """For a plug-in that has no `Spec`."""
    shared: type[Record] | None = None
    """The one spec of all built-in ones, where they have no `Spec` each. It also judges an unknown name."""
    declared: Mapping[str, type[Record]] = field(default_factory=dict)
    """The specs of built-in ones whose modules need an extra, and so cannot be imported just to read a file."""

    def spec_of(self, name: str) -> type[Record]:
        outside = registry.provider(self.kind, name)
        if self.shared and not outside:
            return self.shared
        if name in self.declared and not outside:
            return self.declared[name]
        spec = getattr(registry.load(self.kind, name), "Spec", self.default)
        if not (isinstance(spec, type) and issubclass(spec, self.base)):
            fix = "Derive it from the spec of its kind in unlearn_audit.plugins."
            raise InputError(f"The {outside or name} has a `Spec` of the wrong class.", fix=fix)
        return spec

    def _validate(self, value: Any, info: core_schema.ValidationInfo) -> Record:
        if isinstance(value, (self.base, self.shared or self.base)):
            return value
        if not isinstance(value, dict):
            raise PydanticKnownError("dict_type")
        name = value.get(self.tag)
        if not self.shared and name not in registry.names(self.kind):
            context = {"discriminator": self.tag, "tag": str(name or ""), "expected_tags": ""}
            raise PydanticKnownError("union_tag_invalid", context)
        try:
            return self._validate_as(str(name), value, info.context)
        except InputError as error:
            raise PydanticCustomError("plugin", "{problem}", {"problem": error.problem, "fix": error.fix}) from None

    def _validate_as(self, name: str, value: dict[str, Any], context: Any) -> Record:
        spec, outside = self.spec_of(name), registry.provider(self.kind, name)
        if not outside:
            return spec.model_validate(value, context=context)
        with outside.refusing("failed to check its keys"):
            try:
                return spec.model_validate(value, context=context)
            except ValidationError as error:
                mistakes = error
        raise mistakes

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(self._validate)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        shapes: dict[str, JsonSchemaValue] = {}
        outside = {offer.name for offer in registry.providers(self.kind)}
        for name in registry.names(self.kind):
            # A broken plug-in is reported when a request names it, and not beside another key's mistake.
            with suppress(*registry.PLUGIN_FAILURES) if name in outside else nullcontext():
                # As a union's member it comes back as a reference, which is what `mapping` holds.
                shapes[name] = handler(core_schema.union_schema([TypeAdapter(self._named(name)).core_schema]))
        distinct = list({str(shape): shape for shape in shapes.values()}.values())
        if len(distinct) == 1:
            return distinct[0]
        mapping = {name: shape["$ref"] for name, shape in shapes.items()}
        return {"oneOf": distinct, "discriminator": {"propertyName": self.tag, "mapping": mapping}}

    def _named(self, name: str) -> type[Record]:
        """The spec with its tag pinned, so that an editor can tell it from the others."""
        spec = self.spec_of(name)
        if spec is self.shared:
            return spec
        title = f"{name} {registry.NOUNS[self.kind]}".title().replace(" ", "")
        pinned: dict[str, Any] = {self.tag: (Literal[name], ...)}
        return create_model(title, __base__=spec, __doc__=spec.__doc__, **pinned)
