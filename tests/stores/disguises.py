"""Seeded rows in which the subject hides in every way that the matcher or a record's text can undo."""

import base64
import gzip
import json
import random

from tests.stores.people import EMAIL, FORGET, KEPT_NAME, NAME, RETAIN
from unlearn_audit.matching import sifting
from unlearn_audit.stores import search_store
from unlearn_audit.stores.picking import Picker

COLUMNS = ["ref", "first_name", "a", "notes", "b", "data", "c", "surname"]
_FILLERS = ["", "Oslo", "open", "Ines", "Søren Berg", "12.5", "+44 20 7946 0000", "a=1&b=2", 'He said "no"', "x\ny"]
_FILLERS += ["2025-01-02T03:04:05Z", "Zofia", "1b2c3d4e-5f60-4a7b-8c9d-0e1f2a3b4c5d", '{"a": [1, null]}', "Мария"]


def _base64(text):
    return base64.b64encode(text.encode()).decode()


_DISGUISES = [
    lambda text: text,
    str.upper,
    lambda text: text.replace("ü", "ue"),
    lambda text: text.replace("ü", "u\u0308"),
    lambda text: text.replace("@", "+shop@"),
    lambda text: text.encode().decode("latin-1"),
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    lambda text: f"{text[:4]}\x1b[1m{text[4:]}",
    lambda text: json.dumps({"to": f"Hello,\n{text}"}),
    lambda text: json.dumps([json.dumps({"to": text})]),
    lambda text: _base64(f"Write to {text} soon"),
    lambda text: text.encode().hex(),
    lambda text: json.dumps([(data := _base64(f"{'.' * 38} {text} {'.' * 30}"))[:60], data[60:]]),
    lambda text: base64.b64encode(
        gzip.compress(f"{random.Random(0).randbytes(200).hex()} {text}".encode(), mtime=0)
    ).decode(),
    lambda text: "".join(f'data: {{"delta": "{text[at : at + 3]}"}}\n' for at in range(0, len(text), 3)),
]


def hiding_rows(seed, count=400):
    chance, rows = random.Random(seed), []
    for number in range(count):
        row = chance.choices(_FILLERS, k=len(COLUMNS))
        one, other = chance.sample(range(len(COLUMNS)), 2)
        if number % 8 == 3:
            row[one] = chance.choice([NAME, EMAIL, "004417", "Müller, Zofia"])
            for disguise in chance.choices(_DISGUISES, k=chance.choice([1, 1, 2])):
                row[one] = disguise(row[one])
        elif number % 8 == 6:
            one, other = chance.choice([(one, other), (1, 7), (2, 6)])
            row[one] = chance.choice(["Zofia", "ZOFIA", "Zofia Anna", "Dr. Zofia"])
            row[other] = chance.choice(["Müller", "MUELLER", "Muller", "A. Müller"])
        rows.append(row)
    rows[-3][3] = KEPT_NAME
    return rows


def assert_bulk_finds_the_same(store, monkeypatch, *, fewest_passed_over=150):
    monkeypatch.setenv("UNLEARN_AUDIT_WORKERS", "1")
    monkeypatch.setattr(sifting, "ENOUGH_TO_COMPILE", float("inf"))
    slowly = search_store(store, FORGET, RETAIN)
    pickers = []
    monkeypatch.setattr(sifting, "ENOUGH_TO_COMPILE", 0)
    monkeypatch.setattr(
        "unlearn_audit.stores.seeking.Picker", lambda *given: pickers.append(Picker(*given)) or pickers[-1]
    )
    assert search_store(store, FORGET, RETAIN) == slowly
    assert sum(picker.passed_over for picker in pickers) >= fewest_passed_over
    assert slowly.control_found
    assert len(slowly.matches) > 30
    return slowly
