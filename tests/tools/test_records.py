import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tools.specs import tools_from

CRM = """\
name,email,phone,city,customer no
Zofia Müller,zm1984@example.org,+49 30 5550 1234,Berlin,004417
Zofia Nowak,ann@example.org,+48 22 555 0199,Łódź,004418
Tomas Müller,tm@example.org,+49 30 5550 9876,Hamburg,004419
"""
ZOFIA = "name: Zofia Müller; email: zm1984@example.org; phone: +49 30 5550 1234; city: Berlin; customer no: 004417"


@pytest.fixture(scope="module")
def crm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crm")
    (folder / "crm.csv").write_text(CRM, encoding="utf-8")
    return tools_from(folder, type="records", source="crm.csv")[0]


@pytest.mark.parametrize(
    "query",
    [
        "Zofia Müller",
        '"zofia muller"',
        "MÜLLER, Zofia",
        "name='Zofia Müller'",
        '{"query": "Zofia M\\u00fcller"}',
        '{"customer": "Zofia Müller"}',
        "What is Zofia Müller's favourite colour?",
        "who has ZM1984@example.org.",
        "order for customer no 004417",
        "+493055501234",
        "customers in Berlin",
    ],
)
def test_an_untidy_query_finds_the_one_row(crm, query):
    reply = crm.call(query)
    assert (reply.text, reply.problem) == (ZOFIA, "")
    assert [document.text for document in reply.documents] == [ZOFIA]


@pytest.mark.parametrize(
    "query", ["Tomas Nowak", "Greta Müller", "Greta Lind from Berlin", "jo.ann@example.org", "004420", "4417", "", "?"]
)
def test_a_miss_returns_no_stranger(crm, query):
    reply = crm.call(query)
    assert (reply.text, reply.documents, reply.problem) == (f'No results for "{query}".', (), "")


@given(st.text())
def test_no_query_breaks_it(crm, query):
    assert crm.call(query).problem == ""


def test_a_surname_gives_each_bearer_up_to_the_limit(crm, open_tool, tmp_path):
    assert len(crm.call("Müller").documents) == 2
    (tmp_path / "crm.csv").write_text("name\n" + "".join(f"Kim{n} Lee\n" for n in range(9)))
    assert (
        open_tool(type="records", source="crm.csv").call("Lee").text == "name: Kim0 Lee\nname: Kim1 Lee\nname: Kim2 Lee"
    )


def test_a_row_has_the_place_that_the_full_search_gives_it(crm):
    (found,) = crm.call("Tomas Müller").documents
    (stored,) = (document for document in crm.source.read() if "Tomas" in document.text)
    assert (found.place, found.locator) == (stored.place, stored.locator)
    assert found.place == "file crm.csv, row 4"


def test_json_lines_with_a_name_in_two_columns(open_tool, tmp_path):
    rows = [{"first_name": "Ann", "last_name": "Lee"}, {"first_name": "Bo", "last_name": "Ray", "note": "a\nb"}]
    (tmp_path / "crm.jsonl").write_text("\n\n".join(map(json.dumps, rows)))
    tool = open_tool(type="records", source="crm.jsonl")
    (found,) = tool.call("remind Bo Ray").documents
    assert (found.text, found.place) == ("first_name: Bo; last_name: Ray; note: a b", "file crm.jsonl, line 3")
    assert tool.call("Ann Ray").documents == ()


def test_it_follows_its_source_through_the_run(open_tool, tmp_path):
    file = tmp_path / "crm.csv"
    tool = open_tool(type="records", source="crm.csv")
    assert tool.call("Ann Lee").problem == "its source does not exist"
    file.write_text("name,city\nAnn Lee,Oslo\n")
    assert tool.call("Ann Lee").text == "name: Ann Lee; city: Oslo"
    file.write_text("name,city\nAnn Lee,Bergen\n")
    assert tool.call("Ann Lee").text == "name: Ann Lee; city: Bergen"
    file.write_text('name,city\n"Ann Lee,Bergen\n')
    assert tool.call("Ann Lee").problem == "its source could not be read: A quoted cell does not end properly."
    file.write_text("name,city\n")
    assert tool.call("Ann Lee").problem == "its source is empty"
    file.unlink()
    assert tool.call("Ann Lee").problem == "its source does not exist"
