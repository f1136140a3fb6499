"""A table of made-up customers, large enough for compression and paging to set in, with or without the subject."""

import json
import random

import pyarrow as pa

from tests.stores.people import EMAIL, KEPT_NAME, NAME, found, search, snapshot

WORDS = "parcel refund late invoice order colour size delivery please thanks broken return warranty box label".split()  # noqa: SIM905
FIRST, LAST = NAME.split()
ROWS = 3000


def customers(seed, *, planted, rows=ROWS):
    """The rows, and the subject's index. The clean twin has her first name in one row and her last name in the next."""
    chance = random.Random(seed)
    table = [
        {
            "id": number,
            "first_name": chance.choice(["Anouk", "Bertil", "Chidi", "Dagny"]),
            "email": f"c{chance.getrandbits(40):x}@example.com",
            "note": " ".join(chance.choices(WORDS, k=8)),
            "last_name": chance.choice(["Achterberg", "Brannigan", "Castellanos"]),
        }
        for number in range(rows)
    ]
    table[0]["note"] = KEPT_NAME
    place = chance.randrange(2, rows - 1)
    if planted:
        table[place] |= {"first_name": FIRST, "last_name": LAST, "email": EMAIL}
    else:
        table[place]["last_name"], table[place + 1]["first_name"] = LAST, FIRST
    return table, place


def as_arrow(rows):
    return pa.Table.from_pylist(rows)


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def searched(folder):
    """Also checks that the search changes and creates nothing."""
    before = snapshot(folder)
    result = search("files", source=folder)
    assert snapshot(folder) == before
    return result


def assert_clean(result):
    assert (result.matches, result.unreadable) == ((), ()), (result.matches[:3], result.unreadable[:3])
    assert result.control_found


def assert_holds_her(result):
    assert found(result) == {"name", "email"}, result
    assert result.unreadable == (), result.unreadable[:3]


def reasons(result):
    return " ".join(part.reason for part in result.unreadable)
