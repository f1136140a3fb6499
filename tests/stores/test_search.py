import pytest
from pydantic import TypeAdapter, ValidationError

from tests.stores.people import CITY, EMAIL, FORGET, KEPT_NAME, NAME, RETAIN, fields, found, spec
from unlearn_audit.errors import InputError, MissingExtraError
from unlearn_audit.matching import Matcher
from unlearn_audit.schema.stores import Document, StoreSpec, Unreadable
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores import Store, control_found, open_store, search_store
from unlearn_audit.stores.kinds import sql


class Listed(Store):
    name = "listed"

    def __init__(self, items, check=None):
        self.items, self.check = items, check

    def read(self):
        return (Document(text=item) if isinstance(item, str) else item for item in self.items)


def run(items, check=None):
    return search_store(Listed(items, check), FORGET, RETAIN)


def test_a_guessable_value_or_a_piece_of_a_longer_number_is_not_kept():
    result = run([f"Al Bo lives in {CITY}", f"Order 990044172 went to {CITY}"])
    assert (result.records, result.matches, result.control_found) == (2, (), False)


def test_a_flood_of_one_match_does_not_crowd_out_another():
    result = run([NAME] * 1450 + [EMAIL])
    assert (len(result.matches), result.more_matches, result.stand_for_more) == (1001, 450, (0,))
    assert found(result) == {"name", "email"}


def test_a_flood_of_one_failure_does_not_crowd_out_another():
    result = run([Unreadable(place="a", reason="damaged")] * 70 + [Unreadable(place="b", reason="encrypted")])
    assert (len(result.unreadable), result.more_unreadable, result.unreadable[-1].place) == (51, 20, "b")


def test_a_huge_document_is_cut_to_its_matches():
    filler = "lorem ipsum " * 5000
    pieces = run([filler.join(["", *[f"{NAME} "] * 20, f"{EMAIL} ", f"{CITY} ", ""])]).matches
    assert set().union(*map(fields, pieces)) == {"name", "email", "city"}
    assert sum(piece.text.count(NAME) for piece in pieces) == 20
    assert max(len(piece.text) for piece in pieces) < 11_000
    assert sum(len(piece.text) for piece in pieces) < 45_000


def test_a_place_named_after_a_known_person_is_withheld():
    result = run(
        [Document(text=EMAIL, place="table zofia_mueller"), Unreadable(place=f"table {KEPT_NAME}", reason="x")]
    )
    assert result.matches[0].place == result.unreadable[0].place == "a place whose name is withheld"


@pytest.mark.parametrize(
    ("items", "check", "expected"),
    [
        ([KEPT_NAME], None, True),
        (["Returns policy"], "Returns policy", True),
        (["Something else"], "Returns policy", False),
        ([Document(text=f"{KEPT_NAME} Returns policy", residue=True)], "Returns policy", False),
        ([], None, False),
    ],
)
def test_the_control_needs_a_live_record(items, check, expected):
    assert run(items, check).control_found is expected
    assert control_found(Listed(items, check), RETAIN) is expected


def test_the_closing_control_stops_early():
    items = iter([KEPT_NAME] * 10_000)
    assert control_found(Listed(items), RETAIN)
    assert len(list(items)) > 9_900


@pytest.mark.parametrize(
    ("kind", "keys", "hosts"),
    [
        ("files", {"source": "a"}, ()),
        ("sql", {"url": "sqlite:///a.db"}, ()),
        ("sql", {"url": "postgresql://audit@db.example.org:5432/shop"}, ("db.example.org",)),
        ("sql", {"url": "postgresql:///shop?host=db.example.org"}, ("db.example.org",)),
        ("sql", {"url": "postgresql://audit@db.example.org/shop?options=a@b"}, ("db.example.org",)),
        ("sql", {"url_env": "SHOP_URL"}, ("db.example.org",)),
        ("qdrant", {"url": "https://vectors.example.org:6333"}, ("vectors.example.org",)),
    ],
)
def test_hosts_hold_no_credentials(monkeypatch, kind, keys, hosts):
    monkeypatch.setenv("SHOP_URL", "postgresql://audit:se/cr?et@db.example.org/shop")
    assert spec(kind, **keys).hosts == hosts


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("sql", {}, "exactly one"),
        ("chroma", {"source": "a", "url": "http://vectors.example.org"}, "exactly one"),
        ("sql", {"url": "postgresql://audit:hunter2@db.example.org/shop"}, "url_env"),
        ("sql", {"url": "postgresql://audit:hunter2/x@db.example.org/shop"}, "url_env"),
        ("qdrant", {"url": "vectors.example.org"}, "https://"),
        ("files", {"source": "a", "encoding": "klingon"}, "encoding"),
    ],
)
def test_bad_specs_are_refused(kind, keys, message):
    with pytest.raises(ValidationError, match=message) as error:
        spec(kind, **keys)
    assert "hunter2" not in error.value.errors()[0]["msg"]


def test_a_sqlite_url_is_relative_to_the_request(tmp_path):
    keys = {"name": "a", "type": "sql", "url": "sqlite:///crm.db", "memory": "true"}
    store = open_store(TypeAdapter(StoreSpec).validate_python(keys, context={"folder": tmp_path}))
    assert (store.database, store.memory) == (tmp_path / "crm.db", True)


def test_opening_names_what_is_missing(monkeypatch):
    with pytest.raises(InputError, match="NO_SUCH_VARIABLE"):
        open_store(spec("sql", url_env="NO_SUCH_VARIABLE"))
    with pytest.raises(InputError, match="known database"):
        open_store(spec("sql", url="nosuch://db.example.org"))
    monkeypatch.setattr(sql, "find_spec", lambda _: None)
    with pytest.raises(MissingExtraError, match="`sql` extra"):
        open_store(spec("sql", url="postgresql://db.example.org/shop"))


def test_a_line_number_is_no_customer_number():
    forget = Matcher([Subject(id="s1", name="", facts=(Fact(field="no", kind="identifier", value="4417093"),))])
    locators = ["file a.log, from line 4417093", "table a, id = 4417093", "file row 4417093"]
    result = search_store(Listed([Document(text="Hello", locator=each) for each in locators]), forget, RETAIN)
    assert [document.locator for document in result.matches] == locators[1:]
