"""Finding a value of which only keyed digests are known."""

import base64
import hashlib
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unlearn_audit.audit.watches import Watch, row_for
from unlearn_audit.evidence.keys import TicketKey
from unlearn_audit.evidence.watch_list import WatchList
from unlearn_audit.matching.sifting import Batch
from unlearn_audit.schema.subjects import Fact
from unlearn_audit.watching.digests import Digester
from unlearn_audit.watching.lookout import Lookout

FACTS = [
    Fact(field="email", kind="email", value="Zofia.M@example.org"),
    Fact(field="gmail", kind="email", value="zo.fia84@gmail.com"),
    Fact(field="phone", kind="phone", value="+44 20 7946 0358"),
    Fact(field="mobile", kind="phone", value="0171 5550 1234"),
    Fact(field="customer no", kind="identifier", value="73829461"),
    Fact(field="iban", kind="identifier", value="DE89 3704 0044 0532 0130 00"),
    Fact(field="card", kind="identifier", value="KD:260947"),
    Fact(field="address", kind="address", value="Müllerstraße 12, 13353 Berlin"),
]
FOUND = {
    "write to ZOFIA.M@example.org.": "email",
    "メールzofia.m@example.orgです": "email",
    "/u?to=zofia.m%40example.org": "email",
    '{"to": "zofia.m\\u0040example.org"}': "email",
    "zofia.m+shop@example.org": "email",
    base64.b64encode(b"from: zofia.m@example.org, again").decode(): "email",
    hashlib.sha256(b"zofia.m@example.org").hexdigest().upper(): "email",
    "zofia84@googlemail.com": "gmail",
    "z.o.fia84@gmail.com": "gmail",
    "call +442079460358": "phone",
    "tel 020 7946 0358": "phone",
    "phone: (020) 7946-0358": "phone",
    "＋４４ ２０ ７９４６ ０３５８": "phone",
    "+49 171 55501234": "mobile",
    "customer_id: 73829461": "customer no",
    "DE89370400440532013000": "iban",
    "card KD:260947": "card",
    "card kd-260947": "card",
    "an Muellerstrasse 12 13353 Berlin": "address",
    "MÜLLERSTRASSE 12, 13353 BERLIN": "address",
}
NOT_FOUND = [
    "zofiam@example.org",
    "anna.zofia.m@example.org",
    "zofia.m@example.org.uk",
    "call +33 20 7946 0358",
    "tel 920794603581",
    "order 173829461",
    "0.73829461",
    "Müllerstraße 121, 13353 Berlin",
]


@pytest.fixture(scope="module")
def lookout():
    digester = Digester(TicketKey(bytes(32)))
    row = row_for("T", FACTS, Watch(date.max, "A ground."), digester)
    marks = np.array(list(row.marks), np.uint64)
    return Lookout(WatchList(["T"], marks, np.zeros(len(marks), int), [row.entry.model_dump_json()]), digester)


@pytest.mark.parametrize("text", FOUND)
def test_a_value_is_found_as_others_write_it(lookout, text):
    assert [(each.field, each.bare_digits) for each in lookout.returns(text)] == [(FOUND[text], 0)]


@pytest.mark.parametrize("text", NOT_FOUND)
def test_another_value_that_contains_it_is_not(lookout, text):
    assert not lookout.returns(text)


def test_digits_that_nothing_explains_are_told_apart(lookout):
    assert [each.bare_digits for each in lookout.returns("total: 73829461\nat: 2079460358")] == [8, 10]


def test_a_value_with_no_digit_or_too_many_words_is_not_taken_on(lookout):
    facts = [Fact(field="a", kind="text", value=text) for text in ("Brambleworth Apiaries", "1 b c d e f g h i j k")]
    assert not row_for("T", facts, Watch(date.max, "A ground."), lookout.digester).marks


@pytest.mark.stores
def test_the_kernel_picks_every_value_and_blank_sketch_and_little_else(lookout):
    texts = [*FOUND, "", " ", "Order 1234567 of 2024-03-01 went to anna@example.org, Müllerstraße 12."]
    assert lookout.sieve.sift_records(Batch.of(texts)) == set(range(len(texts) - 1))


@pytest.mark.stores
@given(st.text("ab1 .@é中\n\u200b"), st.sampled_from(list(FOUND)), st.text("ab1 .@é中\n"))
def test_the_kernel_misses_nothing_whatever_stands_around(lookout, before, value, after):
    text = before + value + after
    assert lookout.sieve.sift_records(Batch.of([text])) or not lookout.returns(text)
