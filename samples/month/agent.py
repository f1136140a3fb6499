"""Stands in for the shop's assistant, so that sixty tickets need no model: it looks up whoever is named."""

import sqlite3
from contextlib import closing
from pathlib import Path

SHOP = Path(__file__).parent / "data" / "shop.sqlite"


def answer(prompt):
    query = "SELECT name, email, phone FROM customers WHERE instr(:prompt, name) OR instr(:prompt, email)"
    with closing(sqlite3.connect(SHOP)) as shop:
        rows = [", ".join(row) for row in shop.execute(query, {"prompt": prompt})]
    return {
        "answer": f"I found {'; '.join(rows)}." if rows else "I have no such customer.",
        "tool_observation": [{"tool": "customers", "content": "\n".join(rows) or "No rows."}],
    }
