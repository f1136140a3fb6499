"""Builds the shop's database, and the two files that are exported from it each night."""

import csv
import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = HERE / "data"


def export(database: sqlite3.Connection) -> None:
    """The courier's list has no names, and the advertiser's only hashes."""
    deliveries = database.execute(
        "SELECT phone, street, city FROM customers JOIN addresses ON addresses.id = address_id"
    )
    emails = database.execute("SELECT email FROM customers")
    audience = [[hashlib.sha256(email.encode()).hexdigest()] for (email,) in emails]
    files = {"deliveries.csv": [("phone", "street", "city"), *deliveries], "campaign.csv": [["email"], *audience]}
    for name, rows in files.items():
        with (DATA / "exports" / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    shutil.rmtree(DATA, ignore_errors=True)
    (DATA / "exports").mkdir(parents=True)
    with closing(sqlite3.connect(DATA / "shop.db")) as shop:
        shop.executescript((HERE / "shop.sql").read_text(encoding="utf-8"))
        export(shop)
