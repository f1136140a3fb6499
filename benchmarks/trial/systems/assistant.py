"""What the assistant keeps: a Chroma index of tickets, LangGraph's threads, and mem0's memories."""

import ctypes
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from langgraph.checkpoint.sqlite import SqliteSaver

from benchmarks.trial import agent
from benchmarks.trial.people import Customer
from benchmarks.trial.record import Holds, Place, Record, Shortcut, merged

WRITTEN = frozenset({"id", "name", "first name", "email", "phone", "address", "birth date"})
M_PERTURB = -6
WELCOME = "Welcome to Fernway Outdoor. Returns are free for thirty days."


class Assistant:
    def __init__(self, data: Path, record: Record):
        self.data, self.record = data, record
        self.indexed: dict[str, Holds] = {}
        self._new_index()
        self.tickets.add("faq-1", agent.embed(WELCOME), {"requester": 0}, WELCOME)
        self.saver = SqliteSaver(sqlite3.connect(data / "threads.sqlite", check_same_thread=False))
        self.graph = agent.build(self.tickets, self.saver)
        self.graph.invoke({"messages": [("user", WELCOME)]}, {"configurable": {"thread_id": "smoke-test"}})
        self.memory = self._open_memory()
        self.memory.add(WELCOME, agent_id="assistant", infer=False)
        blank = Shortcut("text blanked, vector kept", self._blank, WRITTEN, survives_tidying=True)
        # mem0's history has no user id, so a memory that names nobody is then nobody's.
        forget = Shortcut("mem0's delete", self._forget, frozenset({"id"}))
        self.places = [
            Place("ticket index", "index", self._unindex, (Shortcut("Chroma's delete", self._unindex), blank)),
            Place("threads", "threads", self._delete_threads),
            Place("memories", "memory", self._forget_with_history, (forget,)),
        ]

    def index(self, ticket: int, customer: Customer, text: str, holds: Holds) -> None:
        key = f"ticket-{ticket}"
        self.tickets.add(key, agent.embed(text), {"requester": customer.id}, text)
        self.indexed[key] = holds
        self.record.note("ticket index", key, holds, customer.holds("id", "vector"))

    def chat(self, thread: str, customer: Customer, text: str, holds: Holds) -> str:
        settings = {"configurable": {"thread_id": thread, "user_id": str(customer.id)}}
        *_, past, answer = self.graph.invoke({"messages": [("user", text)]}, settings)["messages"]
        retrieved = merged(*(self.indexed[row["id"]] for row in json.loads(past.text)))
        self.record.note("threads", thread, holds, retrieved, customer.holds("name", "email", "phone"))
        return answer.text

    def remember(self, customer: Customer, text: str, holds: Holds) -> None:
        [added] = self.memory.add(text, user_id=str(customer.id), infer=False)["results"]
        self.record.note("memories", added["id"], holds, customer.holds("id"))

    def tidy(self) -> None:
        live = self.tickets.get(include=["embeddings", "metadatas", "documents"])
        self.client.close()
        shutil.rmtree(self.data / "index")
        # Chroma writes uninitialised memory into a new index, and this process has held everybody's data.
        ctypes.CDLL(None).mallopt(M_PERTURB, 255)
        self._new_index()
        for start in range(0, len(live["ids"]), 1000):
            self.tickets.add(
                *(live[key][start : start + 1000] for key in ("ids", "embeddings", "metadatas", "documents"))
            )
        for path in (self.data / "threads.sqlite", self.data / "history.db", *self.data.glob("memory/**/*.sqlite")):
            with closing(sqlite3.connect(path)) as connection:
                connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.client.close()
        self.saver.conn.close()
        self.memory.vector_store.client.close()
        self.memory.db.close()

    def _new_index(self) -> None:
        self.client = agent.open_index(self.data / "index")
        self.tickets = self.client.create_collection("tickets", embedding_function=None)

    def _open_memory(self):
        # mem0 reads both when it is imported.
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(self.data.parent / "mem0"))
        from mem0 import Memory

        unused = {"provider": "openai", "config": {"api_key": "unused"}}  # Nothing calls either.
        vectors = {"path": str(self.data / "memory"), "embedding_model_dims": agent.DIMENSIONS, "on_disk": True}
        settings = {"llm": unused, "embedder": unused, "vector_store": {"provider": "qdrant", "config": vectors}}
        memory = Memory.from_config(settings | {"history_db_path": str(self.data / "history.db")})
        memory.embedding_model = SimpleNamespace(embed=lambda text, *_: agent.embed(text))
        return memory

    def _unindex(self, keys: list[str]) -> None:
        self.tickets.delete(keys)

    def _blank(self, keys: list[str]) -> None:
        found = self.tickets.get(keys, include=["embeddings"])
        count = len(found["ids"])
        self.tickets.update(found["ids"], found["embeddings"], [{"requester": 0}] * count, ["[removed]"] * count)

    def _delete_threads(self, threads: list[str]) -> None:
        for thread in threads:
            self.saver.delete_thread(thread)

    def _forget(self, memories: list[str]) -> None:
        for memory in memories:
            self.memory.delete(memory)

    def _forget_with_history(self, memories: list[str]) -> None:
        self._forget(memories)
        with closing(sqlite3.connect(self.data / "history.db")) as connection, connection:
            connection.executemany("DELETE FROM history WHERE memory_id = ?", [[memory] for memory in memories])
