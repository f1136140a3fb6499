"""`type: http`: one templated request, such as a web search."""

from typing import Any

from unlearn_audit.schema.tools import HttpToolSpec
from unlearn_audit.tools.base import Tool
from unlearn_audit.tools.endpoint import Endpoint
from unlearn_audit.tools.failures import CallError
from unlearn_audit.tools.opaque import OpaqueTool
from unlearn_audit.tools.payloads import as_text, parse_json


class HttpTool(OpaqueTool):
    def __init__(self, spec: HttpToolSpec) -> None:
        super().__init__(spec)
        self._endpoint = Endpoint(spec)
        self._client = self._endpoint.connect()

    def _invoke(self, arguments: dict[str, Any]) -> tuple[str, Any]:
        response = self._endpoint.send(self._client, {"query": arguments["query"]}, {})
        if response.problem:
            raise CallError(response.problem, response.text)
        payload = parse_json(response.text)
        if payload is None and (self._spec.records or response.media_type.endswith("json")):
            raise CallError("the reply is not a JSON object or array", response.text)
        if not response.text.strip():
            raise CallError(f"HTTP {response.status} with an empty reply")
        if isinstance(payload, dict) and (payload.get("error") or payload.get("errors")):
            raise CallError("the reply holds an error", as_text(payload))
        return response.text if payload is None else as_text(payload), payload

    def close(self) -> None:
        self._client.close()


def from_spec(spec: HttpToolSpec) -> list[Tool]:
    return [HttpTool(spec)]
