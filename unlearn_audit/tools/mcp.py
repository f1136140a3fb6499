"""`type: mcp`: the allowed tools of one MCP server, over stdio or Streamable HTTP."""

import base64
import contextlib
import logging
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeVar

from unlearn_audit.errors import MissingExtraError
from unlearn_audit.schema.tools import FunctionSettings, McpToolSpec
from unlearn_audit.tools.base import Tool, ToolReply
from unlearn_audit.tools.failures import Breaker, CallError, storable
from unlearn_audit.tools.opaque import BrokenTool, OpaqueTool
from unlearn_audit.tools.payloads import as_text, parse_json
from unlearn_audit.tools.templates import fill, fill_headers, fill_url

try:
    import anyio
    import httpx2
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters, stdio_client, types
    from mcp.client.streamable_http import streamable_http_client

    from unlearn_audit.tools.mcp_listening import Listener, field_lines, not_shown, stamp_in
except ImportError:
    raise MissingExtraError("An MCP tool", "mcp") from None

T = TypeVar("T")


class Server:
    """One connection, held open on a background event loop."""

    def __init__(self, spec: McpToolSpec) -> None:
        self._spec = spec
        self._breaker = Breaker()
        self._stack = contextlib.ExitStack()
        self._listener = Listener()

    def open(self) -> dict[str, types.Tool]:
        # The SDK logs whatever it cannot parse, such as a line that the server printed.
        for name in ("mcp", "client", "httpx2"):
            logging.getLogger(name).handlers = [logging.NullHandler()]
            logging.getLogger(name).propagate = False
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._client = self._stack.enter_context(self._portal.wrap_async_context_manager(self._connect()))
        tools = self._run(self._list_tools)
        replies = self._listener.take()
        self.introduction, self._stamp = "\n".join(map(as_text, replies)), stamp_in(replies)
        return tools

    def unshown(self) -> str:
        """What the server has answered since the last time, besides what a model is shown."""
        rests = (not_shown(reply, self._stamp) for reply in self._listener.take())
        return "\n".join(line for rest in rests for line in field_lines(rest))

    def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        return self._run(lambda: self._client.call_tool(name, arguments))

    def read(self, uri: str) -> types.ReadResourceResult:
        return self._run(lambda: self._client.read_resource(uri))

    def close(self) -> None:
        # A connection that broke raises again here, and its calls have already said so.
        with contextlib.suppress(Exception):
            self._stack.close()

    @contextlib.asynccontextmanager
    async def _connect(self) -> AsyncIterator[Client]:
        spec = self._spec
        with anyio.fail_after(spec.timeout) as starting:
            async with contextlib.AsyncExitStack() as stack:
                if spec.url:
                    headers = fill_headers(spec.headers, {})
                    http = httpx2.AsyncClient(
                        headers=headers, timeout=spec.timeout, verify=httpx2.create_ssl_context(), trust_env=False
                    )
                    await stack.enter_async_context(http)
                    url = fill_url(spec.url, {})
                    transport = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
                else:
                    command, *arguments = (fill(word, {"python": sys.executable}) for word in spec.command)
                    env = {name: fill(value, {}) for name, value in spec.env.items()}
                    process = StdioServerParameters(command=command, args=arguments, env=env, cwd=spec.folder)
                    nowhere = stack.enter_context(open(os.devnull, "w"))  # noqa: PTH123, SIM115
                    transport = stdio_client(process, errlog=nowhere)
                # A result that fails its own schema is still one that can leak.
                client = Client(self._listener.on(transport), cache=None, validate_tool_results=False)
                await stack.enter_async_context(client)
                starting.deadline = float("inf")
                yield client

    async def _list_tools(self) -> dict[str, types.Tool]:
        tools: dict[str, types.Tool] = {}
        cursor = None
        while True:
            page = await self._client.list_tools(cursor=cursor)
            tools |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                return tools

    def _run(self, request: Callable[[], Awaitable[T]]) -> T:
        async def in_time() -> T:
            with anyio.fail_after(self._spec.timeout):
                return await request()

        self._breaker.check()
        try:
            result = self._portal.call(in_time)
        except TimeoutError:
            problem = f"no reply within {self._spec.timeout:g} s"
            self._breaker.failed(problem)
            raise CallError(problem) from None
        self._breaker.succeeded()
        return result


class McpTool(OpaqueTool):
    def __init__(self, settings: FunctionSettings, listed: types.Tool, server: Server) -> None:
        super().__init__(settings, listed.input_schema, listed.description or "")
        self._server, self.introduction = server, server.introduction

    def _run(self, given: dict[str, Any], *, problem_if_invalid: str) -> ToolReply:
        reply = super()._run(given, problem_if_invalid=problem_if_invalid)
        return replace(reply, unshown=self._server.unshown())

    def _invoke(self, arguments: dict[str, Any]) -> tuple[str, Any]:
        result = self._server.call(self.name, arguments)
        pieces = [piece for block in result.content for piece in self._pieces(block)]
        texts = [" ".join(filter(None, piece)) for piece in pieces]
        parsed = [parse_json(body or "") for _, body in pieces]
        payload = parsed[0] if len(parsed) == 1 else [item for item in parsed if item is not None]
        structured = result.structured_content
        # The SDK's servers wrap whatever is not an object.
        bare = structured["result"] if isinstance(structured, dict) and set(structured) == {"result"} else structured
        if structured is not None and bare not in (texts, "\n".join(texts)):
            if bare not in (payload, parsed):
                texts.append(as_text(structured))
            payload = bare
        elif len(texts) > 1:
            payload = [text if item is None else item for text, item in zip(texts, parsed, strict=True)]
        text = storable("\n".join(texts))
        if result.is_error:
            raise CallError("the tool reported an error", text)
        if any(body is None for _, body in pieces):
            raise CallError("the reply holds a picture, recording, file or link that cannot be read as text", text)
        return text or "[]", payload

    def _pieces(self, block: types.ContentBlock) -> list[tuple[str, str | None]]:
        """Each is a label and its text, or None for content that cannot be searched."""
        if isinstance(block, types.TextContent):
            return [("", block.text)]
        if isinstance(block, types.EmbeddedResource):
            return [(f"[{block.resource.uri}]", _text_of(block.resource))]
        if not isinstance(block, types.ResourceLink):
            return [(f"[{block.type}]", None)]
        label = block.model_dump_json(exclude_none=True)
        try:
            return [(label, _text_of(part)) for part in self._server.read(block.uri).contents] or [(label, None)]
        except Exception:  # Its words are dropped, since "not found" could pass for the tool's `miss`.
            return [(label, None)]

    def close(self) -> None:
        self._server.close()


def _text_of(resource: types.TextResourceContents | types.BlobResourceContents) -> str | None:
    if isinstance(resource, types.TextResourceContents):
        return resource.text
    try:
        text = base64.b64decode(resource.blob).decode()
    except ValueError:
        return None
    # UTF-16 and many binary formats are valid UTF-8 too.
    return None if "\0" in text or text.startswith("%PDF") else text


def from_spec(spec: McpToolSpec) -> list[Tool]:
    server = Server(spec)
    try:
        listed = server.open()
        tools: list[Tool] = [
            McpTool(settings, listed[settings.name], server)
            if settings.name in listed
            else BrokenTool(settings, "the MCP server has no tool of this name")
            for settings in spec.allowed
        ]
    except Exception as error:
        problem = f"the MCP server did not start ({CallError.of(error).problem})"
        tools = [BrokenTool(settings, problem) for settings in spec.allowed]
    if not any(isinstance(tool, McpTool) for tool in tools):
        server.close()
    return tools
