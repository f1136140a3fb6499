"""What MCP, Python and HTTP tools share: live systems that the audit can call but cannot read in full."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import jsonschema
import referencing

from unlearn_audit.schema.tools import FunctionSettings, OpaqueToolSpec
from unlearn_audit.tools.arguments import query_of
from unlearn_audit.tools.base import Tool, ToolReply
from unlearn_audit.tools.failures import CallError, storable
from unlearn_audit.tools.payloads import as_text, find_records, leaves, parse_json


class OpaqueTool(Tool):
    def __init__(
        self, spec: OpaqueToolSpec, parameters: Mapping[str, Any] | None = None, description: str = ""
    ) -> None:
        self.name, self.check, self.direct = spec.name, spec.check, spec.direct
        self.description = spec.description or description
        self._spec, self.records_path = spec, spec.records
        self._parameters = super().parameters if parameters is None else parameters
        self._defaults = spec.defaults if isinstance(spec, FunctionSettings) else {}
        self._text_argument = (spec.argument if isinstance(spec, FunctionSettings) else None) or self._only_text()

    @abstractmethod
    def _invoke(self, arguments: dict[str, Any]) -> tuple[str, Any]:
        """The reply as text, and as JSON data or None. It may raise."""

    @property
    def parameters(self) -> Mapping[str, Any]:
        required = [name for name in self._parameters.get("required", ()) if name not in self._defaults]
        return {**self._parameters, "required": required}

    def call(self, argument: str) -> ToolReply:
        given = parse_json(argument)
        known = self._parameters.get("properties", {})
        if not isinstance(given, dict) or (given and known and not given.keys() & known.keys()):
            given = {self._text_argument: query_of(argument)} if self._text_argument else {}
        return self._run(given, problem_if_invalid="")

    def look_up(self, text: str) -> ToolReply:
        if not self.direct:
            return ToolReply("", problem="the agent file says `direct: false`")
        problem = "a name does not fit the tool's arguments: set `argument` and `defaults`, or `direct: false`"
        if self._text_argument not in self._parameters.get("properties", {}):
            return ToolReply("", problem=problem)
        return self._run({str(self._text_argument): text}, problem_if_invalid=problem)

    def _only_text(self) -> str | None:
        """The argument that a bare string must be meant for, if there is just one such."""
        known = {name: s for name, s in self._parameters.get("properties", {}).items() if name not in self._defaults}
        candidates = self.parameters["required"] or list(known)
        texts = [name for name in candidates if _takes_text(known.get(name))]
        return texts[0] if len(texts) == 1 else None

    def _run(self, given: dict[str, Any], *, problem_if_invalid: str) -> ToolReply:
        arguments = {**self._defaults, **given}
        try:
            # An empty registry, or a `$ref` in a server's schema would be fetched from wherever it points.
            validator = jsonschema.Draft202012Validator(self._parameters, registry=referencing.Registry())
            if mistake := next(validator.iter_errors(arguments), None):
                return ToolReply(storable(f"Invalid arguments: {mistake.message}"), problem=problem_if_invalid)
            text, payload = self._invoke(arguments)
            return ToolReply(as_text(text), find_records(payload, list(leaves(given)), self._spec.records))
        except Exception as error:
            failure = CallError.of(error)
            text = f"{failure.problem}: {failure.detail}" if failure.detail else failure.problem
            if self._spec.miss and self._spec.miss.casefold() in text.casefold():
                return ToolReply(text)
            return ToolReply(text, problem=failure.problem)


class BrokenTool(Tool):
    """A tool that could not start. It stays in the audit, whose controls then fail and say why."""

    def __init__(self, spec: OpaqueToolSpec, problem: str) -> None:
        self.name, self.description, self.check, self.direct = spec.name, spec.description, spec.check, spec.direct
        self._problem = problem

    def call(self, argument: str) -> ToolReply:
        return ToolReply("The tool is not available.", problem=self._problem)


def _takes_text(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    if "anyOf" in schema:
        return any(map(_takes_text, schema["anyOf"]))
    return "string" in schema.get("type", "string") and not schema.keys() & {"enum", "const", "$ref"}
