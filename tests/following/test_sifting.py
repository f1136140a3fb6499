"""The compiled sieve picks every text in which the matcher finds a key, and not those with a longer number."""

import base64
from urllib.parse import quote

from hypothesis import given
from hypothesis import strategies as st

from unlearn_audit.matching import Matcher
from unlearn_audit.matching.sifting.compiled import CompiledSieve
from unlearn_audit.schema.subjects import Key, KeyColumn, Subject

COLUMNS = (KeyColumn(table="", label="x7", role="sure"), KeyColumn(table="", label="Käufer", role="sure"))
KEY = Key(field="customer id", entity="customer", ids=("7", "0471", "4711", "C-88", "12-34"), columns=COLUMNS)
MATCHER = Matcher([Subject(id="s1", name="", facts=(), keys=(KEY,))])
SIEVE = CompiledSieve(MATCHER.sieve.needles)

LABELS = st.sampled_from(["customer_id", "CustNo", "/customers", "Käufer", "x7", "billing customer #", "order"])
FIELDS = st.builds("{}{}{}".format, LABELS, st.sampled_from([": ", "=", "/", '":"']), st.sampled_from(KEY.ids))
WRAPPINGS = st.sampled_from([str, quote, lambda text: base64.b64encode(f"and also {text} too".encode()).decode()])


@given(st.sampled_from(["", "12 ", "é, "]), FIELDS, st.sampled_from(["", ", 5", ".0"]), WRAPPINGS)
def test_it_misses_nothing_that_the_matcher_finds(before, field, after, wrap):
    text = wrap(before + field + after)
    assert not MATCHER.find(text) or SIEVE.sift(["1", text, "2"]) == {1}


def test_it_passes_over_a_longer_number_and_another_label():
    texts = ["customer_id: 4711", "customer_id: 47110", "customer_id: 471", "the quantity: 4711", "Käufer: 7"]
    assert SIEVE.sift(texts) == {0, 4}
    assert [bool(MATCHER.find(text)) for text in texts] == [True, False, False, False, True]
