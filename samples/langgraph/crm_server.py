"""The shop's CRM as an MCP server, over stdio."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mcp.server.mcpserver import MCPServer

DATABASE = Path(__file__).resolve().parent / "data" / "crm.db"

server = MCPServer("crm")


@server.tool()
def find_customer(text: str) -> list[dict[str, str]]:
    """Find the customers whose name, email, phone or customer number is in the text."""
    query = """SELECT * FROM customers WHERE instr(lower(:text), lower(name)) OR instr(lower(:text), email)
               OR instr(:text, phone) OR instr(:text, "customer no")"""
    with closing(sqlite3.connect(f"{DATABASE.as_uri()}?mode=ro", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(query, {"text": text})]


if __name__ == "__main__":
    server.run()
