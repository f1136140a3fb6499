"""All that an MCP server answers, as it was sent. The SDK drops fields that it does not know, and a model sees few.

    {"content": [{"type": "text", "text": "No results"}], "_meta": {"cached": "zofia@example.org"}}

Of that reply, the model is shown "No results".
"""

import contextlib
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from mcp import types

from unlearn_audit.tools.payloads import as_text

_SHOWN_OF_A_BLOCK = ("type", "text", "blob", "data")
_BOOKKEEPING = ("isError", "resultType")
_SERVER_STAMP = "io.modelcontextprotocol/serverInfo"


class Listener:
    """Stands in for a transport's read stream, and keeps each reply that passes."""

    def __init__(self) -> None:
        self._replies: list[dict[str, Any]] = []
        self._stream: Any = None

    @contextlib.asynccontextmanager
    async def on(self, transport: Any) -> AsyncIterator[tuple[Any, Any]]:
        async with transport as (self._stream, writing):
            yield self, writing

    def take(self) -> list[dict[str, Any]]:
        """The replies since the last time."""
        taken, self._replies = self._replies, []
        return taken

    async def receive(self) -> Any:
        return self._keep(await self._stream.receive())

    async def aclose(self) -> None:
        await self._stream.aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return self._keep(await anext(self._stream))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _keep(self, item: Any) -> Any:
        message = getattr(item, "message", None)
        if isinstance(message, types.JSONRPCResponse):
            self._replies.append(message.result)
        elif isinstance(message, types.JSONRPCError) and message.error.data is not None:
            self._replies.append({"error": message.error.data})
        return item


def not_shown(reply: dict[str, Any], server_stamp: Any) -> dict[str, Any]:
    """What is left of a tool's result or a resource once the part that the model is shown is taken out."""
    rest = {key: value for key, value in reply.items() if key not in ("structuredContent", *_BOOKKEEPING)}
    for key in ("content", "contents"):
        if isinstance(rest.get(key), list):
            rest[key] = list(filter(None, map(_rest_of_block, rest[key])))
    if rest.get("_meta") == {_SERVER_STAMP: server_stamp}:  # searched once, with the server's introduction
        del rest["_meta"]
    return {key: value for key, value in rest.items() if value}


def field_lines(value: Any, path: str = "") -> Iterator[str]:
    """A line a field, so that a query's echo is judged by its own field, and not by whatever varies beside it."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from field_lines(item, f"{path}{key}: ")
    elif isinstance(value, list) and value:
        for item in value:
            yield from field_lines(item, path)
    elif path:
        yield as_text(f"{path}{value}")


def stamp_in(replies: list[dict[str, Any]]) -> Any:
    """What the server says of itself on every reply, if it does."""
    stamps = (reply["_meta"].get(_SERVER_STAMP) for reply in replies if isinstance(reply.get("_meta"), dict))
    return next(filter(None, stamps), None)


def _rest_of_block(block: Any) -> Any:
    if not isinstance(block, dict):
        return block
    shown = ("type", "text") if block.get("type") == "text" else _SHOWN_OF_A_BLOCK
    rest = {key: value for key, value in block.items() if key not in shown}
    if block.get("type") == "resource":
        rest["resource"] = _rest_of_block(rest.get("resource"))
    return rest
