"""`type: python`: one of the user's functions, sync or async."""

import inspect
from collections.abc import Iterator
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from unlearn_audit.schema.tools import PythonToolSpec
from unlearn_audit.tools.base import Tool
from unlearn_audit.tools.failures import CallError
from unlearn_audit.tools.opaque import BrokenTool, OpaqueTool
from unlearn_audit.tools.payloads import as_text, parse_json
from unlearn_audit.tools.worker import CodeWorker, settled


class FunctionHost:
    """The part that runs in the worker."""

    def __init__(self, function: Any) -> None:
        self._function = function
        self._adapter: TypeAdapter[Any] = TypeAdapter(function, config=ConfigDict(arbitrary_types_allowed=True))

    def describe(self) -> dict[str, Any]:
        return {"parameters": self._adapter.json_schema(), "description": inspect.getdoc(self._function) or ""}

    def call(self, arguments: dict[str, Any]) -> Any:
        # Validating arguments against a function calls it, with each turned into its annotated type.
        result = settled(self._adapter.validate_python(arguments))
        return list(result) if isinstance(result, Iterator) else result


class PythonTool(OpaqueTool):
    def __init__(self, spec: PythonToolSpec, worker: CodeWorker) -> None:
        super().__init__(spec, **worker.call("describe"))
        self._worker = worker

    def _invoke(self, arguments: dict[str, Any]) -> tuple[str, Any]:
        result = self._worker.call("call", arguments=arguments)
        text = as_text(result)
        return text, parse_json(text)

    def close(self) -> None:
        self._worker.close()


def from_spec(spec: PythonToolSpec) -> list[Tool]:
    worker = CodeWorker(f"{__name__}:FunctionHost", spec.function, spec.timeout)
    try:
        return [PythonTool(spec, worker)]
    except CallError as error:
        worker.close()
        return [BrokenTool(spec, error.problem)]
