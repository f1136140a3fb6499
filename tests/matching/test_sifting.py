"""The compiled sieve repeats some of the matcher's rules, so it is held to the plain one, which calls them."""

import base64
import random

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unlearn_audit.matching import Matcher
from unlearn_audit.matching.decoding import blobs
from unlearn_audit.matching.needles import Verbatim
from unlearn_audit.matching.sifting import Batch, kernels, tables
from unlearn_audit.matching.sifting.compiled import CompiledSieve
from unlearn_audit.matching.syntaxes import MARKS, rewrites
from unlearn_audit.schema.subjects import Fact, Subject

NAMES = [
    "Zofia Müller",
    "Søren Håkansson",
    "Li Na",
    "Щукин Юрий",
    "김 민준",
    "山田 太郎",
    "Siobhan O'Donnell",
    "Ann Mueller",
]
VALUES = {"email": "zm1984@example.org", "phone": "+49 30 90182244", "identifier": "AC-77120945"}
MATCHER = Matcher(
    [
        Subject(id=f"s{number}", name=name, facts=tuple(Fact(field=k, kind=k, value=v) for k, v in VALUES.items()))
        for number, name in enumerate(NAMES)
    ]
)
DISGUISES = [
    str.upper,
    lambda text: text.replace("ue", "ü"),
    lambda text: text.replace("", "\u200b"),
    lambda text: text.replace("@", "+news@").replace(" ", "+"),
    lambda text: text.encode("unicode_escape").decode(),
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    lambda text: text.encode().decode("latin-1"),
    lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    lambda text: f"{text[:3]}\x1b[31m{text[3:]}",
    lambda text: f"{text[:3]}\x9b31m{text[3:]}",
    lambda text: base64.b64encode(f"to {text}".encode()).decode(),
    lambda text: text.encode().hex(),
    lambda text: text.encode().hex(":"),
    lambda text: text[:-1],
]


def test_both_sieves_pick_the_same_disguised_values():
    chance, texts = random.Random(3), []
    for _ in range(2000):
        text = chance.choice([*NAMES, *VALUES.values(), "nobody at all"])
        for disguise in chance.choices(DISGUISES, k=chance.randrange(3)):
            text = disguise(text)
        around = [
            "".join(chance.choices("ab 1ö.\n€ﷺ"[: chance.choice([8, 8, 9])], k=chance.randrange(50))) for _ in "12"
        ]
        texts.append(f"{around[0]} {text} {around[1]}")
    plain, fast = MATCHER.sieve._plain.sift(texts), MATCHER.sieve._compiled.sift(texts)
    assert 1000 < len(plain) < 1900
    assert [texts[index] for index in plain - fast] == []
    assert all("ﷺ" in texts[index] for index in fast - plain)  # Its form is too long for the table.


PIECES = [
    *MARKS,
    *"aZ09f :-@m;\n\"',{}üÃ¼\x9bж",
    "4d6f",
    "6d ",
    "65:",
    "1b2c3d4e-",
    "5f60-",
    "41626364",
    "u00fc",
    "QUJDREVG",
]

SHAPES = numba.njit(kernels.shapes)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=24).map("".join))
def test_a_text_with_a_layer_to_undo_is_always_flagged(text):
    said = SHAPES(np.frombuffer(text.encode(), np.uint8), tables.pair_table())
    assert said & kernels.MARKED or not list(rewrites(text))
    assert said & kernels.BLOB or not list(blobs(text.encode()))


@pytest.mark.parametrize("length", [1, 2, 3, 8, 9, 10, 32, 33, 50])
def test_a_key_of_any_length_is_found_at_any_place(length):
    key = ("qwertzuiop" * 5)[:length]
    texts = [f"{'7' * before}{key}{'7' * after}" for before in range(4) for after in range(3)]
    sieve = CompiledSieve([Verbatim(key), Verbatim("anotherlongkey")])
    assert sieve.sift([*texts, "7777", key[: min(length, 32) - 1]]) == set(range(len(texts)))


def test_every_umlaut_fits_the_table():
    tables.learn_forms(0xE4)
    tables.learn_forms(0x308)
    assert all(tables.forms[ord(each), 1] for each in "äöüÄÖÜøØåÅ\u0308")


@pytest.mark.parametrize(
    ("record", "picked"),
    [
        ("MÜLLER, Lyon, 1984, zofia", True),
        ("Ann; Lyon; Müller", True),
        ("Odonnell | 3 | Siobhan", True),
        ("太郎,東京,山田", True),
        ("Юрий,Омск,Щукин", True),
        ("Zofii, Lyon, Müller", True),
        ("Zofia, Lyon, Håkansson", False),
        ("Joann, Lyon, Mueller", False),
    ],
)
def test_a_record_is_picked_for_two_halves_of_one_name(record, picked):
    assert MATCHER.sieve.sift_records(Batch.of(["Nobody", record])) == ({1} if picked else set())
