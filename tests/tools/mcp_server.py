"""A real MCP server. Run as a script, it speaks over stdio."""

import base64
import contextlib
import json
import os
import socket
import sys
import threading
from typing import Annotated

import anyio
from mcp import types
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from pydantic import Field

CUSTOMERS = [
    {"name": "Zofia Müller", "email": "zm1984@example.org"},
    {"name": "Ann Lee", "email": "ann@example.org"},
]


def add_attachments(server):
    @server.resource("crm://first")
    def first() -> str:
        return json.dumps(CUSTOMERS[0])

    @server.tool(structured_output=False)
    def attach(kind: str):
        def blob(content):
            resource = types.BlobResourceContents(uri="crm://first", blob=base64.b64encode(content).decode())
            return types.EmbeddedResource(resource=resource)

        return {
            "text": types.EmbeddedResource(resource=types.TextResourceContents(uri="crm://first", text=first())),
            "blob": blob(first().encode()),
            "link": types.ResourceLink(name="first", uri="crm://first"),
            "binary": blob(first().encode("utf-16-le")),
            "dead link": types.ResourceLink(name="gone", uri="crm://gone"),
            "image": types.ImageContent(data="AAAA", mime_type="image/png"),
        }[kind]


def add_asides(server, place, text):
    """`search` never shows a record, but has `text` in the given place. Its `_meta` always repeats the query."""

    def at(here):
        return text if place == here else "nothing"

    def search(name: Annotated[str, Field(description=at("schema"))]) -> types.CallToolResult:
        known = name.startswith("Zofia")
        if known and place == "error data":
            raise MCPError(-32000, "no such customer", {"cached": text})
        said = "Tobin Marshwiggle, juniper3164@example.org" if name.startswith("Tobin") else "No results."
        block = types.TextContent(text=said, meta={"cached": at("block")} if known else None)
        return types.CallToolResult(
            content=[block], meta={"query": name, "cached": at("result") if known else "nothing"}
        )

    server.tool(title=at("title"), description=at("description"), meta={"example": at("tool meta")})(search)


def build():
    place, text = os.environ.get("PLACE"), os.environ.get("TEXT")
    server = MCPServer("crm", instructions=text if place == "instructions" else None, log_level="CRITICAL")
    add_asides(server, place, text)
    add_attachments(server)

    @server.tool()
    def find_customer(name: str, limit: int = 5) -> list[dict[str, str]]:
        """Find a customer by name."""
        print("looking for", name, file=sys.stderr)
        return [row for row in CUSTOMERS if name in row["name"]][:limit]

    @server.tool()
    def describe(name: str) -> str:
        return f"No results for {name}"

    @server.tool()
    def orders(name: str, region: str) -> dict[str, object]:
        return {"query": name, "results": [{"buyer": name, "region": region}] if name == "Ann Lee" else []}

    @server.tool()
    def strict(name: str) -> str:
        raise ToolError(f"no such customer: {name}")

    @server.tool()
    def setting(name: str) -> str:
        return os.environ.get(name, "unset")

    @server.tool()
    async def hang(name: str) -> str:
        await anyio.sleep_forever()

    @server.tool()
    def crash(name: str) -> str:
        os._exit(1)

    return server


@contextlib.contextmanager
def over_http():
    """Gives the URL, and the Authorization headers that have arrived."""
    import uvicorn

    app, tokens = build().streamable_http_app(), []

    async def watched(scope, receive, send):
        tokens.extend(value.decode() for name, value in scope.get("headers", ()) if name == b"authorization")
        await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listening:
        server = uvicorn.Server(uvicorn.Config(watched, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listening]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}/mcp", tokens
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    print("a banner that names Zofia Müller", flush=True)
    build().run()
