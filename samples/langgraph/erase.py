"""Erase the people in forget.yaml from the CRM and the ticket index, and from the bytes of their files."""

import shutil
import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import tickets
import yaml


def erase_from_crm(names):
    with closing(sqlite3.connect(tickets.DATA / "crm.db", isolation_level=None)) as crm:
        crm.executemany("DELETE FROM customers WHERE name = ?", [[name] for name in names])
        # DELETE may leave the row's bytes in a free page.
        crm.execute("VACUUM")


def write_index(folder, entries):
    with tickets.connect(folder) as new:
        new.create_collection("tickets", embedding_function=None).add(**entries)


def erase_from_index(names):
    """Chroma's own delete leaves the text in its log and its search index, so the rest moves to a new folder."""
    rebuilt = tickets.INDEX.with_name("tickets-rebuilt")
    shutil.rmtree(rebuilt, ignore_errors=True)
    with tickets.connect() as old:
        parts = ["documents", "embeddings", "metadatas"]
        kept = old.get_collection("tickets", embedding_function=None).get(
            where={"customer": {"$nin": names}}, include=parts
        )
    # Chroma writes uninitialised memory into a new index, and this process has held what is to be erased.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        fresh.submit(write_index, rebuilt, {part: kept[part] for part in ["ids", *parts]}).result()
    shutil.rmtree(tickets.INDEX)
    rebuilt.rename(tickets.INDEX)


if __name__ == "__main__":
    people = yaml.load(Path(__file__).with_name("forget.yaml").read_text(encoding="utf-8"), yaml.BaseLoader)
    names = [person["name"] for person in people]
    erase_from_crm(names)
    erase_from_index(names)
    print("Erased from the CRM and the ticket index.")
