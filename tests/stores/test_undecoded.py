"""Numbers and short blobs that may be a person's data in a code that nobody here can read."""

import csv
import hashlib
import io
import json
import random
import sqlite3
import uuid
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from pyarrow import parquet

from tests.stores.papers import search_file
from tests.stores.people import EMAIL, FORGET, KEPT_NAME, RETAIN, found, search
from unlearn_audit.matching import Matcher, sifting
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores import search_store, short_blobs
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.token_ids import TOKEN_IDS

TOKENS = [57, 9412, 544, 337, 21076, 220, 1731, 13, 9412, 2, 383, 48021]
LONG = [*TOKENS, 290, 11, 30817, 262, 7, 1403, 319, 25, 640, 17702, 284, 13]


def lines(record):
    """One such record, among many that a search in bulk passes over."""
    plain = [json.dumps({"note": f"Order {number} is late."}) for number in range(40)]
    return "\n".join([*plain, json.dumps(record), *plain])


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def database(column, *values):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE customers (id INTEGER PRIMARY KEY, {column})")
        connection.executemany(f"INSERT INTO customers ({column}) VALUES (?)", zip(values))
        connection.commit()
        return connection.serialize()


def columnar(**columns):
    parquet.write_table(pa.table(columns), data := io.BytesIO())
    return data.getvalue()


TOKENISED = {
    "named.jsonl": lines({"input_ids": TOKENS, "attention_mask": [1] * len(TOKENS)}),
    "short.jsonl": lines({"prompt_token_ids": TOKENS[:3]}),
    "labels.jsonl": lines({"labels": [-100] * 90 + TOKENS}),
    "unnamed.jsonl": lines(TOKENS),
    "vague.jsonl": lines({"text": TOKENS + [0] * 50}),
    "any name.jsonl": lines({"ticket": LONG}),
    "in a string.jsonl": lines({"body": json.dumps({"ids": list(map(str, TOKENS))})}),
    "batches.json": json.dumps({"input_ids": [TOKENS, TOKENS]}, indent=8),
    "flat.json": json.dumps(LONG * 200),
    "a.yaml": "".join(["tokens:\n", *(f"- {number}\n" for number in TOKENS)]),
    "lists.csv": table(["id", "tokens"], *([number, TOKENS] for number in range(5))),
    "arrays.csv": table(["id", "encoded"], [1, np.array(LONG)]),
    "cells.csv": table(TOKENS, TOKENS),
    "dump.sql": f"INSERT INTO train (id, ids) VALUES (1, '{set(TOKENS)}');",
    "a.db": database("content", json.dumps(TOKENS), json.dumps(LONG)),
    "strings.parquet": columnar(x=["none", " ".join(map(str, TOKENS))]),
    "server.log": "Started.\n" * 30 + f"Received request 4: prompt_token_ids: {TOKENS}, lora: None\n",
    "train.txt": "\n".join(" ".join(map(str, ids)) for ids in [TOKENS, LONG] * 5),
}
CHANCE = random.Random(0)
ORDINARY = {
    "orders.jsonl": "\n".join(json.dumps({"product_ids": CHANCE.sample(range(90_000), size)}) for size in range(60)),
    "usage.jsonl": lines({"prompt_tokens": 412, "tokens_per_day": TOKENS, "offsets": sorted(LONG)}),
    "masks.jsonl": lines({"labels": [0, 3, 4, 0, 0, 7, 1, 12] * 4, "token_type_ids": [0, 1] * 20}),
    "readings.jsonl": lines({"data": [CHANCE.randrange(4000, 9000) for _ in range(99)]}),
    "vectors.jsonl": lines({"x": [CHANCE.random() for _ in range(99)]}),
    "sales.csv": table([f"shop_{letter}" for letter in "abcdefghijkl"], TOKENS),
    "manual.txt": f"The table of widths, which every printer has built in, starts so: {TOKENS}",
}


@pytest.fixture(params=["one by one", "in bulk"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(sifting, "ENOUGH_TO_COMPILE", 0 if request.param == "in bulk" else 2**60)


def searched(folder, name, content, forget=FORGET):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return search_store(FilesStore("files", folder), forget, RETAIN)


@pytest.mark.parametrize("name", TOKENISED)
def test_token_ids_are_unreadable_once_however_they_are_saved(tmp_path, either_way, name):
    assert [part.reason for part in searched(tmp_path, name, TOKENISED[name]).unreadable] == [TOKEN_IDS]


@pytest.mark.parametrize("name", ORDINARY)
def test_other_numbers_are_cleared(tmp_path, name):
    assert searched(tmp_path, name, ORDINARY[name]).unreadable == ()


def test_a_reviewer_answers_for_one_column_of_token_ids(tmp_path):
    (tmp_path / "a.jsonl").write_text(lines({"input_ids": TOKENS, "name": KEPT_NAME, "x": TOKENS}) * 2)
    accept = [{"match": "a.jsonl, column input_ids", "reviewer": "A. Reviewer", "reason": "Its text is listed"}]
    result = search("files", source=tmp_path, accept=accept)
    assert (result.accepted, [part.locator for part in result.unreadable]) == ((1,), ["file a.jsonl, column x"])


def test_a_list_of_bytes_is_read_as_their_text(tmp_path, either_way):
    result = searched(tmp_path, "a.jsonl", lines({"type": "Buffer", "data": list(EMAIL.encode())}))
    assert (found(result), result.unreadable) == ({"email"}, ())


def encrypted(text):
    return AESSIV(bytes(32)).encrypt(text.encode(), None)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("value", encrypted("zm84@example.org")),
        ("email", encrypted("Lyon")),
        ("email", uuid.UUID(int=7**40, version=4).bytes),
        ("surname", encrypted("Müller")[16:]),
        ("tax_id", encrypted("4417")),
        ("customer_id_enc", encrypted("4417")),
    ],
)
def test_a_short_blob_that_may_be_encrypted_is_unreadable_once(tmp_path, column, value):
    [part] = search_file(tmp_path, "a.db", database(column, value, value)).unreadable
    assert (part.reason, part.locator) == (short_blobs.UNEXPLAINED, f"file a.db, table customers, column {column}")


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("password_hash", hashlib.sha256(b"made up").digest()),
        ("orderId", encrypted("Lyon")[:12]),
        ("owner", uuid.UUID(int=7**40, version=4).bytes),
        ("flags", b"\x81\x02"),
    ],
)
def test_a_short_blob_is_cleared_by_its_label_or_its_form(tmp_path, column, value):
    result = search_file(tmp_path, "a.db", database(column, value))
    assert (result.unreadable, result.cleared) == ((), {short_blobs.KIND: 1})


@pytest.mark.parametrize("order", ["big", "little"])
def test_a_packed_number_is_searched_as_a_number(tmp_path, order):
    forget = Matcher([Subject(id="s1", name="", facts=(Fact(field="no", kind="identifier", value="4915112345678"),))])
    assert searched(tmp_path, "a.db", database("value", (4915112345678).to_bytes(8, order)), forget).matches
