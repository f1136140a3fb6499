import base64
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.matching.people import MATCHER, fields, person
from unlearn_audit.matching import Matcher


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", "Zofia Müller"),
        ("name", "Müller\tZofia"),
        ("email", "zm1984@example.org"),
        ("phone", "0151 29384756"),
        ("born", "14.03.1984"),
        ("address", "7593 North Juniper Street"),
        ("salary", "182790"),
        ("customer", "004417"),
        ("iban", "DE44 5001 0517 5407 3249 31"),
    ],
)
def test_a_value_is_found_between_any_cells(field, value):
    for before in ("", "17\n", "17\t", "17,", "17;", "Karl Nowak\n", '"a":"', "[", "2024-01-02\t", "12.50,"):
        for after in ("", "\r\n17", "\t17", ",17,x", "|17", "\nKarl Nowak", '","b":1}', ",2]", ",12.50", "\n.net"):
            assert field in fields(before + value + after), (before, after)


@pytest.mark.parametrize(
    "text",
    [
        "Nowak,Zofia\nMüller,Karl",
        "Nowak\tZofia\r\nMüller\tKarl",
        "12 North Juniper Street\n7593 Oak Road",
        "12 North Juniper Street,7593,x",
        "182790,17 EUR",
    ],
)
def test_neighbouring_cells_make_no_value(text):
    assert MATCHER.find(text) == []


@pytest.mark.parametrize(
    "text", ["Dear Sir,Zofia\nMüller, our client", "first\tZofia\nlast\tMüller\tx", "North Juniper Street\n7593"]
)
def test_a_value_may_still_run_over_a_line(text):
    assert len(MATCHER.find(text)) == 1


@pytest.mark.parametrize(
    ("alias", "as_name", "as_word"),
    [
        (
            "May",
            'Ask May.|May called|hi may, welcome|may said so|{"name":"may"}|17,may,x|17\tMay\t3|may_cv.pdf'
            "|MAY|in May's bag",
            "You may go.|May I help?|on 3 May 2024|May 3, 2024|03-May-24|back in May|from May 2020",
        ),
        ("Mark", "Mark left.|I gave Mark the key|to mark@example.org", "Please mark it.|Mark as read|<mark>x</mark>"),
        ("Will", "Will Nowak|Thanks, Will", "It will rain|Fine. Will you go?"),
        ("Zosia", "I saw zosia there|Zosia the baker", ""),
        ("mark", "I saw mark there", ""),
    ],
)
def test_a_one_word_alias_is_told_from_the_everyday_word(alias, as_name, as_word):
    matcher = Matcher([person(aliases=(alias,))])
    for text in as_name.split("|"):
        assert fields(text, matcher) == {"name"}, text
    for text in filter(None, as_word.split("|")):
        assert {match.partial for match in matcher.find(text, partial=True)} == {True}, text


GERMAN = Matcher([person("Joerg Baerenmueller", x=("text", "Oesterreichische Landesbahn Aktiengesellschaft"))])


@given(
    st.lists(
        st.tuples(st.integers(0, 200), st.sampled_from(["", "ü", "张", "Jörg Bärenmüller", "Joerg Ba\u0308renmueller"]))
    )
)
def test_sift_names_the_right_texts_however_far_apart_the_umlauts_are(parts):
    batch = [f"{'x ' * length}{middle}{' y' * length}" for length, middle in parts]
    assert GERMAN.sift(batch) == [index for index, (_, middle) in enumerate(parts) if len(middle) > 1]


def test_sift_reaches_from_an_umlaut_to_the_far_end_of_the_longest_key():
    long = "a1b2c3d4" * 8
    for value, text in ((f"ue{long}", f"ü{long}"), (f"{long}ue", f"{long}ü")):
        assert Matcher([person("", x=("identifier", value))]).sift(["", f"{'x ' * 200}{text}{' x' * 200}"]) == [1]


def test_sift_counts_through_a_large_batch_and_after_pickling():
    batch = ["é and so on " * 3000] * 30
    batch[8] += "a=b " * 20 + "zm1984%40example.org"
    batch[15] = base64.b64encode(b"it is zm1984@example.org").decode()
    batch[29] += b"004417".hex()
    assert pickle.loads(pickle.dumps(MATCHER.sieve)).sift(batch) == {8, 15, 29}


def test_the_end_of_a_uuid_is_not_hex_text():
    digits = b"004417".hex()
    assert fields(f"9b00aaaa-1c2d-4e5f-8a9b-{digits}") == set()
    assert fields(f"id-{digits}") == fields(f"9b00aaaa-1c2d-4e5f-8a9b-{digits}20") == {"customer"}
