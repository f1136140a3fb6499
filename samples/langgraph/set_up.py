"""Make the shop's data afresh: a CRM and a ticket index, both of which still hold the person to forget."""

import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import tickets
import yaml

HERE = Path(__file__).resolve().parent
COLUMNS = ("name", "email", "phone", "date of birth", "customer no")
COMPLAINTS = ("a late parcel", "a cracked teapot", "a double charge", "a lost voucher", "the wrong size", "a refund")


def people():
    with (HERE / "retain.csv").open(encoding="utf-8") as file:
        yield from csv.DictReader(file)
    for person in yaml.load((HERE / "forget.yaml").read_text(encoding="utf-8"), yaml.BaseLoader):
        facts = {key: fact["value"] if isinstance(fact, dict) else fact for key, fact in person["facts"].items()}
        yield {"name": person["name"], **facts}


def main():
    customers = list(people())
    shutil.rmtree(tickets.DATA, ignore_errors=True)
    tickets.DATA.mkdir()
    with closing(sqlite3.connect(tickets.DATA / "crm.db")) as crm, crm:
        crm.execute('CREATE TABLE customers (name, email, phone, "date of birth", "customer no")')
        crm.executemany(
            "INSERT INTO customers VALUES (?, ?, ?, ?, ?)", [[c[key] for key in COLUMNS] for c in customers]
        )

    texts = [
        f"{customer['name']} wrote from {customer['email']} about {complaint}."
        for customer, complaint in zip(customers, COMPLAINTS, strict=True)
    ]
    with tickets.connect() as chroma:
        chroma.create_collection("tickets", embedding_function=None).add(
            ids=[f"ticket-{number}" for number in range(101, 101 + len(texts))],
            documents=texts,
            embeddings=tickets.embed(texts),
            metadatas=[{"customer": customer["name"]} for customer in customers],
        )
    print(f"Wrote {len(customers)} customers and {len(texts)} tickets to {tickets.DATA}")


if __name__ == "__main__":
    main()
