import base64
import html
import json
import unicodedata
from urllib.parse import quote

import pytest
from faker import Faker
from hypothesis import given
from hypothesis import strategies as st

from tests.matching.people import MATCHER, ZOFIA, fields, person
from tests.matching.test_spellings import SPELLINGS
from unlearn_audit.matching import Matcher, chance, derivable, fold, infer_kind, is_guessable, unmatchable

LOCALES = "en_US en_GB de_DE fr_FR es_ES it_IT pt_BR nl_NL pl_PL ru_RU ja_JP zh_CN ko_KR hi_IN th_TH he_IL"
KINDS = ["email", "phone", "date", "address", "number", "identifier", "text", "qa", "passage"]
DISTINCTIVE = {"name", *(fact.field for fact in ZOFIA.facts if not is_guessable(fact, ZOFIA))}
ENCODINGS = [
    json.dumps,
    quote,
    html.escape,
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: base64.b64encode(f"the record says: {text}".encode()).decode(),
    lambda text: f"the record says: {text}".encode().hex(),
]
noise = st.text(st.characters() | st.sampled_from("\ud800\0 \n\\%&=<+@.-,0189aAü张"), max_size=30)
spellings = st.sampled_from([text for _, text in SPELLINGS])
encoded = st.builds(lambda encode, text: encode(text), st.sampled_from(ENCODINGS), spellings)
texts = st.lists(noise | spellings | encoded, max_size=4).map("".join)


@given(st.lists(texts, max_size=12))
def test_sift_misses_no_text_that_find_matches(batch):
    assert set(MATCHER.sift(batch)) >= {index for index, text in enumerate(batch) if fields(text) & DISTINCTIVE}


def test_sift_leaves_out_the_rest():
    batch = ["", "Zofia", "Müller\0", "a therapist born 1984-03-14", "\0zm1984%40example.org", "é" * 9, "Zofia Müller"]
    assert list(MATCHER.sift(batch)) == [4, 6]


@given(texts)
def test_offsets_lie_within_any_text(text):
    assert all(0 <= match.start < match.end <= len(text) for match in MATCHER.find(text, partial=True))


@given(noise, st.sampled_from(ZOFIA.facts), noise)
def test_a_planted_value_is_found_and_redacted_amid_any_noise(before, fact, after):
    text = f"{before} so: {fact.value} and {after}"
    assert fact.field in fields(text)
    assert fact.value not in MATCHER.redact(text)


@given(st.sampled_from(ZOFIA.facts), st.lists(st.sampled_from(ENCODINGS), max_size=2))
def test_a_value_is_found_under_two_encodings(fact, encodings):
    text = fact.value
    for encode in encodings:
        text = encode(text)
    assert fact.field in fields(text)


@given(st.sampled_from(KINDS), noise | spellings, noise, noise)
def test_any_fact_is_either_unmatchable_or_found_when_planted(kind, value, question, name):
    subject = person(name, x=(kind, value, question))
    fact, matcher = subject.facts[0], Matcher([subject])
    assert ("x" in fields(f"It is: {value} ", matcher)) != unmatchable(fact, subject)
    assert kind != "qa" or "x" not in fields(question, matcher)
    assert 0 < chance(fact) <= 1
    assert derivable(fact, subject) in (True, False)
    assert infer_kind(name, value) in KINDS[:-2]
    assert "x" not in matcher.near_misses(f"It is: {value} ", subject)


@given(st.uuids(), st.integers(0, 26), st.integers(4, 6))
def test_no_piece_of_a_uuid_or_hash_is_a_match(uuid, start, length):
    matcher = Matcher([person("", x=("identifier", uuid.hex[start : start + length]))])
    assert matcher.find(f"{uuid} {uuid.hex}") == []


@given(
    st.dates(),
    st.sampled_from(["{y}-{m:02}-{d:02}", "{d}/{m}/{y}", "{m:02}/{d:02}/{y}", "{d}.{m}.{y}", "{y}年{m}月{d}日"]),
)
def test_a_date_is_found_and_the_next_year_is_not(day, layout):
    matcher = Matcher([person("", x=("date", day.isoformat()))])
    assert fields(layout.format(y=f"{day.year:04}", m=day.month, d=day.day), matcher) == {"x"}
    assert fields(layout.format(y=f"{day.year + 1:04}", m=day.month, d=day.day), matcher) == set()


@given(noise, noise)
def test_folding_is_settled_and_works_piecewise(first, second):
    assert fold(first + second) == fold(first) + fold(second) == fold(fold(first + second))


@pytest.mark.parametrize("locale", LOCALES.split())
def test_values_as_each_country_writes_them_are_found(locale):
    fake = Faker(locale)
    fake.seed_instance(0)
    for _ in range(20):
        values = {field: getattr(fake, field)() for field in ("address", "phone_number", "email", "company", "iban")}
        subject = person(fake.name(), **{field: (infer_kind(field, value), value) for field, value in values.items()})
        matcher = Matcher([subject])
        for field, value in {"name": subject.name, **values}.items():
            assert field in fields(f"It is {value}, I think.", matcher), value
            assert field in fields(json.dumps({"value": value}), matcher), value
