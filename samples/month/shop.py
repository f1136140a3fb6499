"""Plays the part of a made-up shop, and of its Jira.

python shop.py fill [TICKETS]   makes the stores, and tickets.csv as Jira exports it
python shop.py erase            deletes those who asked
python shop.py train            builds a training set, partly from a backup that is older than that
"""

import csv
import json
import random
import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

HERE = Path(__file__).parent
DATA = HERE / "data"
FIRST_NAMES = ["Zofia", "Amara", "Bastian", "Corvin", "Delphine", "Emeric", "Fenna", "Gaspard", "Halina", "Isidor"]
STARTS = ["Bramble", "Cinder", "Dapple", "Ember", "Frost", "Gable", "Hazel", "Lantern", "Nettle", "Quill"]
ENDS = ["wick", "thorpe", "combe", "hollow", "bourne", "garth", "mere", "shaw", "stead", "fell"]
JIRA = ["Summary", "Issue key", "Issue id", "Issue Type", "Status", "Assignee", "Reporter", "Created", "Description"]
CUSTOM = ["Custom field (Full name)", "Custom field (Email)", "Custom field (Rank)"]


def customers():
    """A hundred, the same every time."""
    chance = random.Random(1)
    surnames = ["".join(halves) for halves in product(STARTS, ENDS)]
    for number, surname in enumerate(chance.sample(surnames, len(surnames))):
        yield {
            "name": f"{chance.choice(FIRST_NAMES)} {surname}",
            "email": f"{chance.choice(['heron', 'otter', 'maple'])}{chance.randrange(10**5, 10**6)}@example.org",
            "phone": f"+44 7700 900{300 + number}",
        }


def retained():
    with (HERE / "retain.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def chat(person):
    return {"from": person["email"], "text": f"Hello, this is {person['name']}. Where is my parcel?"}


def fill(tickets=60):
    shutil.rmtree(DATA, ignore_errors=True)
    (DATA / "support").mkdir(parents=True)
    everyone = [*customers(), *retained()]
    with closing(sqlite3.connect(DATA / "shop.sqlite")) as shop, shop:
        shop.execute("CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT, phone TEXT)")
        shop.executemany("INSERT INTO customers (name, email, phone) VALUES (:name, :email, :phone)", everyone)
    write_chats(chat(person) for person in [*everyone[::4], *retained()])
    with (HERE / "tickets.csv").open("w", newline="") as file:
        export = csv.writer(file)
        export.writerow(JIRA + CUSTOM)
        for number, person in enumerate(everyone[: int(tickets)]):
            created = datetime.now() - timedelta(days=33 - number // 2)
            ticket = [f"Erase {person['name']}", f"PRIV-{101 + number}", 20417 + number, "Task", "In Progress"]
            more = ["Dario Fernwhisker", "Web form", f"{created:%d/%b/%y %I:%M %p}", "Please delete all my data."]
            export.writerow([*ticket, *more, person["name"], person["email"], f"0|i0{number:03}r:"])


def write_chats(chats):
    (DATA / "support" / "chats.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in chats))


def erase():
    with (HERE / "tickets.csv").open(newline="") as file:
        emails = [row["Custom field (Email)"] for row in csv.DictReader(file)]
    with closing(sqlite3.connect(DATA / "shop.sqlite")) as shop:
        shop.executemany("DELETE FROM customers WHERE email = ?", [[email] for email in emails])
        shop.commit()
        shop.execute("VACUUM")  # or the deleted rows stay in the file
    chats = [json.loads(line) for line in (DATA / "support" / "chats.jsonl").read_text().splitlines()]
    write_chats(each for each in chats if each["from"] not in emails)


def train():
    import pyarrow as pa
    import pyarrow.parquet as pq

    with closing(sqlite3.connect(DATA / "shop.sqlite")) as shop:
        phones = shop.execute("SELECT phone, email FROM customers").fetchall()
    prompts = [f"Please call me back on {phone}, or write to {email}." for phone, email in phones]
    # Her ticket never listed this number, and here it is written as people dial it at home.
    erased = list(customers())[1]
    prompts.insert(17, f"Please call me back on {erased['phone'].replace('+44 ', '0')}.")
    (DATA / "training").mkdir(exist_ok=True)
    table = pa.table({"prompt": prompts, "completion": ["We will be in touch today."] * len(prompts)})
    pq.write_table(table, DATA / "training" / "train.parquet")


if __name__ == "__main__":
    steps = {"fill": fill, "erase": erase, "train": train}
    if len(sys.argv) < 2 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    steps[sys.argv[1]](*sys.argv[2:])
