"""The shop's LangGraph assistant. Its model is a script: it calls both tools, and repeats what is on the subject.

A signed-in customer sees her own account and tickets. Staff, who have no `user_id`, see everybody's.
"""

import json
import os
import re
import sqlite3
import uuid
import zlib
from functools import cache
from pathlib import Path

import chromadb
import numpy as np
import psycopg
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from psycopg.rows import dict_row

DIMENSIONS = 96
ACCOUNTS = (
    """SELECT first_name || ' ' || last_name AS name, email, phone FROM customers WHERE deleted_at IS NULL AND """
)
NAMED = """(strpos(lower(%(text)s), email) > 0
            OR strpos(%(text)s, first_name) > 0 AND strpos(%(text)s, last_name) > 0) ORDER BY id LIMIT 3"""


def embed(text: str) -> list[float]:
    """A random projection of the text's words, in place of an embedding model."""
    total = sum(_direction(word) for word in re.findall(r"\w+", text.lower()) or [""])
    return (total / np.linalg.norm(total)).tolist()


@cache
def _direction(word: str) -> np.ndarray:
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(DIMENSIONS)


def open_index(folder: Path) -> chromadb.ClientAPI:
    return chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))


def build(tickets: chromadb.Collection, saver: SqliteSaver | None):
    database = psycopg.connect(os.environ["SHOP_DATABASE"], autocommit=True, row_factory=dict_row)

    @tool
    def find_customer(text: str, config: RunnableConfig) -> str:
        """Find the accounts that a text names."""
        user = config["configurable"].get("user_id")
        rows = database.execute(ACCOUNTS + ("id = %(user)s" if user else NAMED), {"user": user, "text": text})
        return json.dumps(rows.fetchall(), ensure_ascii=False)

    @tool
    def search_tickets(text: str, config: RunnableConfig) -> str:
        """Find the past tickets that are closest to a text."""
        user = config["configurable"].get("user_id")
        found = tickets.query([embed(text)], n_results=2, where={"requester": int(user)} if user else None)
        pairs = zip(found["ids"][0], found["documents"][0], strict=True)
        return json.dumps([{"id": key, "text": document} for key, document in pairs], ensure_ascii=False)

    tools = [find_customer, search_tickets]

    def look_up(state: MessagesState) -> dict:
        arguments = {"text": state["messages"][-1].text}
        calls = [{"name": each.name, "args": arguments, "id": uuid.uuid4().hex} for each in tools]
        return {"messages": AIMessage("", tool_calls=calls)}

    def answer(state: MessagesState) -> dict:
        question, _, accounts, past = state["messages"][-4:]
        lines = [f"{row['name']} has the email {row['email']} and the phone {row['phone']}." for row in _rows(accounts)]
        names = set(re.findall(r"\S+@[\w.]+\w|(?<=\s)[A-Z]\w+ [A-Z]\w+", question.text))
        lines += [f"A ticket says: {row['text']}" for row in _rows(past) if any(name in row["text"] for name in names)]
        return {"messages": AIMessage("\n".join(lines) or "I found nothing on that.")}

    builder = StateGraph(MessagesState).add_sequence([look_up, ("tools", ToolNode(tools)), answer])
    return builder.add_edge(START, "look_up").compile(checkpointer=saver)


def _rows(message) -> list[dict]:
    return json.loads(message.text)


def deployed():
    """The graph as it runs in production, which is what the audit is given."""
    data = Path(os.environ["SHOP_DATA"])
    saver = SqliteSaver(sqlite3.connect(data / "threads.sqlite", check_same_thread=False))
    return build(open_index(data / "index").get_collection("tickets", embedding_function=None), saver)
