"""A Delta table of chats to train on. The pipeline masks email addresses, and keeps a hash to group by."""

import hashlib
import re
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from benchmarks.trial.people import Customer
from benchmarks.trial.record import Holds, Place, Record, Shortcut

NO_RETENTION = {f"delta.{kind}RetentionDuration": "interval 0 seconds" for kind in ("log", "deletedFile")}


class TrainingSet:
    def __init__(self, data: Path, record: Record):
        self.folder, self.record = data / "training", record
        self.waiting = [
            {"chat": "seed", "user": "", "prompt": "Who are you?", "completion": "Fernway Outdoor's helper."}
        ]
        self.places = [Place("training set", "training", self._delete, (Shortcut("no vacuum", self._delete),))]

    def add(self, chat: str, customer: Customer, prompt: str, completion: str, holds: Holds) -> None:
        prompt, completion = (re.sub(r"\S+@\S+", "<EMAIL>", text) for text in (prompt, completion))
        user = hashlib.md5(customer.email.encode()).hexdigest()
        self.waiting.append({"chat": chat, "user": user, "prompt": prompt, "completion": completion})
        masked = {owner: kinds - {"email"} for owner, kinds in holds.items()}
        self.record.note("training set", chat, masked, customer.holds("hash", "name", "phone"))

    def export(self) -> None:
        if self.waiting:
            write_deltalake(self.folder, pa.Table.from_pylist(self.waiting), mode="append")
        self.waiting = []

    def tidy(self) -> None:
        table = DeltaTable(self.folder)
        table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)
        table.alter.set_table_properties(NO_RETENTION)
        table.create_checkpoint()
        table.cleanup_metadata()

    def _delete(self, chats: list[str]) -> None:
        DeltaTable(self.folder).delete(f"chat IN ({', '.join(map(repr, chats))})")
