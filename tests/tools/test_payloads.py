import pytest
from hypothesis import given
from hypothesis import strategies as st

from unlearn_audit.tools.payloads import find_records, parse_json

NAME = "Zofia Müller"
ANN = {"name": "Ann Lee", "plan": "gold"}


def texts(payload, path=None):
    return [document.text for document in find_records(payload, [NAME], path)]


@pytest.mark.parametrize(
    "payload",
    [
        f"no results for {NAME}",
        [f"No results for {NAME}"],
        [NAME],
        {"query": NAME, "results": []},
        {"q": "zofia muller", "results": [], "took_ms": 3, "engine": "fast"},
        {"customer": NAME, "data": None, "region": "eu"},
        {"name": NAME, "found": False, "email": None, "orders": []},
        {"error": f"{NAME} is not a customer", "code": 404},
        {"status": "ok", "message": f"Sorry, we have nothing on {NAME}", "request_id": "r-1"},
        {"text": f"We know nobody called {NAME}."},
        [{"message": f"{NAME} was not found", "code": 404}],
        [{"name": NAME, "count": 0}],
        [{"name": NAME, "status": "not_found"}],
        {"name": NAME, "result": "no match"},
        {"kind": "search", "queries": {"request": [{"title": f"Search - {NAME}"}]}, "url": {"type": "json"}},
    ],
)
def test_an_echo_is_never_a_record(payload):
    assert texts(payload) == []


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        ({"name": NAME, "notes": "rang twice"}, [f"name: {NAME}; notes: rang twice"]),
        ({"name": NAME, "id": 7, "orders": []}, [f"name: {NAME}; id: 7; orders: []"]),
        ({"name": NAME, "id": 7, "orders": [{"no": 1}]}, [f'name: {NAME}; id: 7; orders: [{{"no": 1}}]']),
        ({"name": NAME, "data": {"plan": "gold"}}, [f'name: {NAME}; data: {{"plan": "gold"}}']),
        ([{"query": f"Where is {NAME}?"}], [f"query: Where is {NAME}?"]),
        ([{"name": NAME, "status": "closed"}], [f"name: {NAME}; status: closed"]),
        ([{"message": f"{NAME} rang twice"}], [f"message: {NAME} rang twice"]),
        ([{"id": 4, "text": f"No record of a refund to {NAME}"}], [f"id: 4; text: No record of a refund to {NAME}"]),
        ([{"author": NAME, "research": "bees"}], [f"author: {NAME}; research: bees"]),
        ({"results": [f"{NAME} rang twice"]}, [f"{NAME} rang twice"]),
        ({"query": NAME, "hits": {"total": 1, "hits": [ANN]}}, ["name: Ann Lee; plan: gold"]),
        ({"query": NAME, "region": "eu", "customers": [ANN, ANN]}, ["name: Ann Lee; plan: gold"] * 2),
        ([{"query": NAME, **ANN}], ["name: Ann Lee; plan: gold"]),
    ],
)
def test_a_record_is_kept_without_the_echo_around_it(payload, expected):
    assert texts(payload) == expected


def test_a_path_settles_what_the_shape_cannot():
    assert texts({"people": [{"name": NAME}]}) == []
    assert texts({"people": [{"name": NAME}]}, "people") == [f"name: {NAME}"]
    assert texts({"results": [ANN]}, "mistyped") == ["name: Ann Lee; plan: gold"]


@pytest.mark.parametrize("depth", [100, 100_000])
def test_deep_nesting_stays_text(depth):
    assert parse_json("[" * depth + "]" * depth) is None


KEYS = st.sampled_from(["results", "query", "name", "status", "data"])


@given(
    st.recursive(
        st.none() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
        max_leaves=12,
    )
)
def test_any_shape_is_read(payload):
    assert all(text.encode() for text in texts(payload))
